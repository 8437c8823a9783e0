#pragma once

#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Checks what the rest of the shim takes for granted: every index is in range, constants are as
// long as their shapes need, quantization and sparsity fit their tensors, no subgraph calls
// itself, and nothing is past the limits in limits.h. Operands are checked by each kernel.
absl::Status ValidateModel(const Model& model);

// IF: then and else. WHILE: condition and body. CALL_ONCE: its one. Otherwise none.
std::vector<int> SubgraphsCalledBy(const Node& node);

}  // namespace delcheck
