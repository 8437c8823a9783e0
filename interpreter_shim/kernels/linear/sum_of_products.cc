#include "interpreter_shim/kernels/linear/sum_of_products.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/linear/matrix.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/vectorize.h"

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
      return CheckType(weights, what,
                       {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt4, kTfLiteInt2});
    case kTfLiteInt8:
      return CheckType(weights, what, {kTfLiteInt8, kTfLiteInt4, kTfLiteInt2});
    case kTfLiteInt16:
      return CheckType(weights, what, {kTfLiteInt8, kTfLiteInt4, kTfLiteInt2, kTfLiteInt16});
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

template <typename Function>
Values Map(const Values& values, Function f) {
  return Tabulate(values.size(), [f, x = values.data()](int64_t i) { return f(x[i]); });
}

Values Magnitudes(const Values& values) {
  return Map(values, [](double x) { return std::abs(x); });
}

bool HasNegatives(const Operand& operand) {
  return AnyNumber(operand.values, [](double x) { return x < 0; });
}

// Empty if the input is its own. A constant c that was just added to x may be folded into the bias,
// and the terms are then those of x and of c, each at most |x + c| + |c|.
Values InputMagnitudes(const WeightedOperands& operands) {
  const Operand& input = operands.input;
  const double shift = operands.weights.is_constant ? input.shift.value_or(0) : 0;
  if (shift == 0 && !HasNegatives(input)) return {};
  return Map(input.values, [shift](double x) { return std::abs(x) + 2 * shift; });
}

Values Squares(const Values& values) {
  return Map(values, [](double x) { return x * x; });
}

// `radii` may be empty.
Values Widened(Values magnitudes, const Values& radii) {
  for (size_t i = 0; i < radii.size(); ++i) magnitudes[i] += radii[i];
  return magnitudes;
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
std::optional<double> SlightShare(const Operand& operand, const Values& radii,
                                  const Values& magnitudes) {
  constexpr double kShare = 2 * kFloat32Roundoff;
  const auto is_rounded = [](double x) { return !IsFloat32(x); };
  if (AllZero(radii))
    return IsQuantized(operand) && AnyNumber(operand.values, is_rounded) ? kShare : 0;
  const auto exceeds = [r = radii.data(), m = magnitudes.data()](int64_t i) {
    return !(r[i] <= kShare * m[i]);
  };
  if (AnyIndex(radii.size(), exceeds)) return std::nullopt;
  return kShare;
}

// What the operands' radii do to each sum. The lists are empty where they would hold zeros.
struct InheritedError {
  double relative = 0;  // Times the sum of the products' magnitudes, and added to `worst`.
  Values worst;
  Values deviation;  // If the operands' errors are independent and as large as their radii.
};

// The rounding of a float sum whose terms' magnitudes add up to a given amount.
struct FloatSum {
  double relative = 0;
  double noise = 0;
  double underflow = 0;
  double exact_up_to = 0;
  double overflows_from = 0;

  double Error(double magnitude) const {
    const double error = relative * magnitude + underflow;
    return Choose(magnitude <= exact_up_to, 0,
                  Choose(magnitude + error < overflows_from, error, kInfinity));
  }
};

// The parts of one output's error.
struct SumError {
  double shared = 0;     // Inherited, and alike in many outputs.
  double carried = 0;    // All that is inherited.
  double magnitude = 0;  // Of the terms, as the delegate may hold them.

  // `products` is the sum of the exact products' magnitudes; the last two are from InheritedError.
  SumError(double products, Bias bias, double relative, double worst)
      : shared(bias.radius + relative * products),
        carried(shared + worst),
        magnitude(products + std::abs(bias.value) + carried) {}

  // An infinite radius times a zero weight is NaN.
  double Total(double rounding) const { return std::min(kInfinity, carried + rounding); }
};

class BoundedSums {
 public:
  BoundedSums(const WeightedOperands& operands, const Products& products,
              const Arithmetic& arithmetic, size_t count)
      : operands_(operands),
        products_(products),
        arithmetic_(arithmetic),
        count_(count),
        input_copy_(InputMagnitudes(operands)),
        input_magnitudes_(input_copy_.empty() ? operands.input.values : input_copy_),
        weight_magnitudes_(Magnitudes(operands.weights.values)),
        zeros_(operands.channels()) {}

  void BoundFloats(const std::vector<Bias>& biases, Result& result) const {
    result.errors = SummedMagnitudes();
    result.noise.resize(count_);
    const InheritedError inherited = Inherit(/*with_deviation=*/true);
    const FloatSum sum = DescribeFloatSum();
    result.bias_error = sum.relative;
    for (size_t row = 0; row < count_; row += biases.size()) {
      ForEachIndex(
          0, biases.size(),
          [sum, bias = biases.data(), relative = inherited.relative,
           worst = RowOf(inherited.worst, row), deviation = RowOf(inherited.deviation, row),
           errors = &result.errors[row], noise = &result.noise[row]](int64_t i) {
            const SumError error(errors[i], bias[i], relative, worst[i]);
            const double rounding = sum.Error(error.magnitude);
            noise[i] =
                std::min(rounding, sum.noise * error.magnitude) + deviation[i] + error.shared;
            errors[i] = error.Total(rounding);
          });
    }
  }

  // A delegate computes a quantized operator either in integers or in float.
  void BoundQuantized(const std::vector<Bias>& biases, const TensorFormat& output,
                      Result& result) const {
    result.errors = SummedMagnitudes();
    const InheritedError inherited = Inherit(/*with_deviation=*/false);
    const FloatSum sum = DescribeFloatSum();
    const std::vector<RequantizationError> requantizations = Requantizations(output);
    for (size_t row = 0; row < count_; row += biases.size()) {
      ForEachIndex(0, biases.size(),
                   [sum, bias = biases.data(), requantization = requantizations.data(),
                    relative = inherited.relative, worst = RowOf(inherited.worst, row),
                    values = &result.values[row], errors = &result.errors[row]](int64_t i) {
                     const SumError error(errors[i], bias[i], relative, worst[i]);
                     const double in_integers =
                         requantization[i](std::abs(values[i]) + error.carried);
                     errors[i] = error.Total(std::max(sum.Error(error.magnitude), in_integers));
                   });
    }
  }

 private:
  bool IsTransformed() const { return arithmetic_.winograd && products_.transformable; }

  const double* RowOf(const Values& values, size_t row) const {
    return values.empty() ? zeros_.data() : &values[row];
  }

  // For each output, what its rounding errors are in proportion to.
  Values SummedMagnitudes() const {
    if (IsTransformed()) {
      const int channels = operands_.channels();
      return Broadcast(TransformMagnitudes(operands_), {channels},
                       {static_cast<int>(count_ / channels), channels});
    }
    Values sums;
    AddTo(sums, input_magnitudes_, weight_magnitudes_);
    return sums;
  }

  FloatSum DescribeFloatSum() const {
    const bool transformed = IsTransformed();
    const FloatGrid& grid = AccumulatorGrid(arithmetic_);
    // A term is rounded as a product, then by at most one addition for each other term and the
    // bias.
    const double roundings = static_cast<double>(products_.terms) + 1;
    // The factors of a transformed sum are the transform's results.
    const double roundoff =
        arithmetic_.precision == Precision::kTf32 ? kTf32Grid.roundoff : arithmetic_.Roundoff();
    const double transform = transformed ? kWinogradRoundings * roundoff : 0;
    FloatSum sum;
    sum.relative = Gamma(arithmetic_, roundings) + transform;
    sum.noise = SumNoise(arithmetic_, roundings, 1) + transform;
    // Each product and each partial sum may be flushed to zero.
    sum.underflow = 2 * roundings * grid.smallest_normal;
    sum.exact_up_to = !transformed && is_exact_ ? ExactIntegerLimit(arithmetic_) : 0;
    sum.overflows_from = grid.largest;
    return sum;
  }

  bool IsDynamicRange() const {
    return IsFloat(operands_.input.type) && IsQuantized(operands_.weights);
  }

  bool IsExact() const {
    return !products_.partial && !IsDynamicRange() && IsWhole(operands_.input) &&
           IsWhole(operands_.weights) && (operands_.bias == nullptr || IsWhole(*operands_.bias));
  }

  std::vector<RequantizationError> Requantizations(const TensorFormat& output) const {
    std::vector<RequantizationError> errors;
    errors.reserve(operands_.channels());
    for (int channel = 0; channel < operands_.channels(); ++channel) {
      errors.emplace_back(arithmetic_, AccumulatorScale(operands_, channel), output);
    }
    return errors;
  }

  // |(x + dx)(w + dw) - xw| <= |dx| (|w| + |dw|) + (|x| + |dx|) |dw|.
  InheritedError Inherit(bool with_deviation) const {
    Values quantized_radii;
    if (IsDynamicRange()) {
      quantized_radii = RadiiAfterQuantizing(operands_.input, products_.row_size);
    }
    const Values& input_radii = IsDynamicRange() ? quantized_radii : operands_.input.radii;
    const Values& weight_radii = operands_.weights.radii;
    InheritedError error;
    Values variance;
    const auto carry = [&](const Values& input, const Values& weights) {
      AddTo(error.worst, input, weights);
      if (with_deviation) AddTo(variance, Squares(input), Squares(weights));
    };
    const std::optional<double> input_share =
        SlightShare(operands_.input, input_radii, input_magnitudes_);
    const std::optional<double> weight_share =
        SlightShare(operands_.weights, weight_radii, weight_magnitudes_);
    // Slight radii are a factor on the result, which saves two passes over the weights.
    if (!input_share && weight_share) {
      carry(Map(input_radii, [factor = 1 + *weight_share](double r) { return factor * r; }),
            weight_magnitudes_);
    } else if (!input_share) {
      carry(input_radii, Widened(weight_magnitudes_, weight_radii));
    }
    if (!weight_share) carry(Widened(input_magnitudes_, input_radii), weight_radii);
    error.deviation = Map(variance, [](double x) { return std::sqrt(x); });
    error.relative = (1 + input_share.value_or(0)) * (1 + weight_share.value_or(0)) - 1;
    return error;
  }

  void AddTo(Values& sums, const Values& input, const Values& weights) const {
    sums.resize(count_);
    // A sum of whole numbers may be just at the limit up to which it is exact.
    products_.add(input.data(), weights.data(), sums.data(),
                  is_exact_ ? Summing::kInDoubles : Summing::kFromAbove);
  }

  const WeightedOperands& operands_;
  const Products& products_;
  const Arithmetic& arithmetic_;
  size_t count_;
  bool is_exact_ = IsExact();
  Values input_copy_;  // Empty if the input is its own magnitudes, as after a RELU.
  const Values& input_magnitudes_;
  Values weight_magnitudes_;
  Values zeros_;  // One for each channel.
};

// As a tf32 multiplier takes it in.
Operand AsTf32Factor(Operand operand, bool truncation) {
  operand.radii.resize(operand.values.size());
  for (size_t i = 0; i < operand.values.size(); ++i) {
    double& radius = operand.radii[i];
    const double top = std::abs(operand.values[i]) + radius;
    if (!(top < kInfinity) || (radius == 0 && kTf32Grid.Holds(operand.values[i]))) continue;
    radius += kTf32Grid.Spacing(top) * (truncation ? 1 : 0.5);
  }
  if (AllZero(operand.radii)) operand.radii.clear();
  return operand;
}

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
  products.add = [product](const double* input, const double* weights, double* sums,
                           Summing summing) {
    AddMatrixProduct(product, input, weights, sums, summing);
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
    ForEachIndex(0, biases.size(), [bias = biases.data(), sums = &values[row]](int64_t i) {
      sums[i] = bias[i].value;
    });
  }
  products.add(operands.input.values.data(), operands.weights.values.data(), values.data(),
               Summing::kInDoubles);
  if (arithmetic == nullptr) return;
  const auto bound = [&](const Operand& input, const Operand& weights) {
    const WeightedOperands factors = {input, weights, operands.bias, operands.channel_dimension};
    const BoundedSums sums(factors, products, *arithmetic, values.size());
    IsQuantized(output) ? sums.BoundQuantized(biases, output, result)
                        : sums.BoundFloats(biases, result);
  };
  if (arithmetic->precision != Precision::kTf32) return bound(operands.input, operands.weights);
  bound(AsTf32Factor(operands.input, arithmetic->truncation),
        AsTf32Factor(operands.weights, arithmetic->truncation));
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
