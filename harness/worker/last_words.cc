#include "harness/worker/last_words.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <optional>
#include <string>

#include "absl/debugging/symbolize.h"
#include "harness/host/activity.h"
#include "harness/watch/memory_fault.h"

namespace delcheck {
namespace {

constexpr int kMaxFrames = 24;

// "function (library+0xoffset)". The offset is what addr2line takes.
int DescribeFrame(char* address, char* text, size_t room) {
  std::array<char, 160> name{};
  // A return address may already belong to the next function, hence the step back.
  const bool named = absl::Symbolize(address - 1, name.data(), name.size());
  Dl_info place{};
  if (dladdr(address, &place) == 0) return std::snprintf(text, room, "%p\n", address);
  const char* slash = std::strrchr(place.dli_fname, '/');
  return std::snprintf(text, room, "%s (%s+%#tx)\n", named ? name.data() : "?",
                       slash == nullptr ? place.dli_fname : slash + 1,
                       address - static_cast<char*>(place.dli_fbase));
}

// Leaves out this function and `skipped` of its callers.
__attribute__((noinline)) void RecordStack(int skipped) {
  auto& stack = CurrentActivity().stack;
  if (stack[0] != '\0') return;
  close(STDERR_FILENO);  // The symbolizer's complaints would pass for the delegate's last words.
  std::array<void*, kMaxFrames> frames{};
  const int count = backtrace(frames.data(), kMaxFrames);
  size_t used = 0;
  for (int i = 1 + skipped; i < count && used < stack.size(); ++i) {
    used += std::max(
        0, DescribeFrame(static_cast<char*>(frames[i]), stack.data() + used, stack.size() - used));
  }
}

void NameMemoryFault(const void* address) {
  const std::optional<MemoryFault> fault = ExplainFault(address);
  if (!fault) return;
  fault->rule ? SetCauseOfDeath(*fault->rule, fault->text.data()) : ExcuseDeath(fault->text.data());
}

void OnFatalSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (signal == SIGSEGV) NameMemoryFault(info->si_addr);
  RecordStack(/*skipped=*/2);  // This handler, and the kernel's return trampoline.
  std::raise(signal);          // The default action is back in place.
}

[[noreturn]] void OnTerminate() {
  if (const std::exception_ptr thrown = std::current_exception()) {
    std::string cause = "an exception escaped";
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      cause += std::string(" (") + error.what() + ")";
    } catch (...) {
      cause += " (not a std::exception)";
    }
    SetCauseOfDeath(Rule::kException, cause.c_str());
  }
  RecordStack(/*skipped=*/1);
  std::abort();
}

void HandleFatalSignals() {
  // A stack of its own, so that the handler survives a stack overflow.
  static std::array<char, 256 << 10> handler_stack;
  const stack_t alternate{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&alternate, nullptr);

  struct sigaction action {};
  action.sa_sigaction = OnFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, kStackTraceSignal}) {
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void RecordLastWords(const char* program) {
  absl::InitializeSymbolizer(program);
  void* frame = nullptr;
  backtrace(&frame, 1);  // The first call loads the unwinder, which a handler must not do.

  // Crashes are routine here, and a core file for each would fill the disk.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  HandleFatalSignals();
  std::set_terminate(OnTerminate);
  std::atexit([] { RecordStack(/*skipped=*/1); });
}

}  // namespace delcheck
