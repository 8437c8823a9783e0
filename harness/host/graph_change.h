#pragma once

#include <optional>

#include "harness/findings/finding.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {

// The first way in which an interpreter that has no delegates differs from its model, among those
// that matter to the CPU kernels. Shapes are left out, because an application may resize them.
std::optional<Finding> FindGraphChange(Interpreter& interpreter);

}  // namespace delcheck
