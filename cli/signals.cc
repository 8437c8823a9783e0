#include "cli/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string_view>

#include "base/interruption.h"
#include "cli/command.h"

namespace delcheck::cli {
namespace {

void StopAtOnce(int /*signal*/) {
  constexpr std::string_view kMessage = "delcheck: interrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::_Exit(kCouldNotDoTheJob);
}

// It comes when a mapped file is cut short.
void OnBusError(int /*signal*/) {
  constexpr std::string_view kMessage = "delcheck: a large file was changed or lost while in use\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::_Exit(kCouldNotDoTheJob);
}

void WindDown(int signal) {
  // `timeout`, and a script that passes Ctrl-C on, deliver one request twice.
  constexpr std::time_t kSameRequestSeconds = 1;
  static std::atomic<std::time_t> first_request = 0;
  const std::time_t now = std::time(nullptr);
  std::time_t first = 0;
  if (!first_request.compare_exchange_strong(first, now) && now - first > kSameRequestSeconds) {
    StopAtOnce(signal);
  }
  interrupted = true;
}

void OnInterrupt(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
  // Under nohup, the run is meant to outlive its terminal.
  if (std::signal(SIGHUP, handler) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

}  // namespace

void HandleSignals() {
  // These become errors of the write that caused them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // If our parent ignores it, workers would vanish without an exit status.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGBUS, OnBusError);
  OnInterrupt(StopAtOnce);
}

void WindDownOnInterrupt() { OnInterrupt(WindDown); }

}  // namespace delcheck::cli
