// Checks and index arithmetic that many shape rules and kernels share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// From here on, a double stands for several integers.
inline constexpr double kFirstInexactInteger = 0x1p53;

// An integer that is not quantized, or a bool.
bool IsPlain(const TensorFormat& format);

// The real size of one step, or 0 if the tensor is not quantized.
double StepOf(const TensorFormat& format);

bool AllZero(const std::vector<double>& numbers);

// Whether every element is a whole number with no radius.
bool IsWhole(const Operand& operand);

// `what` names the operand in the error, as in "the filter".
absl::Status CheckRank(const Operand& operand, const char* what, int least, int most);
absl::Status CheckType(const TensorFormat& format, const char* what,
                       std::initializer_list<TfLiteType> types);

// InvalidArgument with `complaint` unless `holds`.
absl::Status Require(bool holds, const char* complaint);

// A negative axis counts from the end.
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);

// The values of an index, axis or shape operand, saturated to int.
std::vector<int> ToInts(const Operand& operand);

// The shape rule of an operator with one output shaped like its first input.
absl::StatusOr<std::vector<Shape>> SameShapeAsInput(const Call& call);

// NumPy's rule.
absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b);

// For each element of `to`, the position in `from` that is broadcast to it.
std::vector<int64_t> BroadcastPositions(const Shape& from, const Shape& to);

// The elements of a tensor of shape `from`, repeated to fill the shape `to`.
std::vector<double> Broadcast(const std::vector<double>& numbers, const Shape& from,
                              const Shape& to);

// A tensor seen as [outer, size, inner] around one axis.
struct AxisSplit {
  int64_t outer = 1;
  int64_t size = 1;
  int64_t inner = 1;
};
AxisSplit SplitAtAxis(const Shape& shape, int axis);

// A window that slides along one dimension.
struct Window {
  int output_size = 0;
  int padding_before = 0;
};
absl::StatusOr<Window> SlideWindow(TfLitePadding padding, int input_size, int filter_size,
                                   int stride, int dilation);

}  // namespace delcheck
