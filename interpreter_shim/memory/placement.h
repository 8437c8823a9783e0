// The two strategies that choose offsets directly: greedy_by_size.cc and best_plan.cc.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "interpreter_shim/memory/strategies.h"

namespace delcheck {

// Places the largest tensor first (the earlier of two equals), each in the tightest gap between
// those that are live with it, or else above them. Takes O(n log n) where few are live at once.
//
// `pinned` is empty, or has an entry for each record; a tensor with an offset there keeps it.
// The offsets that this chooses are multiples of `alignment`.
OffsetAssignment PlaceLargestFirst(const std::vector<UsageRecord>& records,
                                   const std::vector<std::optional<size_t>>& pinned = {},
                                   size_t alignment = 1);

// MemoryStrategy::kBest. Starts from the smaller of the two greedy plans, and tries to lower it
// with many short searches (skyline.h), each of which learns from those that failed. It stops at
// the lower bound, at a proof that nothing lower exists, or when its budget of steps is spent.
OffsetAssignment SearchForBestPlan(const std::vector<UsageRecord>& records);

}  // namespace delcheck
