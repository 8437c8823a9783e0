// Looking values up by key.
#pragma once

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// HASHTABLE_FIND, in a table that holds `keys` and `values`. Whoever runs the graph keeps those.
absl::StatusOr<Operand> FindInTable(const Operand& keys, const Operand& values,
                                    const Operand& wanted, const Operand& fallback);

}  // namespace delcheck
