// The inputs of a model that runs in steps: a stream's frames, or a decoder's tokens.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/dataset.h"
#include "harness/model/traced_graph.h"

namespace delcheck {

inline constexpr int kMaxSteps = 10'000;

// Gives the entry point that runs in steps its sequence. The state that a step takes as inputs is
// what the reference kernels gave in the step before, so that no error is handed on. A decoder's
// prefill fills the cache first. `frames` may be null.
absl::Status PlanSteps(const Model& model, int steps, const Dataset* frames, uint64_t seed,
                       std::vector<GraphCall>& entry_points);

}  // namespace delcheck
