// ARG_MAX, ARG_MIN and CUMSUM, which walk along one axis in order.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::reduction {
namespace {

absl::Status CheckAxisOperand(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(1), "the axis", {kTfLiteInt32, kTfLiteInt64}));
  return Require(ElementCount(call.input(1).shape) == 1, "there must be exactly one axis");
}

absl::StatusOr<int> AxisOf(const Call& call) {
  return NormalizeAxis(ToInts(call.input(1)).front(), call.input(0).rank());
}

// The elements along the axis, at one position of all the others.
struct Line {
  int64_t start = 0;
  int64_t stride = 1;
  int64_t size = 0;

  int64_t operator[](int64_t index) const { return start + index * stride; }
};

// Lines are numbered in row-major order.
Line LineAt(const AxisSplit& split, int64_t number) {
  return {number / split.inner * split.size * split.inner + number % split.inner, split.inner,
          split.size};
}

absl::StatusOr<std::vector<Shape>> ArgShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(
      CheckType(call.input(0), "the input",
                {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt32, kTfLiteBool}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteInt32, kTfLiteInt64}));
  DELCHECK_RETURN_IF_ERROR(CheckAxisOperand(call));
  DELCHECK_ASSIGN_OR_RETURN(const int axis, AxisOf(call));
  Shape shape = call.input(0).shape;
  DELCHECK_RETURN_IF_ERROR(Require(shape[axis] > 0, "the axis is empty"));
  shape.erase(shape.begin() + axis);
  return std::vector<Shape>{shape};
}

// How far from `winner` the furthest index lies that could win instead. An exact tie goes to the
// first index.
double DistanceToRivals(const Operand& input, const Line& line, int64_t winner, double sign) {
  const double least = sign * input.values[line[winner]] - input.radius(line[winner]);
  int64_t distance = 0;
  for (int64_t index = 0; index < line.size; ++index) {
    const double most = sign * input.values[line[index]] + input.radius(line[index]);
    if (std::isnan(most)) return kInfinity;
    if (index < winner ? most >= least : most > least) {
      distance = std::max(distance, std::abs(index - winner));
    }
  }
  return static_cast<double>(distance);
}

template <int kSign>
absl::Status ArgExtreme(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  Result& result = results[0];
  const AxisSplit split = SplitAtAxis(input.shape, *AxisOf(call));
  for (int64_t number = 0; number < result.values.size(); ++number) {
    const Line line = LineAt(split, number);
    int64_t winner = 0;
    for (int64_t index = 1; index < line.size; ++index) {
      if (kSign * input.values[line[index]] > kSign * input.values[line[winner]]) winner = index;
    }
    result.values[number] = static_cast<double>(winner);
    if (call.arithmetic == nullptr) continue;
    result.errors.push_back(DistanceToRivals(input, line, winner, kSign));
  }
  return absl::OkStatus();
}

int ArgVersion(const Call& call) {
  return call.input(0).type == kTfLiteBool ? 3 : Int8IsVersion2(call);
}

absl::StatusOr<std::vector<Shape>> CumsumShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckDataType(call, {kTfLiteFloat32, kTfLiteInt32, kTfLiteInt64}));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", 1, kAnyCount));
  DELCHECK_RETURN_IF_ERROR(CheckAxisOperand(call));
  return SameShapeAsInput(call);
}

// There is no noise to report: the sums along a line share their errors.
absl::Status Cumsum(const Call& call, std::vector<Result>& results) {
  const auto params = call.options.As<TfLiteCumsumParams>();
  const Operand& input = call.input(0);
  Result& result = results[0];
  DELCHECK_ASSIGN_OR_RETURN(const int axis, AxisOf(call));
  if (result.values.empty()) return absl::OkStatus();
  const AxisSplit split = SplitAtAxis(input.shape, axis);
  std::optional<SumBounds> bounds;
  if (call.arithmetic != nullptr) {
    bounds.emplace(*call.arithmetic, input);
    result.errors.resize(result.values.size());
  }
  std::vector<Sum> sums(split.outer * split.inner);
  for (int64_t step = 0; step < split.size; ++step) {
    for (int64_t number = 0; number < sums.size(); ++number) {
      const int64_t i = LineAt(split, number)[params.reverse ? split.size - 1 - step : step];
      const Sum before = sums[number];
      sums[number].Add(input.values[i], input.radius(i));
      const Sum& sum = params.exclusive ? before : sums[number];
      result.values[i] = sum.total;
      if (bounds.has_value()) result.errors[i] = bounds->OfSum(sum);
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Kernel> ScanKernels() {
  return {
      Kernel(kTfLiteBuiltinArgMax, ArgShape, ArgExtreme<1>, ArgVersion).Inputs(2).ShapeInputs({1}),
      Kernel(kTfLiteBuiltinArgMin, ArgShape, ArgExtreme<-1>, ArgVersion).Inputs(2).ShapeInputs({1}),
      Kernel(kTfLiteBuiltinCumsum, CumsumShape, Cumsum).Inputs(2),
  };
}

}  // namespace delcheck::reduction
