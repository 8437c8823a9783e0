// Sums, products and extremes of two or more tensors.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

constexpr int kNumbers = kFloats | kQuantized | kIntegers;

// Rounding twice, after the multiplier and after the shift, errs by up to this many units.
constexpr double kDoubleRounding = 0.75;

// Integer kernels add or subtract on a common scale: twice the coarser input's, divided by 2^bits.
double CommonUnit(const Call& call, int bits) {
  return std::ldexp(2 * std::max(StepOf(call.input(0)), StepOf(call.input(1))), -bits);
}

// XNNPACK scales each 8-bit operand straight to the output. The larger multiplier has 21 bits and
// the other shares its shift, so each is off by up to 2^-21 of the larger, for each input step.
double SharedShiftErrorPerUnit(const Call& call, int input) {
  const double step = StepOf(call.input(input));
  return step == 0 ? 0 : CommonUnit(call, 22) / step;
}

void BoundSum(const Call& call, Result& result) {
  // LiteRT's common scale has 20 extra bits for 8-bit inputs, and 15 for int16.
  const double unit = CommonUnit(call, call.input(0).type == kTfLiteInt16 ? 15 : 20);
  const RescalingError rescaling(call, unit);
  const double per_a = SharedShiftErrorPerUnit(call, 0);
  const double per_b = SharedShiftErrorPerUnit(call, 1);
  BoundErrors(call, result, [&](Inexact a, Inexact b, double) {
    if (unit == 0) return a.radius + b.radius;
    const double multipliers =
        rescaling(a.magnitude() + b.magnitude()) + per_a * a.magnitude() + per_b * b.magnitude();
    // The coarser input's multiplier is exactly one half, so only the other is rounded.
    return a.radius + b.radius + multipliers + kDoubleRounding * unit;
  });
}

absl::Status Add(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], [](double a, double b) { return a + b; });
  if (OneOperationHasErrors(call)) BoundSum(call, results[0]);
  AllowMergedConstants(call, results[0]);
  return FuseActivation(call.options.As<TfLiteAddParams>().activation, results[0]);
}

absl::Status Sub(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], [](double a, double b) { return a - b; });
  if (OneOperationHasErrors(call)) BoundSum(call, results[0]);
  AllowMergedConstants(call, results[0]);
  return FuseActivation(call.options.As<TfLiteSubParams>().activation, results[0]);
}

absl::Status Mul(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], [](double a, double b) { return a * b; });
  if (OneOperationHasErrors(call)) {
    const RescalingError rescaling(call, StepOf(call.input(0)) * StepOf(call.input(1)));
    BoundErrors(call, results[0], [&](Inexact a, Inexact b, double y) {
      const double spread = Spread(std::multiplies<>(), a, b);
      return spread + rescaling(std::abs(y) + spread);
    });
  }
  AllowMergedConstants(call, results[0]);
  return FuseActivation(call.options.As<TfLiteMulParams>().activation, results[0]);
}

absl::Status SquaredDifference(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], [](double a, double b) { return (a - b) * (a - b); });
  if (call.arithmetic == nullptr) return absl::OkStatus();
  // LiteRT's common scale has only 7 extra bits here, so that the square fits 32.
  const double unit = CommonUnit(call, 7);
  const RescalingError rescaling(call, unit * unit);
  const double roundoff = WorkingRoundoff(call);
  BoundErrors(call, results[0], [&](Inexact a, Inexact b, double y) {
    Inexact difference{a.value - b.value, a.radius + b.radius + kDoubleRounding * unit};
    difference.radius += roundoff * difference.magnitude();
    const double spread = difference.radius * (2 * std::abs(difference.value) + difference.radius);
    return spread + rescaling(y + spread);
  });
  return absl::OkStatus();
}

// Implementations disagree on whether NaN wins, so such an element is NaN here, and not judged.
absl::Status Extremum(const Call& call, std::vector<Result>& results) {
  const bool maximum = call.op == kTfLiteBuiltinMaximum;
  const auto pick = [maximum](double a, double b) {
    if (std::isunordered(a, b)) return std::numeric_limits<double>::quiet_NaN();
    return maximum ? std::max(a, b) : std::min(a, b);
  };
  MapValues(call, results[0], pick);
  if (call.arithmetic != nullptr) {
    BoundErrors(call, results[0], [&](Inexact a, Inexact b, double) { return Spread(pick, a, b); });
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Shape>> AddNShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckInputKinds(call, kFloats | kIntegers));
  for (const Operand* input : call.inputs) {
    DELCHECK_RETURN_IF_ERROR(
        Require(input->shape == call.input(0).shape, "the inputs differ in shape"));
  }
  return BroadcastOutput(call, call.input(0).type);
}

double AddNError(const Call& call, int64_t i) {
  double radius = 0;
  double magnitude = 0;
  bool whole = true;
  for (const Operand* input : call.inputs) {
    radius += input->radius(i);
    magnitude += std::abs(input->values[i]);
    whole = whole && input->values[i] == std::floor(input->values[i]);
  }
  if (KindOf(call.input(0)) == kIntegers) {
    return magnitude > std::numeric_limits<int32_t>::max() ? kInfinity : 0;
  }
  if (whole && radius == 0 && magnitude <= ExactIntegerLimit(*call.arithmetic)) return 0;
  // Of the n - 1 additions, the last is the rounding to the output's type.
  const double roundings = static_cast<double>(call.inputs.size()) - 2;
  return radius + Gamma(*call.arithmetic, roundings) * (magnitude + radius);
}

absl::Status AddN(const Call& call, std::vector<Result>& results) {
  Result& sum = results[0];
  for (const Operand* input : call.inputs) {
    for (size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += input->values[i];
  }
  if (call.arithmetic == nullptr) return absl::OkStatus();
  const auto count = static_cast<int64_t>(sum.values.size());
  for (int64_t i = 0; i < count; ++i) sum.errors.push_back(AddNError(call, i));
  return absl::OkStatus();
}

int AddVersion(const Call& call) {
  if (call.input(0).type == kTfLiteInt16) {
    if (!IsQuantized(call.input(0))) return 5;
    return call.options.As<TfLiteAddParams>().pot_scale_int16 ? 1 : 3;
  }
  return VersionOfType(call.input(0).type,
                       {{kTfLiteInt8, 2}, {kTfLiteInt64, 4}, {kTfLiteFloat16, 6}});
}

int SubVersion(const Call& call) {
  const TfLiteType type = call.input(0).type;
  if (type == kTfLiteInt16 && !call.options.As<TfLiteSubParams>().pot_scale_int16) return 5;
  if (type != kTfLiteInt64 && BroadcastsAboveRank4(call)) return 3;
  return VersionOfType(call.input(0).type, {{kTfLiteInt8, 2}, {kTfLiteInt64, 4}});
}

int MulVersion(const Call& call) {
  const Operand& a = call.input(0);
  if (a.type == kTfLiteInt16) return IsQuantized(a) ? 4 : 7;
  const double output_step = StepOf(call.outputs[0]);
  if (output_step > 0 && StepOf(a) * StepOf(call.input(1)) >= output_step) return 3;
  return VersionOfType(
      call.input(0).type,
      {{kTfLiteInt8, 2}, {kTfLiteInt64, 5}, {kTfLiteUInt32, 7}, {kTfLiteFloat16, 8}});
}

int ExtremumVersion(const Call& call) {
  if (call.input(0).type != kTfLiteInt16 && BroadcastsAboveRank4(call)) return 3;
  return QuantizedVersion<4>(call);
}

}  // namespace

std::vector<Kernel> AlgebraKernels() {
  const Kernel::ShapeRule shape = ElementwiseShape<kNumbers>;
  return {
      Kernel(kTfLiteBuiltinAdd, shape, Add, AddVersion).Inputs(2),
      Kernel(kTfLiteBuiltinSub, shape, Sub, SubVersion).Inputs(2),
      Kernel(kTfLiteBuiltinMul, shape, Mul, MulVersion).Inputs(2),
      Kernel(kTfLiteBuiltinSquaredDifference, shape, SquaredDifference, Int8IsVersion2).Inputs(2),
      Kernel(kTfLiteBuiltinMaximum, shape, Extremum, ExtremumVersion).Inputs(2),
      Kernel(kTfLiteBuiltinMinimum, shape, Extremum, ExtremumVersion).Inputs(2),
      Kernel(kTfLiteBuiltinAddN, AddNShape, AddN).Inputs(2, kAnyCount),
  };
}

}  // namespace delcheck::pointwise
