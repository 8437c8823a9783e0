// Leaks, as growth that goes on after a warm-up.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "harness/cases/finding.h"

namespace delcheck {

// Calls `round` until it is clear whether the heap, the descriptors or the mappings of this process
// grow with it. One round must have run already. Finds nothing if a round returns false. A leak
// that an earlier call has established is followed only for a few rounds.
//
// Growth that could not be followed far enough within `seconds` is only a warning.
//
// The heap's count is exact only with GLIBC_TUNABLES=glibc.malloc.tcache_count=0.
std::vector<Finding> FindLeaks(absl::FunctionRef<bool()> round, double seconds = 0);

}  // namespace delcheck
