// Operators that change how numbers are stored.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

// The real numbers stay the same: loading and storing do all the work.
absl::Status Convert(const Call& call, std::vector<Result>& results) {
  results[0].values = call.input(0).values;
  if (!OneOperationHasErrors(call)) return absl::OkStatus();
  const RescalingError rescaling(call, StepOf(call.input(0)));
  const bool dequantizes = IsFloat(call.outputs[0].type) && IsQuantized(call.input(0));
  const double counting = dequantizes ? CountingUpError(call.input(0)) : 0;
  // That is a factor and a shift, with which the next constant may be merged.
  const Range codes = RangeOf(call.input(0).type);
  if (dequantizes) results[0].shift = (codes.highest - codes.lowest) * StepOf(call.input(0));
  BoundErrors(call, results[0], [&](Inexact x, double) {
    // Above zero, the roundings of the range and of the scale that follows from it go on growing.
    const double counted = counting == 0 ? 0 : counting + 2 * kFloat32Roundoff * x.magnitude();
    return x.radius + counted + rescaling.OrCoarser(x.magnitude(), x.magnitude());
  });
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Shape>> DequantizeShape(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckType(
      input, "the input",
      {kTfLiteFloat16, kTfLiteInt2, kTfLiteInt4, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}));
  DELCHECK_RETURN_IF_ERROR(
      Require(IsFloat(input.type) || IsQuantized(input), "the input has no quantization"));
  return BroadcastOutput(call, kTfLiteFloat32);
}

absl::StatusOr<std::vector<Shape>> QuantizeShape(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(Require(call.outputs.size() == 1, "there must be one output"));
  DELCHECK_RETURN_IF_ERROR(CheckType(
      input, "the input", {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16, kTfLiteInt32}));
  DELCHECK_RETURN_IF_ERROR(
      CheckType(call.outputs[0], "the output",
                {kTfLiteInt4, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16, kTfLiteInt32}));
  DELCHECK_RETURN_IF_ERROR(
      Require(IsFloat(input.type) || (IsQuantized(input) && !input.quantization.per_channel()),
              "an integer input must have exactly one scale"));
  return SameShapeAsInput(call);
}

absl::Status Quantize(const Call& call, std::vector<Result>& results) {
  const Quantization& output = call.outputs[0].quantization;
  // While a graph is being built, only values are wanted, and the output has no scale yet.
  DELCHECK_RETURN_IF_ERROR(
      Require(call.arithmetic == nullptr || !output.empty(), "the output has no quantization"));
  DELCHECK_RETURN_IF_ERROR(Require(IsFloat(call.input(0).type) || !output.per_channel(),
                                   "only floats can be quantized per channel"));
  return Convert(call, results);
}

// CAST ignores quantization: it reads and writes codes.
class Codes {
 public:
  explicit Codes(const TensorFormat& format) : step_(StepOf(format)) {
    const std::vector<int64_t>& zero_points = format.quantization.zero_points;
    if (!zero_points.empty()) zero_point_ = static_cast<double>(zero_points[0]);
  }

  double FromReal(double x) const { return step_ == 0 ? x : std::round(x / step_) + zero_point_; }
  double ToReal(double code) const { return step_ == 0 ? code : (code - zero_point_) * step_; }

 private:
  double step_;
  double zero_point_ = 0;
};

// Keeps the low bits, as a conversion between integer types does.
double Wrap(double x, Range range) {
  if (x >= range.lowest && x <= range.highest) return x;
  const double period = range.highest - range.lowest + 1;
  return x - period * std::floor((x - range.lowest) / period);
}

absl::StatusOr<std::vector<Shape>> CastShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(Require(call.outputs.size() == 1, "there must be one output"));
  if (call.input(0).type == kTfLiteComplex64 && IsFloat(call.outputs[0].type))
    return SameShapeAsInput(call);
  if (call.input(0).type == kTfLiteComplex64)
    return absl::UnimplementedError("complex numbers are only cast to floats");
  DELCHECK_RETURN_IF_ERROR(CheckInputKinds(call, kFloats | kQuantized | kIntegers | kBools));
  if (!IsNumeric(call.outputs[0].type)) {
    return absl::UnimplementedError("no kernel casts to " + TypeName(call.outputs[0].type));
  }
  return SameShapeAsInput(call);
}

absl::Status Cast(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  if (input.type == kTfLiteComplex64) return FindKernel(kTfLiteBuiltinReal)->compute(call, results);
  const TensorFormat& output = call.outputs[0];
  const Codes from(input);
  const Codes to(output);
  const Range range = RangeOf(output.type);
  const auto cast = [&](double x) -> double {
    const double stored = from.FromReal(x);
    if (output.type == kTfLiteBool) return stored == 0 ? 0 : 1;
    if (IsFloat(output.type)) return stored;
    // A float that does not fit stays out of range, and so is not judged.
    return to.ToReal(IsFloat(input.type) ? std::trunc(stored) : Wrap(stored, range));
  };
  MapValues(call, results[0], cast);
  if (call.arithmetic == nullptr) return absl::OkStatus();
  const bool may_wrap = IsQuantized(input) && !IsFloat(output.type);
  BoundErrors(call, results[0], [&](Inexact x, double) {
    if (may_wrap && from.FromReal(x.lowest()) != from.FromReal(x.highest())) return kInfinity;
    return Spread(cast, x, {0});
  });
  return absl::OkStatus();
}

int DequantizeVersion(const Call& call) {
  const int int8_version = call.input(0).quantization.per_channel() ? 5 : 2;
  return VersionOfType(call.input(0).type, {{kTfLiteInt8, int8_version},
                                            {kTfLiteInt16, 3},
                                            {kTfLiteFloat16, 3},
                                            {kTfLiteInt4, 6},
                                            {kTfLiteInt2, 7}});
}

int QuantizeVersion(const Call& call) {
  const TensorFormat& output = call.outputs[0];
  if (output.type == kTfLiteInt4) return 4;
  if (output.quantization.per_channel()) return 3;
  return output.type == kTfLiteInt16 ? 2 : 1;
}

int CastVersion(const Call& call) {
  constexpr TypeVersion kVersions[] = {{kTfLiteUInt32, 2},  {kTfLiteInt8, 3},    {kTfLiteUInt16, 4},
                                       {kTfLiteFloat16, 5}, {kTfLiteFloat64, 5}, {kTfLiteInt4, 6},
                                       {kTfLiteBFloat16, 7}};
  int version = 1;
  for (const TypeVersion& entry : kVersions) {
    if (entry.type == call.input(0).type || entry.type == call.outputs[0].type) {
      version = std::max(version, entry.version);
    }
  }
  return version;
}

}  // namespace

std::vector<Kernel> ConversionKernels() {
  return {
      Kernel(kTfLiteBuiltinDequantize, DequantizeShape, Convert, DequantizeVersion),
      Kernel(kTfLiteBuiltinQuantize, QuantizeShape, Quantize, QuantizeVersion),
      Kernel(kTfLiteBuiltinCast, CastShape, Cast, CastVersion).TakesComplex(),
  };
}

}  // namespace delcheck::pointwise
