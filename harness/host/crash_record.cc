#include "harness/host/crash_record.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <sys/resource.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string>

#include "harness/host/activity.h"
#include "harness/host/watch/memory_fault.h"

namespace delcheck {
namespace {

Activity::Frame Locate(const char* address) {
  Activity::Frame frame{reinterpret_cast<uintptr_t>(address)};
  Dl_info place{};
  link_map* file = nullptr;
  if (dladdr1(address, &place, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) != 0) {
    frame.address -= file->l_addr;
    std::snprintf(frame.file.data(), frame.file.size(), "%s", place.dli_fname);
  }
  return frame;
}

enum class Caller { kSignalHandler, kExitHandler };

// Only addresses: the parent looks up their names, since this process's heap may be in ruins.
__attribute__((noinline)) void RecordStack(Caller caller) {
  Activity& activity = CurrentActivity();
  if (activity.frame_count != 0) return;
  // This function and its caller are left out, and so is the kernel's return trampoline.
  const int first = caller == Caller::kSignalHandler ? 3 : 2;
  std::array<void*, std::tuple_size_v<decltype(activity.frames)>> addresses{};
  const int count = backtrace(addresses.data(), addresses.size());
  for (int i = first; i < count; ++i) {
    // A return address lies just after its call, and so maybe in the next line or function.
    const bool is_return_address = i > first || caller != Caller::kSignalHandler;
    activity.frames[i - first] =
        Locate(static_cast<char*>(addresses[i]) - (is_return_address ? 1 : 0));
    activity.frame_count = i - first + 1;
  }
}

void NameMemoryFault(const void* address) {
  const std::optional<MemoryFault> fault = ExplainFault(address);
  if (!fault) return;
  fault->rule ? SetCauseOfDeath(*fault->rule, fault->text.data()) : ExcuseDeath(fault->text.data());
}

void OnFatalSignal(int signal, siginfo_t* info, void* /*context*/) {
  NoteFailure();
  if (signal == SIGSEGV) NameMemoryFault(info->si_addr);
  RecordStack(Caller::kSignalHandler);
  std::raise(signal);  // The default action is back in place.
}

[[noreturn]] void OnTerminate() {
  NoteFailure();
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
  RecordStack(Caller::kExitHandler);
  std::abort();
}

void HandleFatalSignals() {
  // A stack of its own, so that the handler survives a stack overflow.
  static std::array<char, 256 << 10> handler_stack;
  const stack_t alternate{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&alternate, nullptr);

  struct sigaction action{};
  action.sa_sigaction = OnFatalSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, kStackTraceSignal}) {
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void RecordLastWords() {
  void* frame = nullptr;
  backtrace(&frame, 1);  // The first call loads the unwinder, which a handler must not do.

  // Crashes are routine here, and a core file for each would fill the disk.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  // How a child of the delegate's ends says nothing about the worker.
  pthread_atfork(nullptr, nullptr, StopSharingActivity);
  HandleFatalSignals();
  std::set_terminate(OnTerminate);
  std::atexit([] { RecordStack(Caller::kExitHandler); });
}

}  // namespace delcheck
