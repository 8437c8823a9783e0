#include "interpreter_shim/kernels/operands.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck {
namespace {

// The trailing dimensions of a tensor, and how many elements they hold.
struct Block {
  const int* dimensions;
  int64_t count;

  Block Inner() const { return {dimensions + 1, count / *dimensions}; }
};

// Both blocks have one rank, and neither is empty.
void BroadcastBlock(const double* source, Block from, Block to, double* target) {
  if (from.count == to.count) {
    std::copy_n(source, to.count, target);
  } else if (from.count == 1) {
    std::fill_n(target, to.count, *source);
  } else {
    const Block inner_from = from.Inner();
    const Block inner_to = to.Inner();
    const int64_t step = *from.dimensions == 1 ? 0 : inner_from.count;
    for (int i = 0; i < *to.dimensions; ++i) {
      BroadcastBlock(source + i * step, inner_from, inner_to, target + i * inner_to.count);
    }
  }
}

}  // namespace

bool IsPlain(const TensorFormat& format) {
  return !IsFloat(format.type) && !IsQuantized(format) && format.type != kTfLiteComplex64;
}

double StepOf(const TensorFormat& format) {
  return IsQuantized(format) ? format.quantization.scales[0] : 0;
}

bool AllZero(const std::vector<double>& numbers) {
  return !AnyNumber(numbers, [](double x) { return x != 0; });
}

bool IsWhole(const Operand& operand) {
  return AllZero(operand.radii) &&
         !AnyNumber(operand.values, [](double x) { return x != std::floor(x); });
}

absl::Status CheckRank(const Operand& operand, const char* what, int least, int most) {
  if (operand.rank() >= least && operand.rank() <= most) return absl::OkStatus();
  std::string wanted = absl::StrCat(least);
  if (most == kAnyCount) {
    wanted += " or more";
  } else if (most != least) {
    absl::StrAppend(&wanted, " to ", most);
  }
  return InvalidInput(what, " has rank ", operand.rank(), ", but must have rank ", wanted);
}

absl::Status CheckType(const TensorFormat& format, const char* what,
                       std::initializer_list<TfLiteType> types) {
  if (std::find(types.begin(), types.end(), format.type) != types.end()) return absl::OkStatus();
  const auto append_name = [](std::string* text, TfLiteType type) { *text += TypeName(type); };
  return InvalidInput(what, " is ", TypeName(format.type), ", but must be ",
                      absl::StrJoin(types, " or ", append_name));
}

absl::Status Require(bool holds, const char* complaint) {
  return holds ? absl::OkStatus() : InvalidInput(complaint);
}

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidInput("axis ", axis, " is out of range for rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> ToInts(const Operand& operand) {
  using Limits = std::numeric_limits<int>;
  std::vector<int> ints;
  ints.reserve(operand.values.size());
  for (const double value : operand.values) {
    const double saturated = std::clamp<double>(value, Limits::min(), Limits::max());
    ints.push_back(std::isnan(value) ? 0 : static_cast<int>(saturated));
  }
  return ints;
}

absl::StatusOr<std::vector<Shape>> SameShapeAsInput(const Call& call) {
  return std::vector<Shape>{call.input(0).shape};
}

absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  const size_t skipped = shape.size() - shorter.size();
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int& size = shape[skipped + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != size) {
      return InvalidInput("shapes ", ShapeText(a), " and ", ShapeText(b), " do not broadcast");
    }
  }
  return shape;
}

std::vector<int64_t> BroadcastPositions(const Shape& from, const Shape& to) {
  std::vector<int64_t> positions(ElementCount(to));
  if (positions.empty()) return positions;
  // From the innermost axis out, the positions so far are repeated along the next axis.
  int64_t filled = 1;
  int64_t stride = 1;
  for (size_t back = 1; back <= to.size(); ++back) {
    const int from_size = back <= from.size() ? from[from.size() - back] : 1;
    const int64_t step = from_size == 1 ? 0 : stride;
    const int64_t end = filled * to[to.size() - back];
    for (int64_t i = filled; i < end; ++i) positions[i] = positions[i - filled] + step;
    filled = end;
    stride *= from_size;
  }
  return positions;
}

std::vector<double> Broadcast(const std::vector<double>& numbers, const Shape& from,
                              const Shape& to) {
  std::vector<double> repeated(ElementCount(to));
  if (repeated.empty()) return repeated;
  Shape padded = from;
  padded.insert(padded.begin(), to.size() - from.size(), 1);
  BroadcastBlock(numbers.data(), {padded.data(), ElementCount(from)}, {to.data(), ElementCount(to)},
                 repeated.data());
  return repeated;
}

AxisSplit SplitAtAxis(const Shape& shape, int axis) {
  const auto at = shape.begin() + axis;
  return {ElementCount(Shape(shape.begin(), at)), *at, ElementCount(Shape(at + 1, shape.end()))};
}

absl::StatusOr<Window> SlideWindow(TfLitePadding padding, int input_size, int filter_size,
                                   int stride, int dilation) {
  DELCHECK_RETURN_IF_ERROR(Require(stride > 0, "a stride is not positive"));
  DELCHECK_RETURN_IF_ERROR(Require(dilation > 0, "a dilation is not positive"));
  DELCHECK_RETURN_IF_ERROR(Require(filter_size > 0, "the window is empty"));
  const int64_t span = int64_t{filter_size - 1} * dilation + 1;
  DELCHECK_RETURN_IF_ERROR(
      Require(span + input_size <= std::numeric_limits<int>::max(), "the window is too large"));
  if (padding == kTfLitePaddingValid) {
    DELCHECK_RETURN_IF_ERROR(
        Require(span <= input_size, "the window is larger than the input, which is not padded"));
    return Window{static_cast<int>((input_size - span) / stride + 1), 0};
  }
  DELCHECK_RETURN_IF_ERROR(Require(padding == kTfLitePaddingSame, "the padding is unknown"));
  const int64_t outputs = (int64_t{input_size} + stride - 1) / stride;
  const int64_t overhang = std::max<int64_t>((outputs - 1) * stride + span - input_size, 0);
  return Window{static_cast<int>(outputs), static_cast<int>(overhang / 2)};
}

}  // namespace delcheck
