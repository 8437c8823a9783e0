#include "interpreter_shim/kernels/pointwise/elementwise.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

double Distance(double a, double b) {
  if (a == b) return 0;
  return std::isnan(a - b) ? kInfinity : std::abs(a - b);
}

bool IsPowerOfTwo(float scale) {
  int exponent = 0;
  return std::frexp(scale, &exponent) == 0.5F;
}

// The error of converting between a quantized tensor and floats. The zero point counts, because it
// may be folded into a rounded offset: code * scale - offset.
class ConversionError {
 public:
  ConversionError(const TensorFormat& format, double relative) {
    if (!IsQuantized(format)) return;
    const Quantization& quantization = format.quantization;
    double farthest_zero_point = 0;
    for (const int64_t zero_point : quantization.zero_points) {
      farthest_zero_point =
          std::max(farthest_zero_point, std::abs(static_cast<double>(zero_point)));
    }
    relative_ = relative;
    offset_ = farthest_zero_point * *absl::c_max_element(quantization.scales);
  }

  double operator()(double value) const {
    return relative_ == 0 ? 0 : relative_ * (std::abs(value) + offset_);
  }

 private:
  double relative_ = 0;
  double offset_ = 0;
};

// An input as a delegate that computes in float holds it.
class FloatInput {
 public:
  FloatInput(const Call& call, int input)
      : input_(call, input), error_(call.input(input), RelativeError(call, input)) {}

  Inexact operator[](int64_t i) const {
    Inexact x = input_[i];
    x.radius += error_(x.value);
    return x;
  }

 private:
  // ComputeBounded has rounded the product. That leaves the scale and the offset, which are exact
  // too if the scale is a power of two and the codes fit the mantissa.
  static double RelativeError(const Call& call, int input) {
    const Operand& operand = call.input(input);
    const std::vector<float>& scales = operand.quantization.scales;
    const bool exact = absl::c_all_of(scales, IsPowerOfTwo) &&
                       RangeOf(operand.type).highest < ExactIntegerLimit(*call.arithmetic);
    return exact ? 0 : Gamma(*call.arithmetic, 2);
  }

  BroadcastInput input_;
  ConversionError error_;
};

template <typename ErrorAt>
void FillErrors(const Call& call, Result& result, ErrorAt error_at) {
  // ComputeBounded allows for a float32 quantizer. One in fp16 rounds 1 / scale, the product, and
  // the sum with the zero point.
  const bool in_fp16 = call.arithmetic->precision == Precision::kFp16;
  const ConversionError quantizing(call.outputs[0], in_fp16 ? Gamma(*call.arithmetic, 3) : 0);
  result.errors.resize(result.values.size());
  for (size_t i = 0; i < result.values.size(); ++i) {
    const double own = error_at(static_cast<int64_t>(i));
    const double error = own + quantizing(std::abs(result.values[i]) + own);
    result.errors[i] = std::isnan(error) ? kInfinity : error;
  }
}

// In (x m + a) + y, the shift may be added to y first, or last, to be merged with what follows. So
// may the factor be pulled out, as in (x + (y + a) / m) m, which rounds y + a, 1 / m, their product
// and the sum.
void AllowShiftsInAnyOrder(const Call& call, Result& result) {
  const double shifts = call.input(0).shift.value_or(0) + call.input(1).shift.value_or(0);
  if (shifts == 0) return;
  result.shift = shifts;
  const FloatInput a(call, 0);
  const FloatInput b(call, 1);
  result.errors.resize(result.values.size());
  for (int64_t i = 0; i < static_cast<int64_t>(result.values.size()); ++i) {
    const double most = a[i].magnitude() + b[i].magnitude() + shifts;
    result.errors[i] += std::isnan(most) ? kInfinity : Gamma(*call.arithmetic, 4) * most;
  }
}

}  // namespace

int KindOf(const TensorFormat& format) {
  if (IsFloat(format.type)) return kFloats;
  if (format.type == kTfLiteBool) return kBools;
  if (!IsInteger(format.type)) return 0;
  if (!IsQuantized(format)) return kIntegers;
  const int bits = BitsPerElement(format.type);
  return (bits == 8 || bits == 16) && !format.quantization.per_channel() ? kQuantized : 0;
}

absl::Status CheckInputKinds(const Call& call, int kinds, int first) {
  for (int i = first; i < static_cast<int>(call.inputs.size()); ++i) {
    DELCHECK_RETURN_IF_ERROR(Require(call.inputs[i] != nullptr, "an input is left out"));
    const Operand& input = call.input(i);
    if ((KindOf(input) & kinds) == 0) {
      const char* quantization = input.quantization.per_channel() ? "per-channel " : "quantized ";
      return absl::UnimplementedError(absl::StrCat("no kernel takes ",
                                                   IsQuantized(input) ? quantization : "plain ",
                                                   TypeName(input.type), " inputs"));
    }
    if (input.type != call.input(first).type) {
      return absl::InvalidArgumentError(
          absl::StrCat("the inputs differ in type: ", TypeName(call.input(first).type), " and ",
                       TypeName(input.type)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Shape>> BroadcastOutput(const Call& call, TfLiteType type) {
  DELCHECK_RETURN_IF_ERROR(Require(call.outputs.size() == 1, "there must be one output"));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {type}));
  DELCHECK_RETURN_IF_ERROR(
      Require(!IsQuantized(call.outputs[0]) || KindOf(call.outputs[0]) == kQuantized,
              "the output must have one scale"));
  Shape shape;
  for (const Operand* input : call.inputs) {
    DELCHECK_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, input->shape));
  }
  return std::vector<Shape>{shape};
}

bool BroadcastsAboveRank4(const Call& call) {
  const Operand& a = call.input(0);
  const Operand& b = call.input(1);
  return a.shape != b.shape && std::max(a.rank(), b.rank()) > 4;
}

const FloatGrid& WorkingGrid(const Call& call) {
  return call.input(0).type == kTfLiteFloat16 ? kFloat16Grid : AccumulatorGrid(*call.arithmetic);
}

double WorkingRoundoff(const Call& call) {
  if (KindOf(call.input(0)) == kIntegers) return 0;
  return WorkingGrid(call).roundoff * (call.arithmetic->truncation ? 2 : 1);
}

double Spread(UnaryFunction f, Inexact x, std::initializer_list<double> turning_points) {
  if (x.radius == 0) return 0;
  const double y = f(x.value);
  double spread = std::max(Distance(f(x.lowest()), y), Distance(f(x.highest()), y));
  for (const double point : turning_points) {
    if (x.MayBe(point)) spread = std::max(spread, Distance(f(point), y));
  }
  return spread;
}

double Spread(BinaryFunction f, Inexact a, Inexact b) {
  if (a.radius == 0 && b.radius == 0) return 0;
  const double y = f(a.value, b.value);
  double spread = 0;
  for (const double first : {a.lowest(), a.MayBe(0) ? 0 : a.value, a.highest()}) {
    for (const double second : {b.lowest(), b.MayBe(0) ? 0 : b.value, b.highest()}) {
      spread = std::max(spread, Distance(f(first, second), y));
    }
  }
  return spread;
}

BroadcastInput::BroadcastInput(const Call& call, int input) : operand_(call.inputs[input]) {
  const Shape& from = operand_->shape;
  const Shape& to = call.outputs[0].shape;
  if (ElementCount(from) == ElementCount(to)) return;
  repeated_.values = Broadcast(operand_->values, from, to);
  if (!operand_->radii.empty()) repeated_.radii = Broadcast(operand_->radii, from, to);
  operand_ = &repeated_;
}

bool OneOperationHasErrors(const Call& call) {
  const auto exact = [](const Operand* input) {
    return IsFloat(input->type) && input->radii.empty();
  };
  return call.arithmetic != nullptr &&
         !(IsFloat(call.outputs[0].type) && absl::c_all_of(call.inputs, exact));
}

void BoundErrors(const Call& call, Result& result,
                 absl::FunctionRef<double(Inexact, double)> error) {
  const FloatInput x(call, 0);
  FillErrors(call, result, [&](int64_t i) { return error(x[i], result.values[i]); });
}

void BoundErrors(const Call& call, Result& result,
                 absl::FunctionRef<double(Inexact, Inexact, double)> error) {
  const FloatInput a(call, 0);
  const FloatInput b(call, 1);
  FillErrors(call, result, [&](int64_t i) { return error(a[i], b[i], result.values[i]); });
}

// (x + a) + b may err by a rounding of a + b, (x m) n by one of m n, and (x + a) m by one of a m
// and one of x m, which is at most the result plus a m. The last rounding may then fall otherwise
// too, and a divisor's reciprocal is rounded as well.
void AllowMergedConstants(const Call& call, Result& result) {
  const bool divides = call.op == kTfLiteBuiltinDiv;
  const bool scales = divides || call.op == kTfLiteBuiltinMul;
  const bool is_first = !call.input(1).is_constant && !divides;
  const Operand& constant = call.input(is_first ? 0 : 1);
  const Operand& other = call.input(is_first ? 1 : 0);
  if (call.arithmetic == nullptr || !IsFloat(other.type)) return;
  if (!scales && (!constant.is_constant || constant.shift)) AllowShiftsInAnyOrder(call, result);
  if (!constant.is_constant) return;
  double most = 0;
  for (const double value : constant.values)
    most = std::max(most, std::abs(divides ? 1 / value : value));
  const double before = other.shift.value_or(0);
  result.shift = !scales ? before + most : before == 0 ? 0 : before * most;
  result.bias_error = other.bias_error;
  const bool merges = other.shift && (scales || before != 0);
  const double folding = scales || other.bias_error == 0 ? 0 : other.bias_error * most;
  if (!merges && folding == 0) return;
  result.errors.resize(result.values.size());
  for (size_t i = 0; i < result.values.size(); ++i) {
    const double rounded = !merges ? 0
                           : scales
                               ? (divides ? 3 : 2) * (std::abs(result.values[i]) + *result.shift)
                               : *result.shift;
    const double error = call.arithmetic->Roundoff() * rounded + folding;
    result.errors[i] += std::isnan(error) ? kInfinity : error;
  }
}

RescalingError::RescalingError(const Call& call, double unit) {
  const TensorFormat& input = call.input(0);
  const TensorFormat& output = call.outputs[0];
  if (!IsQuantized(input) || !IsQuantized(output)) return;
  const RequantizationError error(*call.arithmetic, unit, output);
  absolute_ = error(0);
  relative_ = error(1) - absolute_;
  if (input.type == output.type && BitsPerElement(input.type) == 8) {
    coarse_per_input_ = 0x1p-9 * StepOf(output) / StepOf(input);
  }
}

}  // namespace delcheck::pointwise
