// Quotients, and the two binary transcendentals.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pointwise/approximation.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::pointwise {
namespace {

constexpr double kPi = 3.14159265358979323846;

// A quotient may be a product with an approximate reciprocal. OpenCL and Vulkan allow 2.5 ULP,
// which is up to 5 roundoffs.
constexpr double kDivisionRoundoffs = 5;

// OpenCL allows atan2 6 ULP. Polynomials that are reflected about pi / 4 keep that only in absolute
// terms.
constexpr Accuracy kAtan2Accuracy = Accuracy().Relative(12).Floor(8);
// Vulkan allows 4096 ULP of float32. Its limit for fp16 is within the usual one.
constexpr double kShaderAtan2Error = 4096 * 2 * kFloat32Roundoff;

bool OnIntegers(const Call& call) { return KindOf(call.input(0)) == kIntegers; }

absl::Status CheckDivisor(const Call& call) {
  const std::vector<double>& divisors = call.input(1).values;
  return Require(!OnIntegers(call) || absl::c_count(divisors, 0.0) == 0,
                 "an integer is divided by zero");
}

Inexact Quotient(const Call& call, Inexact a, Inexact b) {
  Inexact quotient{a.value / b.value, Spread(std::divides<>(), a, b)};
  if (OnIntegers(call)) return quotient;
  const bool reciprocal_underflows = 1 / b.magnitude() < WorkingGrid(call).smallest_normal;
  const double relative = reciprocal_underflows ? 1 : kDivisionRoundoffs * WorkingRoundoff(call);
  quotient.radius += relative * quotient.magnitude();
  return quotient;
}

// How many whole numbers the floor of a quotient may be off by.
double FloorSpread(Inexact quotient) {
  return Spread([](double q) { return std::floor(q); }, quotient);
}

absl::Status Div(const Call& call, std::vector<Result>& results) {
  DELCHECK_RETURN_IF_ERROR(CheckDivisor(call));
  const bool truncates = OnIntegers(call);
  MapValues(call, results[0],
            [truncates](double a, double b) { return truncates ? std::trunc(a / b) : a / b; });
  if (call.arithmetic != nullptr) {
    // An integer kernel's quotient has 31 bits, so its unit is far below an output step.
    const RescalingError rescaling(call, 0x1p-16 * StepOf(call.outputs[0]));
    BoundErrors(call, results[0], [&](Inexact a, Inexact b, double) {
      const Inexact quotient = Quotient(call, a, b);
      return quotient.radius + rescaling(quotient.magnitude());
    });
  }
  AllowMergedConstants(call, results[0]);
  return FuseActivation(call.options.As<TfLiteDivParams>().activation, results[0]);
}

absl::Status FloorDiv(const Call& call, std::vector<Result>& results) {
  DELCHECK_RETURN_IF_ERROR(CheckDivisor(call));
  MapValues(call, results[0], [](double a, double b) { return std::floor(a / b); });
  if (call.arithmetic == nullptr) return absl::OkStatus();
  BoundErrors(call, results[0],
              [&](Inexact a, Inexact b, double) { return FloorSpread(Quotient(call, a, b)); });
  return absl::OkStatus();
}

// The remainder has the divisor's sign. Shaders compute it as a - floor(a / b) * b.
absl::Status FloorMod(const Call& call, std::vector<Result>& results) {
  DELCHECK_RETURN_IF_ERROR(CheckDivisor(call));
  MapValues(call, results[0], [](double a, double b) {
    const double remainder = std::fmod(a, b);
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
  });
  if (call.arithmetic == nullptr) return absl::OkStatus();
  const double roundoff = WorkingRoundoff(call);
  BoundErrors(call, results[0], [&](Inexact a, Inexact b, double) {
    const Inexact quotient = Quotient(call, a, b);
    const Inexact whole{std::floor(quotient.value), FloorSpread(quotient)};
    const double product = whole.magnitude() * b.magnitude();
    return a.radius + Spread(std::multiplies<>(), whole, b) + roundoff * product;
  });
  return absl::OkStatus();
}

// Shaders compute exp(b * log(a)), so the error of the logarithm is multiplied by b.
double RelativePowError(const Arithmetic& arithmetic, Inexact a, Inexact b) {
  const double logarithm = a.value == 0 ? 0 : std::log(std::abs(a.value));
  const double exponent = b.magnitude() * std::abs(logarithm);
  const double exponent_roundoffs = b.magnitude() * kLogAccuracy.Roundoffs(a.value, logarithm) +
                                    (1 + kExpAccuracy.argument) * exponent;
  return std::expm1(arithmetic.Roundoff() * (exponent_roundoffs + kExpAccuracy.relative));
}

absl::Status Pow(const Call& call, std::vector<Result>& results) {
  const std::vector<double>& exponents = call.input(1).values;
  const bool negative = absl::c_any_of(exponents, [](double e) { return e < 0; });
  DELCHECK_RETURN_IF_ERROR(
      Require(!OnIntegers(call) || !negative, "an integer is raised to a negative power"));
  const auto power = [](double a, double b) { return std::pow(a, b); };
  MapValues(call, results[0], power);
  if (call.arithmetic == nullptr) return absl::OkStatus();
  BoundErrors(call, results[0], [&](Inexact a, Inexact b, double y) {
    if (OnIntegers(call)) return 0.0;
    // A negative base has a power only if the exponent is whole.
    if (a.lowest() < 0 && b.radius > 0) return kInfinity;
    const double spread = Spread(power, a, b);
    return spread + (std::abs(y) + spread) * RelativePowError(*call.arithmetic, a, b) +
           kExpFlushes * WorkingGrid(call).smallest_normal;
  });
  return absl::OkStatus();
}

absl::Status Atan2(const Call& call, std::vector<Result>& results) {
  const auto angle = [](double rise, double run) { return std::atan2(rise, run); };
  MapValues(call, results[0], angle);
  if (call.arithmetic == nullptr) return absl::OkStatus();
  BoundErrors(call, results[0], [&](Inexact rise, Inexact run, double y) {
    // On the negative axis the angle jumps from pi to -pi, and at the origin it has no value.
    const bool on_the_cut = rise.MayBe(0) && run.lowest() <= 0;
    const double spread = on_the_cut ? 2 * kPi : Spread(angle, rise, run);
    const double size = std::abs(y) + spread;
    return spread + std::max(WorkingRoundoff(call) * kAtan2Accuracy.Roundoffs(0, size),
                             call.arithmetic->shader_math ? kShaderAtan2Error * size : 0);
  });
  return absl::OkStatus();
}

int DivVersion(const Call& call) { return BroadcastsAboveRank4(call) ? 2 : 1; }

int FloorDivVersion(const Call& call) {
  return VersionOfType(call.input(0).type,
                       {{kTfLiteFloat32, 2}, {kTfLiteInt8, 3}, {kTfLiteInt16, 3}});
}

}  // namespace

std::vector<Kernel> DivisionKernels() {
  const Kernel::ShapeRule unquantized = ElementwiseShape<kFloats | kIntegers>;
  return {
      Kernel(kTfLiteBuiltinDiv, ElementwiseShape<kFloats | kQuantized | kIntegers>, Div, DivVersion)
          .Inputs(2),
      Kernel(kTfLiteBuiltinFloorDiv, unquantized, FloorDiv, FloorDivVersion).Inputs(2),
      Kernel(kTfLiteBuiltinFloorMod, unquantized, FloorMod, QuantizedVersion<2>).Inputs(2),
      Kernel(kTfLiteBuiltinPow, unquantized, Pow).Inputs(2),
      Kernel(kTfLiteBuiltinAtan2, ElementwiseShape<kFloats>, Atan2).Inputs(2),
  };
}

}  // namespace delcheck::pointwise
