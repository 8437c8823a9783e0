#pragma once

#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Checks what the rest of the shim takes for granted: every index is in range, constants are as
// long as their shapes need, quantization and sparsity fit their tensors, no subgraph calls
// itself, and nothing is past the limits in limits.h. Operands are checked by each kernel.
absl::Status ValidateModel(const Model& model);

// Also what keeps the interpreter inside its memory: no tensor gets its value in two places, and no
// subgraph is more than one of a branch, a loop's condition and a loop's body.
absl::Status ValidateForRunning(const Model& model);

// Whether no size is negative and the elements are within the limit. A size of 0 counts as 1, since
// an empty tensor's strides must not overflow either.
bool IsPossibleSize(const Shape& shape);

// IF: then and else. WHILE: condition and body. A composite: its decomposition. And so on.
std::vector<int> SubgraphsCalledBy(const Node& node);

// Whether its results are those of subgraphs, to which it passes its operands.
bool RunsSubgraphs(const Node& node);

// For such a node, and for CALL_ONCE.
void SetSubgraphsCalledBy(Node& node, const std::vector<int>& callees);

}  // namespace delcheck
