// RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. Real kernels round the position that they sample,
// so each output gets the values at both ends of that position's error.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck::reduction {
namespace {

// Both operators' options have this layout.
TfLiteResizeBilinearParams ParamsOf(const Call& call) {
  return call.options.As<TfLiteResizeBilinearParams>();
}

absl::StatusOr<std::vector<Shape>> ResizeShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(
      CheckDataType(call, {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}));
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckRank(input, "the input", 4, 4));
  DELCHECK_RETURN_IF_ERROR(Require(input.shape[1] > 0 && input.shape[2] > 0, "the image is empty"));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(1), "the size", {kTfLiteInt32}));
  const std::vector<int> size = ToInts(call.input(1));
  DELCHECK_RETURN_IF_ERROR(Require(size.size() == 2 && size[0] > 0 && size[1] > 0,
                                   "the size must be a positive height and width"));
  const bool both = ParamsOf(call).align_corners && ParamsOf(call).half_pixel_centers;
  DELCHECK_RETURN_IF_ERROR(Require(!both || call.op != kTfLiteBuiltinResizeBilinear,
                                   "align_corners and half_pixel_centers exclude each other"));
  return std::vector<Shape>{{input.shape[0], size[0], size[1], input.shape[3]}};
}

// How the outputs along one axis map to positions in the input.
class AxisMap {
 public:
  AxisMap(const Call& call, int axis)
      : inputs_(call.input(0).shape[axis]),
        outputs_(call.outputs[0].shape[axis]),
        offset_(ParamsOf(call).half_pixel_centers ? 0.5 : 0) {
    const int ends = ParamsOf(call).align_corners && outputs_ > 1 ? 1 : 0;
    numerator_ = inputs_ - ends;
    denominator_ = outputs_ - ends;
  }

  int outputs() const { return outputs_; }
  double last() const { return inputs_ - 1; }
  double offset() const { return offset_; }
  double scale() const { return numerator_ / denominator_; }

  // Dividing last keeps a whole position whole.
  double Scaled(int output) const { return (output + offset_) * numerator_ / denominator_; }

  // Whether the scale, and half of it, have at most 10 fractional bits, which every kernel holds.
  bool IsDyadic() const { return std::fmod(numerator_ * 512, denominator_) == 0; }

  // In float32 the scale, the product and a shift by half a pixel are rounded. With `by_inverse`, a
  // kernel may divide by outputs over inputs instead.
  double FloatError(int output, bool by_inverse = false) const {
    const bool inverts = numerator_ == 0 || std::fmod(denominator_ * 512, numerator_) == 0;
    const bool exact = IsDyadic() && inputs_ <= (1 << 14) && (inverts || !by_inverse);
    return exact ? 0 : 3 * kFloat32Roundoff * (Scaled(output) + 1);
  }

 private:
  int inputs_;
  int outputs_;
  double offset_;
  double numerator_ = 1;
  double denominator_ = 1;
};

// Two neighbouring pixels of a row or a column, and the weight of the second.
struct Tap {
  int64_t first = 0;
  int64_t second = 0;
  double weight = 0;
};

// Where one output samples, and where it would at either end of its position's error.
struct Sampling {
  Tap exact;
  Tap lowest;
  Tap highest;
  bool certain = true;

  bool in_quarters() const { return certain && 4 * exact.weight == std::floor(4 * exact.weight); }
};

Tap TapAt(const AxisMap& map, double position) {
  position = std::clamp(position, 0.0, map.last());
  const double first = std::floor(position);
  return {static_cast<int64_t>(first), static_cast<int64_t>(std::ceil(position)), position - first};
}

// XNNPACK rounds quantized weights to 11 bits. LiteRT's signed kernels round the scale to 10
// fractional bits, and halve it with one more rounding, so their positions drift as the index
// grows. That passes up to 1/32 of a pixel; beyond it the image is visibly displaced.
double FixedPointError(const AxisMap& map, int output, TfLiteType type) {
  if (map.IsDyadic()) return 0;
  if (type == kTfLiteUInt8) return 0x1p-12;
  const double drift = std::abs(std::remainder(map.scale(), 0x1p-10)) * (output + map.offset());
  return std::min(drift, 1.0 / 32) + 0x1p-11;
}

Sampling BilinearSampling(const Call& call, const AxisMap& map, int output) {
  const double position = map.Scaled(output) - map.offset();
  double error = map.FloatError(output, /*by_inverse=*/true);
  if (IsQuantized(call.input(0))) error += FixedPointError(map, output, call.input(0).type);
  return {TapAt(map, position), TapAt(map, position - error), TapAt(map, position + error),
          error == 0};
}

Sampling NearestSampling(const Call& call, const AxisMap& map, int output) {
  const double position = map.Scaled(output) + (ParamsOf(call).align_corners ? 0.5 : 0);
  const double error = map.FloatError(output);
  // LiteRT's optimized 8-bit kernel rounds the scale up to 16 fractional bits.
  const double drift = IsQuantized(call.input(0)) && !map.IsDyadic() ? output * 0x1p-16 : 0;
  Sampling sampling = {TapAt(map, std::floor(position)), TapAt(map, std::floor(position - error)),
                       TapAt(map, std::floor(position + error + drift))};
  sampling.certain = sampling.lowest.first == sampling.highest.first;
  return sampling;
}

struct Sample {
  double value = 0;
  double radius = 0;
  double magnitude = 0;  // Of the largest pixel that takes part.
};

// The four pixels around a position in one image, and their weights.
class Blend {
 public:
  // `radii` has an entry for each element of the input.
  Blend(const Operand& input, const double* radii, int batch, const Tap& row, const Tap& column)
      : values_(input.values.data()), radii_(radii) {
    for (int i = 0; i < 4; ++i) {
      const int64_t y = int64_t{batch} * input.shape[1] + (i / 2 == 0 ? row.first : row.second);
      starts_[i] =
          (y * input.shape[2] + (i % 2 == 0 ? column.first : column.second)) * input.shape[3];
      weights_[i] = (i / 2 == 0 ? 1 - row.weight : row.weight) *
                    (i % 2 == 0 ? 1 - column.weight : column.weight);
    }
  }

  Sample At(int64_t channel) const {
    Sample sample;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      // An infinity that has no weight takes no part.
      const double value = ZeroUnless(weights_[i] != 0, values_[starts_[i] + channel]);
      const double radius = ZeroUnless(weights_[i] != 0, radii_[starts_[i] + channel]);
      sample.value += weights_[i] * value;
      sample.radius += weights_[i] * radius;
      sample.magnitude = std::max(sample.magnitude, std::abs(value) + radius);
    }
    return sample;
  }

 private:
  const double* values_;
  const double* radii_;
  int64_t starts_[4];
  double weights_[4];
};

// The error of the arithmetic on the pixels, by their magnitude.
struct Rounding {
  double relative = 0;
  double exact_up_to = kInfinity;  // With weights in quarters.
  double overflows_above = kInfinity;

  double Error(double magnitude, bool in_quarters) const {
    const bool exact = Or(relative == 0, And(in_quarters, magnitude <= exact_up_to));
    return Choose(magnitude > overflows_above, kInfinity, ZeroUnless(!exact, relative * magnitude));
  }
};

using SamplingRule = Sampling (*)(const Call&, const AxisMap&, int output);

std::vector<Sampling> SamplingsAlong(const Call& call, int axis, SamplingRule rule) {
  const AxisMap map(call, axis);
  std::vector<Sampling> samplings(map.outputs());
  for (int output = 0; output < map.outputs(); ++output)
    samplings[output] = rule(call, map, output);
  return samplings;
}

void Resize(const Call& call, SamplingRule rule, const Rounding& rounding, Result& result) {
  if (result.values.empty()) return;
  const Operand& input = call.input(0);
  const int channels = input.shape[3];
  const std::vector<Sampling> rows = SamplingsAlong(call, 1, rule);
  const std::vector<Sampling> columns = SamplingsAlong(call, 2, rule);
  const std::vector<double> zeros(input.radii.empty() ? input.values.size() : 0);
  const double* const radii = (input.radii.empty() ? zeros : input.radii).data();
  if (call.arithmetic != nullptr) result.errors.resize(result.values.size());
  std::vector<double> magnitudes(channels);
  int64_t start = 0;
  const auto add_pixel = [&](int batch, const Sampling& row, const Sampling& column) {
    const Blend centre(input, radii, batch, row.exact, column.exact);
    double* const values = &result.values[start];
    if (call.arithmetic == nullptr)
      return ForEachIndex(0, channels, [=](int64_t i) { values[i] = centre.At(i).value; });
    double* const errors = &result.errors[start];
    double* const largest = magnitudes.data();
    ForEachIndex(0, channels, [=](int64_t i) {
      const Sample sample = centre.At(i);
      values[i] = sample.value;
      errors[i] = sample.radius;
      largest[i] = sample.magnitude;
    });
    // The radius covers the corners of the box of possible positions.
    for (int k = 0; k < 4 && !(row.certain && column.certain); ++k) {
      const Blend corner(input, radii, batch, k / 2 == 0 ? row.lowest : row.highest,
                         k % 2 == 0 ? column.lowest : column.highest);
      ForEachIndex(0, channels, [=](int64_t i) {
        const Sample sample = corner.At(i);
        const double reach = std::abs(sample.value - values[i]) + sample.radius;
        errors[i] = Choose(reach < kInfinity, std::max(errors[i], reach), kInfinity);
        largest[i] = std::max(largest[i], sample.magnitude);
      });
    }
    ForEachIndex(0, channels,
                 [=, in_quarters = row.in_quarters() && column.in_quarters()](int64_t i) {
                   errors[i] += rounding.Error(largest[i], in_quarters);
                 });
  };
  for (int batch = 0; batch < input.shape[0]; ++batch) {
    for (const Sampling& row : rows) {
      for (const Sampling& column : columns) {
        add_pixel(batch, row, column);
        start += channels;
      }
    }
  }
}

absl::Status ResizeBilinear(const Call& call, std::vector<Result>& results) {
  const Arithmetic arithmetic = call.arithmetic == nullptr ? Arithmetic() : *call.arithmetic;
  // Each of two interpolations in a row rounds its weight, a difference of up to twice the largest
  // pixel, their product, and a sum: 2 + 2 + 2 + 1 roundoffs of that pixel.
  const double gamma = Gamma(arithmetic, 14);
  // Weights may be stored as tensors are.
  const double weight_error =
      arithmetic.precision == Precision::kFp16 ? 0 : 4 * NarrowingRoundoff(arithmetic);
  // Whole pixels with weights in quarters give sixteenths, and differences need one more bit.
  const double exact_up_to = IsWhole(call.input(0)) ? ExactIntegerLimit(arithmetic) / 32 : -1;
  Resize(call, BilinearSampling,
         {gamma + weight_error, exact_up_to, AccumulatorGrid(arithmetic).largest / 2}, results[0]);
  return absl::OkStatus();
}

absl::Status ResizeNearestNeighbor(const Call& call, std::vector<Result>& results) {
  Resize(call, NearestSampling, {}, results[0]);
  return absl::OkStatus();
}

int ResizeVersion(const Call& call) {
  if (call.input(0).type == kTfLiteInt16) return 4;
  const bool nearest = call.op == kTfLiteBuiltinResizeNearestNeighbor;
  const TfLiteResizeBilinearParams params = ParamsOf(call);
  return params.half_pixel_centers || (nearest && params.align_corners) ? 3 : Int8IsVersion2(call);
}

}  // namespace

std::vector<Kernel> ResizeKernels() {
  return {
      Kernel(kTfLiteBuiltinResizeBilinear, ResizeShape, ResizeBilinear, ResizeVersion)
          .Inputs(2)
          .ShapeInputs({1}),
      Kernel(kTfLiteBuiltinResizeNearestNeighbor, ResizeShape, ResizeNearestNeighbor, ResizeVersion)
          .Inputs(2)
          .ShapeInputs({1})
          .MovesData(),
  };
}

}  // namespace delcheck::reduction
