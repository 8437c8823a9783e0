#include "interpreter_shim/kernels/movement/rules.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {

absl::StatusOr<Shape> CheckedShape(const Sizes& sizes) {
  if (sizes.size() > kMaxRank) {
    return InvalidInput("the output would have rank ", sizes.size(), "; the limit is ", kMaxRank);
  }
  const auto refuse = [&sizes](const char* why) {
    return InvalidInput("the output shape [", absl::StrJoin(sizes, ", "), "] ", why);
  };
  Shape shape;
  for (const int64_t size : sizes) {
    if (size < 0) return refuse("has a negative dimension");
    if (size > std::numeric_limits<int>::max()) return refuse("is too large");
    shape.push_back(static_cast<int>(size));
  }
  if (ElementCount(shape) > kMaxMadeElements) return refuse("is too large");
  return shape;
}

ShapesOr OneOutput(const Sizes& sizes) {
  DELCHECK_ASSIGN_OR_RETURN(Shape shape, CheckedShape(sizes));
  return std::vector<Shape>{std::move(shape)};
}

absl::Status CheckMoved(const Call& call, const Operand& data) {
  for (const TensorFormat& output : call.outputs) {
    if (output.type == data.type) continue;
    return InvalidInput("an input is ", TypeName(data.type), " but the output is ",
                        TypeName(output.type));
  }
  return absl::OkStatus();
}

absl::Status CheckIndexType(const TensorFormat& format, const char* what) {
  if (IsInteger(format.type) && !IsQuantized(format)) return absl::OkStatus();
  return InvalidInput(what, " must hold plain integers, not ",
                      IsQuantized(format) ? "quantized " : "", TypeName(format.type));
}

absl::Status CheckIndexShape(const Operand& operand, const char* what, const Shape& shape) {
  if (operand.shape == shape) return CheckIndexType(operand, what);
  return InvalidInput(what, " must have shape ", ShapeText(shape), ", not ",
                      ShapeText(operand.shape));
}

absl::StatusOr<Sizes> ReadVector(const Operand& operand, const char* what) {
  DELCHECK_RETURN_IF_ERROR(CheckIndexType(operand, what));
  DELCHECK_RETURN_IF_ERROR(CheckRank(operand, what, 1, 1));
  const std::vector<int> numbers = ToInts(operand);
  return Sizes(numbers.begin(), numbers.end());
}

absl::StatusOr<int> ReadNumber(const Operand& operand, const char* what) {
  DELCHECK_RETURN_IF_ERROR(CheckIndexType(operand, what));
  DELCHECK_RETURN_IF_ERROR(CheckOneElement(operand, what));
  return ToInts(operand)[0];
}

absl::Status CheckOneElement(const Operand& operand, const char* what) {
  if (ElementCount(operand.shape) == 1) return absl::OkStatus();
  return InvalidInput(what, " must be one element, not ", ShapeText(operand.shape));
}

absl::StatusOr<Margins> ReadMargins(const Operand& operand, const char* what, int axes) {
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(operand, what, {axes, 2}));
  const std::vector<int> amounts = ToInts(operand);
  if (std::any_of(amounts.begin(), amounts.end(), [](int amount) { return amount < 0; })) {
    return InvalidInput(what, " must not be negative");
  }
  Margins margins;
  for (size_t i = 0; i < amounts.size(); i += 2) {
    margins.before.push_back(amounts[i]);
    margins.after.push_back(amounts[i + 1]);
  }
  return margins;
}

Kernel Mover(TfLiteBuiltinOperator op, Kernel::ShapeRule shapes, Kernel::Compute compute,
             Kernel::VersionRule version, int operands) {
  Kernel kernel(op, shapes, compute, version);
  for (int input = 1; input <= operands; ++input) kernel.shape_inputs.push_back(input);
  return kernel.Inputs(1 + operands).MovesData();
}

}  // namespace delcheck
