// MEAN, SUM and the REDUCE_ operators, which collapse a list of axes.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::reduction {
namespace {

// For each axis of the input, whether it is collapsed. An axis may be named twice, and a scalar
// ignores the list.
absl::StatusOr<std::vector<bool>> CollapsedAxes(const Call& call) {
  const int rank = call.input(0).rank();
  std::vector<bool> collapsed(rank);
  if (rank == 0) return collapsed;
  for (const int named : ToInts(call.input(1))) {
    DELCHECK_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(named, rank));
    collapsed[axis] = true;
  }
  return collapsed;
}

Shape Collapse(const Shape& shape, const std::vector<bool>& collapsed, bool keep_dims) {
  Shape result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (keep_dims || !collapsed[axis]) result.push_back(collapsed[axis] ? 1 : shape[axis]);
  }
  return result;
}

bool KeepsDims(const Call& call) { return call.options.As<TfLiteReducerParams>().keep_dims; }

absl::StatusOr<std::vector<Shape>> ReduceShape(const Call& call) {
  const bool logical = call.op == kTfLiteBuiltinReduceAny || call.op == kTfLiteBuiltinReduceAll;
  DELCHECK_RETURN_IF_ERROR(logical
                               ? CheckDataType(call, {kTfLiteBool})
                               : CheckDataType(call, {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8,
                                                      kTfLiteInt16, kTfLiteInt32, kTfLiteInt64}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(1), "the axis list", {kTfLiteInt32}));
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<bool> collapsed, CollapsedAxes(call));
  return std::vector<Shape>{Collapse(call.input(0).shape, collapsed, KeepsDims(call))};
}

// One accumulator per output, each given its elements in row-major order, times `sign`.
template <typename Accumulator>
std::vector<Accumulator> Accumulate(const Call& call, const Accumulator& empty, double sign = 1) {
  const Operand& input = call.input(0);
  const Shape kept = Collapse(input.shape, *CollapsedAxes(call), /*keep_dims=*/true);
  std::vector<Accumulator> accumulators(ElementCount(kept), empty);
  // Along the last axes that collapse, one accumulator stays in registers.
  Shape outer = input.shape;
  int64_t run = 1;
  for (int axis = input.rank() - 1; axis >= 0 && kept[axis] == 1; --axis)
    run *= std::exchange(outer[axis], 1);
  int64_t i = 0;
  for (const int64_t output : run == 0 ? std::vector<int64_t>() : BroadcastPositions(kept, outer)) {
    Accumulator accumulator = accumulators[output];
    for (const int64_t end = i + run; i < end; ++i)
      accumulator.Add(sign * input.values[i], input.radius(i));
    accumulators[output] = accumulator;
  }
  return accumulators;
}

// How many elements go into each output.
double TermCount(const Call& call) {
  const int64_t outputs = std::max<int64_t>(ElementCount(call.outputs[0].shape), 1);
  return static_cast<double>(call.input(0).values.size()) / static_cast<double>(outputs);
}

// LiteRT's optimized kernels scale the codes and their zero point apart, in float32. The 8-bit
// one for the mean of an image also rounds the zero point's part to a whole output step.
double ZeroPointError(const Call& call) {
  const Operand& input = call.input(0);
  const double step = StepOf(call.outputs[0]);
  if (!IsQuantized(input) || step == 0) return 0;
  const double offset = static_cast<double>(input.quantization.zero_points[0]) * StepOf(input);
  const double float_error = 6 * kFloat32Roundoff * std::abs(offset);
  if (call.op == kTfLiteBuiltinSum) return float_error * TermCount(call);
  const bool over_image = *CollapsedAxes(call) == std::vector<bool>{false, true, true, false};
  return float_error + (over_image && KeepsDims(call) ? std::abs(std::remainder(offset, step)) : 0);
}

absl::Status SumOrMean(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  Result& result = results[0];
  const bool is_mean = call.op == kTfLiteBuiltinMean;
  const bool integers = IsPlain(input);
  const double divisor = is_mean ? TermCount(call) : 1;
  const std::vector<Sum> sums = Accumulate(call, Sum());
  for (size_t i = 0; i < sums.size(); ++i) {
    const double quotient = sums[i].total / divisor;
    result.values[i] = integers ? std::trunc(quotient) : quotient;
  }
  if (call.arithmetic == nullptr || divisor == 0) return absl::OkStatus();

  // 1/n is folded into the multiplier. If that is not normalized again, its shift is the one of the
  // power of two at or below n.
  const RequantizationError normalized(*call.arithmetic, StepOf(input) / divisor, call.outputs[0]);
  const RequantizationError unnormalized(
      *call.arithmetic, StepOf(input) / std::exp2(std::ilogb(divisor)), call.outputs[0]);
  const double zero_point_error = ZeroPointError(call);
  SumBounds bounds(*call.arithmetic, input);
  for (size_t i = 0; i < sums.size(); ++i) {
    result.errors.push_back((is_mean ? bounds.OfMean(sums[i]) : bounds.OfSum(sums[i])) +
                            std::max(normalized(result.values[i]), unnormalized(result.values[i])) +
                            zero_point_error);
    if (IsFloat(input.type)) result.noise.push_back(bounds.NoiseOfSum(sums[i]) / divisor);
  }
  return absl::OkStatus();
}

// A minimum is the negated maximum of the negated elements. Among bools, these are ALL and ANY.
template <int kSign>
absl::Status Extreme(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  Maximum empty;
  if (call.input(0).type == kTfLiteBool) empty.Add(kSign > 0 ? 0 : -1, 0);
  const std::vector<Maximum> maxima = Accumulate(call, empty, kSign);
  for (size_t i = 0; i < maxima.size(); ++i) {
    result.values[i] = kSign * maxima[i].value();
    if (call.arithmetic != nullptr) result.errors.push_back(maxima[i].error());
  }
  return absl::OkStatus();
}

struct Product {
  // LiteRT rescales a quantized product to a whole number after each factor. One unit of that
  // number starts as the input's step, and grows by the same ratio each time.
  double unit = 0;
  double unit_ratio = 1;

  double value = 1;
  double magnitude = 1;  // With each factor as large as the delegate may hold it.
  // No partial product, in any order, lies outside these.
  double largest_part = 1;
  double smallest_part = 1;
  double rescaling_error = 0;
  bool started = false;

  void Add(double factor, double radius) {
    const double size = std::abs(factor) + radius;
    value *= factor;
    magnitude *= size;
    largest_part *= std::max(size, 1.0);
    smallest_part *= std::min(size, 1.0);
    if (started) {
      unit *= unit_ratio;
      rescaling_error = rescaling_error * size + unit / 2;
    }
    started = true;
  }
};

double FloatProductError(const Product& product, double gamma, const Arithmetic& arithmetic) {
  const FloatGrid& grid = AccumulatorGrid(arithmetic);
  if (product.largest_part * (1 + gamma) > grid.largest) return kInfinity;
  const double error = product.magnitude * (1 + gamma) - std::abs(product.value);
  const bool may_vanish = product.smallest_part < 2 * grid.smallest_normal;
  return may_vanish ? std::max(error, product.magnitude) : error;
}

absl::Status ReduceProd(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  Result& result = results[0];
  const double factors = std::max(TermCount(call), 1.0);
  const std::vector<Product> products =
      Accumulate(call, Product{StepOf(input), std::pow(StepOf(call.outputs[0]), 1 / factors)});
  for (size_t i = 0; i < products.size(); ++i) result.values[i] = products[i].value;
  const bool integers = IsPlain(input);
  if (call.arithmetic == nullptr || integers) return absl::OkStatus();

  const bool whole = IsWhole(input);
  const double gamma = Gamma(*call.arithmetic, factors - 1);
  // Each rescaling uses a 15-bit multiplier.
  const double multiplier_error = IsQuantized(input) ? std::expm1(factors * 0x1p-15) : 0;
  for (const Product& product : products) {
    const bool exact = whole && product.largest_part <= ExactIntegerLimit(*call.arithmetic);
    result.errors.push_back((exact ? 0 : FloatProductError(product, gamma, *call.arithmetic)) +
                            product.rescaling_error * (1 + multiplier_error) +
                            product.magnitude * multiplier_error);
  }
  return absl::OkStatus();
}

Kernel Reducer(TfLiteBuiltinOperator op, Kernel::Compute compute, Kernel::VersionRule version) {
  return Kernel(op, ReduceShape, compute, version).Inputs(2).ShapeInputs({1});
}

}  // namespace

std::vector<Kernel> ReduceKernels() {
  return {
      Reducer(kTfLiteBuiltinMean, SumOrMean, QuantizedVersion<3>),
      Reducer(kTfLiteBuiltinSum, SumOrMean, Int8IsVersion2),
      Reducer(kTfLiteBuiltinReduceProd, ReduceProd, QuantizedVersion<2>),
      Reducer(kTfLiteBuiltinReduceMax, Extreme<1>, QuantizedVersion<3>),
      Reducer(kTfLiteBuiltinReduceMin, Extreme<-1>, QuantizedVersion<3>),
      Reducer(kTfLiteBuiltinReduceAny, Extreme<1>, nullptr),
      Reducer(kTfLiteBuiltinReduceAll, Extreme<-1>, nullptr),
  };
}

}  // namespace delcheck::reduction
