#include "interpreter_shim/kernels/linear/sum_of_products.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/linear/matrix.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

using Values = std::vector<double>;

// The error of a Winograd transform, in roundoffs of max|input| * sum|weights|. F(4x4, 3x3) shows
// up to 49 on a single channel, where it is worst; this leaves room for rarer draws.
constexpr double kWinogradRoundings = 128;

absl::Status CheckWeightType(TfLiteType input, const Operand& weights) {
  const char* const what = "the weights";
  switch (input) {
    case kTfLiteFloat32:
      return CheckType(weights, what, {kTfLiteFloat32, kTfLiteInt8, kTfLiteInt4});
    case kTfLiteInt8:
      return CheckType(weights, what, {kTfLiteInt8, kTfLiteInt4});
    case kTfLiteInt16:
      return CheckType(weights, what, {kTfLiteInt8, kTfLiteInt4, kTfLiteInt16});
    default:
      return CheckType(weights, what, {input});
  }
}

absl::Status CheckBias(const WeightedOperands& operands) {
  const Operand& bias = *operands.bias;
  DELCHECK_RETURN_IF_ERROR(IsFloat(operands.input.type)
                               ? CheckType(bias, "the bias", {operands.input.type})
                               : CheckType(bias, "the bias", {kTfLiteInt32, kTfLiteInt64}));
  if (ElementCount(bias.shape) == operands.channels()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the bias has shape ", ShapeText(bias.shape),
                                                 " for ", operands.channels(), " channels"));
}

absl::Status CheckQuantization(const WeightedOperands& operands, const TensorFormat& output) {
  const auto is_real = [](const Operand& x) { return IsFloat(x.type) || IsQuantized(x); };
  const auto per_channel = [](const TensorFormat& x) {
    return IsQuantized(x) && x.quantization.per_channel();
  };
  DELCHECK_RETURN_IF_ERROR(Require(is_real(operands.input) && is_real(operands.weights),
                                   "an integer input and integer weights need a scale"));
  DELCHECK_RETURN_IF_ERROR(Require(!per_channel(operands.input) && !per_channel(output),
                                   "the input and the output must have one scale each"));
  return Require(!per_channel(operands.weights) ||
                     operands.weights.quantization.dimension == operands.channel_dimension,
                 "the weights' scales must run along the output channels");
}

double ChannelScale(const TensorFormat& format, int channel) {
  const std::vector<float>& scales = format.quantization.scales;
  return scales[channel < static_cast<int>(scales.size()) ? channel : 0];
}

// One unit of a channel's integer accumulator, in real units.
double AccumulatorScale(const WeightedOperands& operands, int channel) {
  return ChannelScale(operands.input, 0) * ChannelScale(operands.weights, channel);
}

struct Bias {
  double value = 0;
  double radius = 0;
};

// Integer kernels add a bias's codes straight to the accumulator, whatever scale it declares, and
// float kernels dequantize it. The two differ at least by the rounding of that scale to float32.
Bias BiasOf(const WeightedOperands& operands, int channel) {
  if (operands.bias == nullptr) return {};
  const Operand& bias = *operands.bias;
  const double declared = bias.values[channel];
  if (IsFloat(bias.type)) return {declared, bias.radius(channel)};
  const double unit = AccumulatorScale(operands, channel);
  if (!IsQuantized(bias)) return {declared * unit, bias.radius(channel) * unit};
  const double added = declared / ChannelScale(bias, channel) * unit;
  return {added, bias.radius(channel) + std::abs(added - declared)};
}

Values Magnitudes(Values values) {
  for (double& value : values) value = std::abs(value);
  return values;
}

Values Squares(Values values) {
  for (double& value : values) value *= value;
  return values;
}

// `radii` may be empty.
Values Widened(Values magnitudes, const Values& radii) {
  for (size_t i = 0; i < radii.size(); ++i) magnitudes[i] += radii[i];
  return magnitudes;
}

bool AllZero(const Values& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return value == 0; });
}

bool HoldsExactIntegers(const Operand& operand) {
  const auto is_whole = [](double value) { return value == std::trunc(value); };
  return std::all_of(operand.values.begin(), operand.values.end(), is_whole) &&
         AllZero(operand.radii);
}

// The input's radii once each row has been quantized to 8 bits. Symmetric quantization has a step
// of max|x| / 127, and the step of the asymmetric kind is never larger. Both hold 0 exactly.
Values RadiiAfterQuantizing(const Operand& input, int64_t row_size) {
  // The scale, its inverse and the zero point's share of the sum are formed in float32: a few
  // roundings each, of up to 255 steps.
  constexpr double kScaleErrorSteps = 8 * 255 * kFloat32Roundoff;
  const Values reach = Widened(Magnitudes(input.values), input.radii);
  Values radii(reach.size());
  for (size_t row = 0; row < reach.size(); row += row_size) {
    const double step = *std::max_element(&reach[row], &reach[row] + row_size) / 127;
    for (size_t i = row; i < row + row_size; ++i) {
      radii[i] = input.radius(static_cast<int64_t>(i)) + std::min(step / 2, reach[i]) +
                 kScaleErrorSteps * step;
    }
  }
  return radii;
}

// For each channel, max|input| * sum|weights|. A transform mixes neighbours, so its error follows
// the largest input anywhere, not those in an output's own window.
Values TransformMagnitudes(const WeightedOperands& operands) {
  double largest_input = 0;
  for (const double reach : Widened(Magnitudes(operands.input.values), operands.input.radii)) {
    largest_input = std::max(largest_input, reach);
  }
  const Values weights = Widened(Magnitudes(operands.weights.values), operands.weights.radii);
  const AxisSplit split = SplitAtAxis(operands.weights.shape, operands.channel_dimension);
  Values magnitudes(split.size);
  for (size_t i = 0; i < weights.size(); ++i) {
    magnitudes[i / split.inner % split.size] += largest_input * weights[i];
  }
  return magnitudes;
}

// The share of its magnitude that no radius exceeds, if that is no more than dequantizing to
// float32 gives. Such radii are cheaper to carry as a factor than through a product of their own.
std::optional<double> SlightShare(const Values& radii, const Values& magnitudes) {
  constexpr double kShare = 2 * kFloat32Roundoff;
  if (AllZero(radii)) return 0;
  for (size_t i = 0; i < radii.size(); ++i) {
    if (!(radii[i] <= kShare * magnitudes[i])) return std::nullopt;
  }
  return kShare;
}

// What the operands' radii do to each sum. The lists are empty where they would hold zeros.
struct InheritedError {
  double relative = 0;  // Times the sum of the products' magnitudes, and added to `worst`.
  Values worst;
  Values variance;  // If the operands' errors are independent and as large as their radii.
};

class BoundedSums {
 public:
  BoundedSums(const WeightedOperands& operands, const Products& products,
              const Arithmetic& arithmetic, size_t count)
      : operands_(operands),
        products_(products),
        arithmetic_(arithmetic),
        count_(count),
        input_magnitudes_(Magnitudes(operands.input.values)),
        weight_magnitudes_(Magnitudes(operands.weights.values)) {}

  void Bound(const std::vector<Bias>& biases, const TensorFormat& output, Result& result) const {
    const bool quantized = IsQuantized(output);
    const bool transformed = arithmetic_.winograd && products_.transformable;
    const Values magnitudes =
        transformed ? TransformMagnitudes(operands_) : Sum(input_magnitudes_, weight_magnitudes_);
    const InheritedError inherited = Inherit(/*with_variance=*/!quantized);
    const FloatSum float_sum = DescribeFloatSum(transformed);
    const std::vector<RequantizationError> requantizations = Requantizations(output);

    result.errors.resize(count_);
    if (!quantized) result.noise.resize(count_);
    for (size_t row = 0; row < count_; row += biases.size()) {
      for (size_t channel = 0; channel < biases.size(); ++channel) {
        const size_t i = row + channel;
        const Bias& bias = biases[channel];
        const double products = magnitudes[transformed ? channel : i];
        const double shared = bias.radius + inherited.relative * products;
        const double carried = shared + (inherited.worst.empty() ? 0 : inherited.worst[i]);
        const double magnitude = products + std::abs(bias.value) + carried;
        double rounding = float_sum.Error(magnitude);
        if (quantized) {
          // A delegate computes a quantized operator either in integers or in float.
          const double reach = std::abs(result.values[i]) + carried;
          rounding = std::max(rounding, requantizations[channel](reach));
        } else {
          const double spread = inherited.variance.empty() ? 0 : std::sqrt(inherited.variance[i]);
          result.noise[i] = std::min(rounding, float_sum.noise * magnitude) + spread + shared;
        }
        // An infinite radius times a zero weight is NaN.
        result.errors[i] = std::isnan(carried) ? kInfinity : carried + rounding;
      }
    }
  }

 private:
  // The rounding of a float sum whose terms' magnitudes add up to a given amount.
  struct FloatSum {
    double relative = 0;
    double noise = 0;
    double underflow = 0;
    double exact_up_to = 0;
    double overflows_from = 0;

    double Error(double magnitude) const {
      if (magnitude <= exact_up_to) return 0;
      const double error = relative * magnitude + underflow;
      return magnitude + error < overflows_from ? error : kInfinity;
    }
  };

  FloatSum DescribeFloatSum(bool transformed) const {
    const bool half = arithmetic_.precision == Precision::kFp16;
    // A term is rounded as a product, then by at most one addition for each other term and the
    // bias.
    const double roundings = static_cast<double>(products_.terms) + 1;
    const double transform = transformed ? kWinogradRoundings * arithmetic_.Roundoff() : 0;
    const double smallest_normal = half ? 0x1p-14 : std::numeric_limits<float>::min();
    FloatSum sum;
    sum.relative = Gamma(arithmetic_, roundings) + transform;
    sum.noise = SumNoise(arithmetic_, roundings, 1) + transform;
    // Each product and each partial sum may be flushed to zero.
    sum.underflow = 2 * roundings * smallest_normal;
    sum.exact_up_to = !transformed && IsExact() ? ExactIntegerLimit(arithmetic_) : 0;
    sum.overflows_from = RangeOf(half ? kTfLiteFloat16 : kTfLiteFloat32).highest;
    return sum;
  }

  bool IsDynamicRange() const {
    return IsFloat(operands_.input.type) && IsQuantized(operands_.weights);
  }

  bool IsExact() const {
    return !products_.partial && !IsDynamicRange() && HoldsExactIntegers(operands_.input) &&
           HoldsExactIntegers(operands_.weights) &&
           (operands_.bias == nullptr || HoldsExactIntegers(*operands_.bias));
  }

  std::vector<RequantizationError> Requantizations(const TensorFormat& output) const {
    std::vector<RequantizationError> errors;
    if (!IsQuantized(output)) return errors;
    errors.reserve(operands_.channels());
    for (int channel = 0; channel < operands_.channels(); ++channel) {
      errors.emplace_back(arithmetic_, AccumulatorScale(operands_, channel), output);
    }
    return errors;
  }

  // |(x + dx)(w + dw) - xw| <= |dx| (|w| + |dw|) + (|x| + |dx|) |dw|.
  InheritedError Inherit(bool with_variance) const {
    Values quantized_radii;
    if (IsDynamicRange())
      quantized_radii = RadiiAfterQuantizing(operands_.input, products_.row_size);
    const Values& input_radii = IsDynamicRange() ? quantized_radii : operands_.input.radii;
    const Values& weight_radii = operands_.weights.radii;
    InheritedError error;
    const auto carry = [&](const Values& input, const Values& weights) {
      AddTo(error.worst, input, weights);
      if (with_variance) AddTo(error.variance, Squares(input), Squares(weights));
    };
    const std::optional<double> input_share = SlightShare(input_radii, input_magnitudes_);
    const std::optional<double> weight_share = SlightShare(weight_radii, weight_magnitudes_);
    if (!input_share) carry(input_radii, Widened(weight_magnitudes_, weight_radii));
    if (!weight_share) carry(Widened(input_magnitudes_, input_radii), weight_radii);
    error.relative = (1 + input_share.value_or(0)) * (1 + weight_share.value_or(0)) - 1;
    return error;
  }

  void AddTo(Values& sums, const Values& input, const Values& weights) const {
    sums.resize(count_);
    products_.add(input.data(), weights.data(), sums.data());
  }

  Values Sum(const Values& input, const Values& weights) const {
    Values sums;
    AddTo(sums, input, weights);
    return sums;
  }

  const WeightedOperands& operands_;
  const Products& products_;
  const Arithmetic& arithmetic_;
  size_t count_;
  Values input_magnitudes_;
  Values weight_magnitudes_;
};

Values TransposedMatrices(const Values& values, int64_t rows, int64_t columns) {
  Values transposed(values.size());
  for (size_t start = 0; start < values.size(); start += rows * columns) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        transposed[start + column * rows + row] = values[start + row * columns + column];
      }
    }
  }
  return transposed;
}

}  // namespace

absl::Status CheckWeightedOperands(const WeightedOperands& operands, const TensorFormat& output) {
  const TfLiteType type = operands.input.type;
  DELCHECK_RETURN_IF_ERROR(CheckType(operands.input, "the input",
                                     {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}));
  DELCHECK_RETURN_IF_ERROR(CheckWeightType(type, operands.weights));
  DELCHECK_RETURN_IF_ERROR(CheckType(output, "the output", {type}));
  DELCHECK_RETURN_IF_ERROR(CheckQuantization(operands, output));
  return operands.bias != nullptr ? CheckBias(operands) : absl::OkStatus();
}

Products RowProducts(const WeightedOperands& operands) {
  const int64_t depth = operands.weights.shape[1];
  const int64_t rows = depth == 0 ? 0 : ElementCount(operands.input.shape) / depth;
  const MatrixProduct product{rows, depth, operands.channels()};
  Products products;
  products.add = [product](const double* input, const double* weights, double* sums) {
    AddMatrixProduct(product, input, weights, sums);
  };
  products.terms = depth;
  products.row_size = depth;
  return products;
}

void SumProducts(const WeightedOperands& operands, const Products& products,
                 const Arithmetic* arithmetic, const TensorFormat& output, Result& result) {
  Values& values = result.values;
  if (values.empty()) return;
  std::vector<Bias> biases(operands.channels());
  for (int channel = 0; channel < operands.channels(); ++channel) {
    biases[channel] = BiasOf(operands, channel);
  }
  for (size_t row = 0; row < values.size(); row += biases.size()) {
    for (size_t channel = 0; channel < biases.size(); ++channel) {
      values[row + channel] = biases[channel].value;
    }
  }
  products.add(operands.input.values.data(), operands.weights.values.data(), values.data());
  if (arithmetic == nullptr) return;
  BoundedSums(operands, products, *arithmetic, values.size()).Bound(biases, output, result);
}

Operand Adjoint(const Operand& operand) {
  const int rank = operand.rank();
  const int rows = operand.shape[rank - 2];
  const int columns = operand.shape[rank - 1];
  Operand adjoint;
  static_cast<TensorFormat&>(adjoint) = operand;
  std::swap(adjoint.shape[rank - 2], adjoint.shape[rank - 1]);
  adjoint.values = TransposedMatrices(operand.values, rows, columns);
  adjoint.radii = TransposedMatrices(operand.radii, rows, columns);
  return adjoint;
}

}  // namespace delcheck
