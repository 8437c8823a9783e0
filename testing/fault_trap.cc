#include "testing/fault_trap.h"

#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#include "harness/host/watch/memory_fault.h"

namespace delcheck {
namespace {

thread_local sigjmp_buf* landing = nullptr;
thread_local MemoryFault caught;

std::mutex handler_mutex;
int open_traps = 0;
struct sigaction former_action;

void OnFault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (const std::optional<MemoryFault> fault = ExplainFault(info->si_addr)) {
    if (landing != nullptr) {
      caught = *fault;
      siglongjmp(*landing, 1);
    }
    for (const char* text : {"delcheck: ", fault->text.data(), "\n"}) {
      if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
    }
  }
  // An access faults again on return, and so reaches a sanitizer or a debugger as it was.
  sigaction(SIGSEGV, &former_action, nullptr);
  if (info->si_code <= 0) std::raise(SIGSEGV);
}

// The handler is the process's, so it stays while any thread has a trap open.
class Trap {
 public:
  explicit Trap(sigjmp_buf* here) : outer_(std::exchange(landing, here)) {
    const std::lock_guard lock(handler_mutex);
    if (open_traps++ > 0) return;
    struct sigaction action{};
    action.sa_sigaction = OnFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &former_action);
  }
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;
  ~Trap() {
    landing = outer_;
    const std::lock_guard lock(handler_mutex);
    if (--open_traps == 0) sigaction(SIGSEGV, &former_action, nullptr);
  }

 private:
  sigjmp_buf* const outer_;
};

}  // namespace

std::optional<Finding> TrapFaults(absl::FunctionRef<void()> call) {
  sigjmp_buf here;
  const Trap trap(&here);
  if (sigsetjmp(here, /*savemask=*/1) != 0) {
    return Finding{caught.rule.value_or(Rule::kCrash), caught.text.data()};
  }
  call();
  return std::nullopt;
}

}  // namespace delcheck
