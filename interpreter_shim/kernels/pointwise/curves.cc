// Smooth functions of one tensor, which delegates approximate by polynomials or look up in tables.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/pointwise/approximation.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::pointwise {
namespace {

using Function = double (*)(double);

double MonotonicSpread(Function f, Inexact x, double /*y*/) { return Spread(f, x); }

struct Curve {
  Function f;
  Accuracy accuracy;
  // How far f can move from y within the radius.
  double (*spread)(Function f, Inexact x, double y) = MonotonicSpread;
  // The error of an algorithm that is neither that approximation nor a table.
  double (*other_error)(const Call& call, Inexact x) = nullptr;
};

absl::Status Trace(const Curve& curve, const Call& call, Result& result) {
  MapValues(call, result, curve.f);
  if (call.arithmetic == nullptr) return absl::OkStatus();
  const double roundoff = WorkingRoundoff(call);
  const double flushed = curve.accuracy.flushes * WorkingGrid(call).smallest_normal;
  const TableError table_error(call, curve.f);

  BoundErrors(call, result, [&](Inexact x, double y) {
    if (std::isfinite(x.magnitude()))
      x.radius += roundoff * curve.accuracy.argument * x.magnitude();
    const double spread = curve.spread(curve.f, x, y);
    const double in_float =
        roundoff * curve.accuracy.Roundoffs(x.magnitude(), std::abs(y) + spread) + flushed;
    const double otherwise = curve.other_error == nullptr ? 0 : curve.other_error(call, x);
    return spread + in_float + std::max(table_error(x), otherwise);
  });
  return absl::OkStatus();
}

template <const Curve& kCurve>
absl::Status Trace(const Call& call, std::vector<Result>& results) {
  return Trace(kCurve, call, results[0]);
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

// The slope is y(1 - y), and grows by at most a factor of exp(r) over a distance r. For a small
// radius that is as tight as trying both ends, and saves two exponentials.
double LogisticSpread(Function f, Inexact x, double y) {
  if (!(x.radius < 0x1p-12)) return Spread(f, x);
  constexpr double kErrorOfY = 0x1p-51;
  return y * (1 - y + kErrorOfY) * x.radius * (1 + x.radius);
}

// LiteRT takes a step within a factor of 2^0.001 of a power of two for that power. Returns the
// relative error that this gives the argument, or nothing if the step is not that near.
std::optional<double> SnappingError(double step, double power_of_two) {
  constexpr double kOctaves = 1e-3 + 0x1p-18;  // The test is made on a float32 logarithm.
  if (std::abs(std::log2(step / power_of_two)) > kOctaves) return std::nullopt;
  return std::abs(power_of_two / step - 1);
}

// The largest x * f'(x) of the logistic, by which a relative error of the argument counts. That of
// tanh is twice as large.
constexpr double kLogisticLeverage = 0.224;

// LiteRT's int16 LOGISTIC and TANH share a table of the logistic with knots 1/24 apart, whatever
// the input's scale. In units of 2^-15: the chords bow by (1/24)^2 / 8 * max|f''| = 0.69, the
// entries have 16 bits (0.25), and the argument is rounded to 1/12288 after a truncated 15-bit
// multiplier (0.34 + 0.45).
//
// At an input step of 2^-12, its optimized kernel evaluates a series in 16 bits instead. Over all
// codes, that is off by 6.4 units, the last rounding included.
double Int16LogisticError(const Call& call, Inexact) {
  if (call.input(0).type != kTfLiteInt16) return 0;
  const std::optional<double> snapping = SnappingError(StepOf(call.input(0)), 0x1p-12);
  return snapping ? 6 * 0x1p-15 + kLogisticLeverage * *snapping : 1.75 * 0x1p-15;
}

// tanh(x) = 2 * logistic(2x) - 1, which doubles the table's errors, and the argument's rounding
// twice. The series also serves a step of 2^-11, and is off by 11.8 units.
double Int16TanhError(const Call& call, Inexact) {
  if (call.input(0).type != kTfLiteInt16) return 0;
  for (const double power_of_two : {0x1p-12, 0x1p-11}) {
    const std::optional<double> snapping = SnappingError(StepOf(call.input(0)), power_of_two);
    if (snapping) return 11.5 * 0x1p-15 + 2 * kLogisticLeverage * *snapping;
  }
  return 4.25 * 0x1p-15;
}

// In float, x * relu6(x + 3) may overflow before it is divided by 6.
//
// LiteRT's 8-bit kernel works in 16 bits, in units of up to 1/64 of an input step. It rounds once
// and truncates once, and its gate and its two multipliers are each good to about 2^-15.
double HardSwishError(const Call& call, Inexact x) {
  if (6 * x.highest() > WorkingGrid(call).largest) return kInfinity;
  if (!IsQuantized(call.input(0))) return 0;
  return 1.5 * StepOf(call.input(0)) / 64 + 4 * 0x1p-15 * x.magnitude();
}

double HardSwish(double x) { return x <= -3 ? 0 : x * std::min(x + 3, 6.0) / 6; }

double Gelu(double x) { return x / 2 * std::erfc(-x / std::sqrt(2.0)); }

// x/2 * (1 + tanh(z)), written so that it does not cancel.
double TanhGelu(double x) {
  constexpr double kRootOfTwoOverPi = 0.7978845608028654;
  return x * Logistic(2 * kRootOfTwoOverPi * (x + 0.044715 * x * x * x));
}

// Each form of GELU has one minimum.
double GeluSpread(Function f, Inexact x, double /*y*/) {
  return Spread(f, x, {-0.7517915247, -0.7524614221});
}

// A sine's slope is at most 1, and its values at most 2 apart.
double WaveSpread(Function, Inexact x, double /*y*/) { return std::min(x.radius, 2.0); }

// Vulkan allows an absolute 2^-11, or 2^-7 in fp16, from -pi to pi. It promises nothing beyond,
// where this still expects no more than the error of reducing the argument.
double ShaderWaveError(const Call& call, Inexact) {
  if (!call.arithmetic->shader_math) return 0;
  return WorkingGrid(call).roundoff == kFloat16Roundoff ? 0x1p-7 : 0x1p-11;
}

// In fp16, Vulkan allows an absolute 2^-7 from 1/2 to 2. Its limit for float32 is the usual one.
double ShaderLogError(const Call& call, Inexact x) {
  const bool in_fp16 = WorkingGrid(call).roundoff == kFloat16Roundoff;
  return call.arithmetic->shader_math && in_fp16 && x.highest() >= 0.5 && x.lowest() <= 2 ? 0x1p-7
                                                                                          : 0;
}

// A radius may reach below 0 where the tensor itself cannot, as after a sum of squares.
double RootSpread(Function f, Inexact x, double /*y*/) {
  return Spread([f](double v) { return f(std::max(v, 0.0)); }, x);
}

// Twice TOSA's 2 ULP, as LiteRT's kernels reach 5.9. The floor admits (1 + tanh(x/2)) / 2.
constexpr Curve kLogistic = {Logistic, Accuracy().Relative(8).Argument(4).Floor(4), LogisticSpread,
                             Int16LogisticError};

// TOSA allows 12 ULP. The floor admits 2 * logistic(2x) - 1, and a quotient of exponentials.
constexpr Curve kTanh = {[](double x) { return std::tanh(x); }, Accuracy().Relative(24).Floor(8),
                         MonotonicSpread, Int16TanhError};

// The gate x/6 + 1/2 has three roundings of numbers below 1, and there are up to three products.
// In x/6 * relu6(x + 3), a flushed x/6 is multiplied by 3.
constexpr Curve kHardSwish = {HardSwish, Accuracy().Relative(3).PerInput(2).Flushes(3),
                              [](Function f, Inexact x, double) { return Spread(f, x, {-1.5}); },
                              HardSwishError};

// exp(x) - 1 keeps the absolute error of exp, which is at most 6 roundoffs for x <= 0.
constexpr Curve kElu = {[](double x) { return x < 0 ? std::expm1(x) : x; },
                        Accuracy().Relative(4).Floor(6)};

// The gate (1 + erf) / 2 or (1 + tanh) / 2 has half the absolute error of a 12 ULP function.
constexpr Accuracy kGeluAccuracy = Accuracy().Relative(4).PerInput(12);
constexpr Curve kGelu = {Gelu, kGeluAccuracy, GeluSpread};
constexpr Curve kTanhGelu = {TanhGelu, kGeluAccuracy, GeluSpread};

constexpr Curve kExp = {[](double x) { return std::exp(x); }, kExpAccuracy};
constexpr Curve kLog = {[](double x) { return std::log(x); }, kLogAccuracy, MonotonicSpread,
                        ShaderLogError};

// Either root may be the reciprocal of the other. Vulkan allows 2 ULP, and 2.5 for the division.
constexpr Accuracy kRootAccuracy = Accuracy().Relative(9);
constexpr Curve kSqrt = {[](double x) { return std::sqrt(x); }, kRootAccuracy, RootSpread};
constexpr Curve kRsqrt = {[](double x) { return 1 / std::sqrt(x); }, kRootAccuracy};

// OpenCL allows 4 ULP. Hardware units reduce x / 2pi in float and are good to an absolute 2^-21.
constexpr Accuracy kWaveAccuracy = Accuracy().Relative(8).Argument(4).Floor(8);
constexpr Curve kSin = {[](double x) { return std::sin(x); }, kWaveAccuracy, WaveSpread,
                        ShaderWaveError};
constexpr Curve kCos = {[](double x) { return std::cos(x); }, kWaveAccuracy, WaveSpread,
                        ShaderWaveError};

// One product, which is the rounding to the output's type.
constexpr Curve kSquare = {[](double x) { return x * x; }, Accuracy(),
                           [](Function f, Inexact x, double) { return Spread(f, x, {0}); }};

absl::Status EitherGelu(const Call& call, std::vector<Result>& results) {
  return Trace(call.options.As<TfLiteGeluParams>().approximate ? kTanhGelu : kGelu, call,
               results[0]);
}

int GeluVersion(const Call& call) {
  return VersionOfType(call.input(0).type,
                       {{kTfLiteInt8, 2}, {kTfLiteUInt8, 2}, {kTfLiteFloat16, 3}});
}

int WaveVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteFloat16, 2}});
}

}  // namespace

std::vector<Kernel> CurveKernels() {
  const Kernel::ShapeRule reals = ElementwiseShape<kFloats | kQuantized>;
  const Kernel::ShapeRule floats = ElementwiseShape<kFloats>;
  return {
      Kernel(kTfLiteBuiltinLogistic, reals, Trace<kLogistic>, QuantizedVersion<3>),
      Kernel(kTfLiteBuiltinTanh, reals, Trace<kTanh>, QuantizedVersion<3>),
      Kernel(kTfLiteBuiltinHardSwish, reals, Trace<kHardSwish>),
      Kernel(kTfLiteBuiltinElu, reals, Trace<kElu>),
      Kernel(kTfLiteBuiltinGelu, reals, EitherGelu, GeluVersion),
      Kernel(kTfLiteBuiltinExp, reals, Trace<kExp>, QuantizedVersion<2>),
      Kernel(kTfLiteBuiltinLog, reals, Trace<kLog>, QuantizedVersion<2>),
      Kernel(kTfLiteBuiltinSqrt, reals, Trace<kSqrt>, QuantizedVersion<2>),
      Kernel(kTfLiteBuiltinRsqrt, reals, Trace<kRsqrt>, QuantizedVersion<3>),
      Kernel(kTfLiteBuiltinSin, floats, Trace<kSin>, WaveVersion),
      Kernel(kTfLiteBuiltinCos, floats, Trace<kCos>, WaveVersion),
      Kernel(kTfLiteBuiltinSquare, floats, Trace<kSquare>),
  };
}

}  // namespace delcheck::pointwise
