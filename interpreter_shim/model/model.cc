#include "interpreter_shim/model/model.h"

#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {

bool IsQuantized(const TensorFormat& format) {
  return IsInteger(format.type) && !format.quantization.empty();
}

std::string NodeName(const Node& node) {
  const bool has_own_name = node.op == kTfLiteBuiltinCustom && !node.custom_name.empty();
  return has_own_name ? node.custom_name : OperatorName(node.op);
}

}  // namespace delcheck
