// From the address of a memory fault to what the delegate did wrong.
#pragma once

#include <array>
#include <optional>

#include "harness/cases/rules.h"

namespace delcheck {

struct MemoryFault {
  std::optional<Rule> rule;  // None if the delegate under test is not to blame.
  std::array<char, 256> text{};
};

// Nothing for an address that the watcher does not know. Safe in a signal handler.
std::optional<MemoryFault> ExplainFault(const void* address);

// While a neighbouring delegate runs, a fault is not blamed on the one under test.
void SetNeighbourIsRunning(bool running);

}  // namespace delcheck
