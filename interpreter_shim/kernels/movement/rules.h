// What the shape rules and version rules of the moving operators share.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

using ShapesOr = absl::StatusOr<std::vector<Shape>>;

// Dimensions that were computed from a model's numbers, and are not yet known to be sane.
using Sizes = std::vector<int64_t>;

// Refuses a negative dimension, and a shape that is past the limits.
absl::StatusOr<Shape> CheckedShape(const Sizes& sizes);
ShapesOr OneOutput(const Sizes& sizes);

// Every output must have the type of the data that is moved into it.
absl::Status CheckMoved(const Call& call, const Operand& data);

// For operands that hold indices, axes or sizes. `what` names the operand in the error.
absl::Status CheckIndexType(const TensorFormat& format, const char* what);
absl::Status CheckIndexShape(const Operand& operand, const char* what, const Shape& shape);
absl::StatusOr<Sizes> ReadVector(const Operand& operand, const char* what);
absl::StatusOr<int> ReadNumber(const Operand& operand, const char* what);

absl::Status CheckOneElement(const Operand& operand, const char* what);

// Amounts to add to, or cut from, both ends of some axes.
struct Margins {
  std::vector<int> before;
  std::vector<int> after;
};
absl::StatusOr<Margins> ReadMargins(const Operand& operand, const char* what, int axes);

// A kernel that moves its first input, to a shape that the `operands` inputs after it decide.
Kernel Mover(TfLiteBuiltinOperator op, Kernel::ShapeRule shapes, Kernel::Compute compute,
             Kernel::VersionRule version = nullptr, int operands = 1);

}  // namespace delcheck
