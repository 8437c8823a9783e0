#pragma once

#include <optional>
#include <string>

#include "interpreter_shim/abi/builtin_ops.h"

namespace delcheck {

// "CONV_2D", as the .tflite format spells it; "BUILTIN_300" for a code that we do not know.
std::string OperatorName(int code);

// Ignores letter case.
std::optional<TfLiteBuiltinOperator> ParseOperatorName(const std::string& name);

}  // namespace delcheck
