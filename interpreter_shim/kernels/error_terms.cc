#include "interpreter_shim/kernels/error_terms.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "base/invalid_input.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {

RequantizationError::RequantizationError(const Arithmetic& arithmetic, double accumulator_scale,
                                         const TensorFormat& output) {
  if (!IsQuantized(output)) return;
  const double step = output.quantization.scales[0];

  // In float32, forming the multiplier takes two roundings, converting the accumulator one and
  // the product one; the fifth is for a multiplier that was formed through a reciprocal.
  relative_ = 0x1p-31 + 5 * kFloat32Roundoff;
  if (arithmetic.short_multiplier || output.type == kTfLiteInt16) relative_ += 0x1p-15;

  // A multiplier m * 2^-s, with m in [0.5, 1) and s >= 1, may round after the product with m and
  // again after the shift. The first rounding is worth 2^-(s+1) steps. A multiplier within
  // float32's error of a power of two may land on either side of it.
  constexpr double kFormingError = 4 * kFloat32Roundoff;
  const double multiplier = std::abs(accumulator_scale) / step;
  if (multiplier > 0 && multiplier * (1 - kFormingError) < 0.5) {
    absolute_ = step * std::min(0.25, std::exp2(std::ilogb(multiplier * (1 + kFormingError))));
  }
}

double CountingUpError(const TensorFormat& format) {
  if (!IsQuantized(format)) return 0;
  const Quantization& quantization = format.quantization;
  const double zero_point =
      quantization.zero_points.empty()
          ? 0
          : static_cast<double>(*absl::c_max_element(quantization.zero_points));
  double scale = quantization.block_size > 0 ? 0 : *absl::c_max_element(quantization.scales);
  const Buffer& blocks = quantization.block_scales;
  for (const double each :
       ToNumbers(kTfLiteFloat16, blocks.data(), static_cast<int64_t>(blocks.size() / 2)))
    scale = std::max(scale, std::abs(each));
  const double lowest = (zero_point - RangeOf(format.type).lowest) * scale;
  // That value, the range, the scale that follows from it and the product are each rounded.
  return 4 * kFloat32Roundoff * lowest;
}

absl::Status FuseActivation(TfLiteFusedActivation activation, Result& result) {
  switch (activation) {
    case kTfLiteActNone:
      return absl::OkStatus();
    case kTfLiteActRelu:
      result.lowest = 0;
      return absl::OkStatus();
    case kTfLiteActReluN1To1:
      result.lowest = -1;
      result.highest = 1;
      return absl::OkStatus();
    case kTfLiteActRelu6:
      result.lowest = 0;
      result.highest = 6;
      return absl::OkStatus();
    default:
      return InvalidInput("fused activation ", static_cast<int>(activation), " is not a clamp");
  }
}

}  // namespace delcheck
