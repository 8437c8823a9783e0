// What a dying worker leaves in its Activity: the cause, and a stack trace.
#pragma once

#include <csignal>

namespace delcheck {

// Asks a hung worker where it is. The worker then dies.
inline constexpr int kStackTraceSignal = SIGQUIT;

// Covers fatal signals, uncaught exceptions and calls to exit.
void RecordLastWords();

}  // namespace delcheck
