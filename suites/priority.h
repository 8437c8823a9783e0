// The order of a run. A budget or Ctrl-C cuts it short, so the likeliest defects go first.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/cases/case_result.h"

namespace delcheck {

// Leaves the first case in place, and follows it with `count` whose ids have the least in common
// with the ones before them. The rest keep their order.
void PutVariedFirst(size_t count, std::vector<PlannedCase>& plan);

// Merges the suites' plans, each in its own order, so that every suite gets its share of a slow
// device's time. The cases that have `probed` results come first, in the order that they ran.
std::vector<PlannedCase> MergeByValue(std::vector<std::vector<PlannedCase>> plans,
                                      const std::vector<CaseResult>& probed);

}  // namespace delcheck
