// Parts of a user's model that keep their place in it. A defect may depend on a node's index, on
// its tensors' indices or names, or on its weights, and all of these stay as they are.
#pragma once

#include <vector>

#include "harness/cases/case.h"

namespace delcheck {

// `nodes` of the primary graph, in ascending order, with the nodes that unpack their constants.
// Each other node before the last becomes a CALL_ONCE of an empty subgraph, and the tensors and
// subgraphs that are no longer used become blank. The case's inputs are what the nodes read from
// outside, taken from `values`, and its outputs are what they hand on.
Case ExcerptInPlace(const Model& model, const std::vector<int>& nodes,
                    const std::vector<Array>& values);

}  // namespace delcheck
