#pragma once

#include <vector>

#include "interpreter_shim/memory/strategies.h"

namespace delcheck {

// MemoryStrategy::kBest. Starts from the smaller of the two greedy plans, and tries to lower it
// with many short searches (skyline.h), each of which learns from those that failed. It stops at
// the lower bound, at a proof that nothing lower exists, or when its budget of steps is spent.
OffsetAssignment SearchForBestPlan(const std::vector<UsageRecord>& records);

}  // namespace delcheck
