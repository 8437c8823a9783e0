// Options field by field, for code that treats all operators alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/model/option_table.h"
#include "interpreter_shim/model/options.h"

namespace delcheck {

// The member that the field's kind calls for is set. A double holds every int and float exactly.
struct OptionValue {
  double number = 0;
  std::vector<double> list;
  std::optional<std::string> text;  // Nothing for a null pointer, which a file leaves out.
};

// One value for each field of LayoutOf(op), in order.
std::vector<OptionValue> OptionValues(TfLiteBuiltinOperator op, const Options& options);
Options OptionsFromValues(TfLiteBuiltinOperator op, const std::vector<OptionValue>& values);

}  // namespace delcheck
