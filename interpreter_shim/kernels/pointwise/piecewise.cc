// Functions that are made of straight pieces: rectifiers, signs and roundings.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::pointwise {
namespace {

// For an f whose slope is 1 or -1, so that a quantized kernel only rescales.
template <typename Function>
absl::Status MapAndRescale(const Call& call, Result& result, Function f) {
  MapValues(call, result, f);
  if (!OneOperationHasErrors(call)) return absl::OkStatus();
  const RescalingError rescaling(call, StepOf(call.input(0)));
  BoundErrors(call, result, [&](Inexact x, double) { return x.radius + rescaling(x.magnitude()); });
  return absl::OkStatus();
}

template <int Lowest>
absl::Status ClampBelow(const Call& call, std::vector<Result>& results) {
  results[0].lowest = Lowest;
  return MapAndRescale(call, results[0], [](double x) { return x; });
}

template <int Lowest, int Highest>
absl::Status ClampBetween(const Call& call, std::vector<Result>& results) {
  results[0].highest = Highest;
  return ClampBelow<Lowest>(call, results);
}

absl::Status Abs(const Call& call, std::vector<Result>& results) {
  return MapAndRescale(call, results[0], [](double x) { return std::abs(x); });
}

absl::Status Neg(const Call& call, std::vector<Result>& results) {
  return MapAndRescale(call, results[0], [](double x) { return -x; });
}

double Leak(double x, double alpha) { return x < 0 ? alpha * x : x; }

// An integer kernel has a multiplier for each side of 0.
double EitherSide(Inexact x, double negative_error, double positive_error) {
  return std::max(x.lowest() < 0 ? negative_error : 0, x.highest() >= 0 ? positive_error : 0);
}

absl::Status LeakyRelu(const Call& call, std::vector<Result>& results) {
  const double alpha = call.options.As<TfLiteLeakyReluParams>().alpha;
  const auto leak = [alpha](double x) { return Leak(x, alpha); };
  MapValues(call, results[0], leak);
  if (call.arithmetic == nullptr) return absl::OkStatus();
  const RescalingError negative(call, std::abs(alpha) * StepOf(call.input(0)));
  const RescalingError positive(call, StepOf(call.input(0)));
  // alpha is a float32 option, which 16-bit arithmetic or storage rounds.
  const double alpha_error = 2 * NarrowingRoundoff(*call.arithmetic);
  BoundErrors(call, results[0], [&](Inexact x, double) {
    const double size = x.magnitude();
    const double leaked = std::abs(alpha) * size;
    return Spread(leak, x, {0}) +
           EitherSide(x, negative.OrCoarser(size, leaked) + alpha_error * leaked,
                      positive.OrCoarser(size, size));
  });
  return absl::OkStatus();
}

// Unlike other binary operators, PRELU broadcasts only alpha, and int16 data has an int8 alpha.
absl::StatusOr<std::vector<Shape>> PreluShape(const Call& call) {
  const Operand& input = call.input(0);
  const int kind = KindOf(input);
  if (kind != kQuantized || KindOf(call.input(1)) != kQuantized) {
    DELCHECK_RETURN_IF_ERROR(CheckInputKinds(call, kFloats | kQuantized));
  }
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Shape> shapes, BroadcastOutput(call, input.type));
  DELCHECK_RETURN_IF_ERROR(Require(shapes[0] == input.shape, "alpha is larger than the input"));
  return shapes;
}

absl::Status Prelu(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], [](double x, double alpha) { return Leak(x, alpha); });
  if (!OneOperationHasErrors(call)) return absl::OkStatus();
  const RescalingError negative(call, StepOf(call.input(0)) * StepOf(call.input(1)));
  const RescalingError positive(call, StepOf(call.input(0)));
  BoundErrors(call, results[0], [&](Inexact x, Inexact alpha, double) {
    return Spread(Leak, x, alpha) +
           EitherSide(x, negative(x.magnitude() * alpha.magnitude()), positive(x.magnitude()));
  });
  return absl::OkStatus();
}

double Floor(double x) { return std::floor(x); }
double Ceil(double x) { return std::ceil(x); }
double Sign(double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }

// Ties go to the even neighbour, whatever rounding mode a delegate has left set.
double Round(double x) { return std::isinf(x) ? x : x - std::remainder(x, 1.0); }

// Exact, unless the radius reaches across a step.
template <double (*F)(double)>
absl::Status Staircase(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], F);
  if (call.arithmetic != nullptr) {
    BoundErrors(call, results[0], [](Inexact x, double) { return Spread(F, x); });
  }
  return absl::OkStatus();
}

int ReluVersion(const Call& call) {
  return VersionOfType(call.input(0).type,
                       {{kTfLiteInt8, 2}, {kTfLiteUInt8, 2}, {kTfLiteInt16, 3}});
}

int LeakyReluVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteInt16, 2}});
}

int AbsVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteInt8, 2},
                                            {kTfLiteUInt8, 2},
                                            {kTfLiteInt16, IsQuantized(call.input(0)) ? 3 : 4},
                                            {kTfLiteInt32, 5}});
}

int SignVersion(const Call& call) { return VersionOfType(call.input(0).type, {{kTfLiteInt32, 2}}); }

}  // namespace

std::vector<Kernel> PiecewiseKernels() {
  const Kernel::ShapeRule numbers = ElementwiseShape<kFloats | kQuantized | kIntegers>;
  const Kernel::ShapeRule reals = ElementwiseShape<kFloats | kQuantized>;
  const Kernel::ShapeRule floats = ElementwiseShape<kFloats>;
  return {
      Kernel(kTfLiteBuiltinRelu, reals, ClampBelow<0>, ReluVersion),
      Kernel(kTfLiteBuiltinRelu6, reals, ClampBetween<0, 6>, QuantizedVersion<3>),
      Kernel(kTfLiteBuiltinReluN1To1, reals, ClampBetween<-1, 1>),
      Kernel(kTfLiteBuiltinRelu0To1, reals, ClampBetween<0, 1>),
      Kernel(kTfLiteBuiltinLeakyRelu, reals, LeakyRelu, LeakyReluVersion),
      Kernel(kTfLiteBuiltinPrelu, PreluShape, Prelu).Inputs(2),
      Kernel(kTfLiteBuiltinAbs, numbers, Abs, AbsVersion),
      Kernel(kTfLiteBuiltinNeg, numbers, Neg),
      Kernel(kTfLiteBuiltinSign, ElementwiseShape<kFloats | kIntegers>, Staircase<Sign>,
             SignVersion),
      Kernel(kTfLiteBuiltinFloor, floats, Staircase<Floor>),
      Kernel(kTfLiteBuiltinCeil, floats, Staircase<Ceil>),
      Kernel(kTfLiteBuiltinRound, floats, Staircase<Round>),
  };
}

}  // namespace delcheck::pointwise
