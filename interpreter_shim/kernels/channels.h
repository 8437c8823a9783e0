// Walking a quantized tensor by the stretches of elements that share a scale and a zero point.
#pragma once

#include <algorithm>
#include <cstdint>

#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

struct ChannelRun {
  int64_t begin = 0;
  int64_t end = 0;
  double scale = 1;
  double zero_point = 0;
};

// Calls `visit(run)` for consecutive runs that cover `count` elements. A tensor that is not
// quantized is one run with scale 1.
template <typename Visit>
void ForEachChannelRun(const TensorFormat& format, int64_t count, Visit visit) {
  if (!IsQuantized(format)) return visit(ChannelRun{0, count});
  const Quantization& quantization = format.quantization;
  if (const int64_t block = quantization.block_size; block > 0) {
    const std::vector<double> scales =
        ToNumbers(kTfLiteFloat16, quantization.block_scales.data(), count / block);
    for (int64_t i = 0; i < count / block; ++i)
      visit(ChannelRun{i * block, (i + 1) * block, scales[i]});
    return;
  }
  int64_t length = count;
  if (quantization.per_channel()) {
    length = 1;
    for (size_t axis = quantization.dimension + 1; axis < format.shape.size(); ++axis) {
      length *= format.shape[axis];
    }
  }
  size_t channel = 0;
  for (int64_t begin = 0; begin < count; begin += length) {
    const int64_t zero_point =
        channel < quantization.zero_points.size() ? quantization.zero_points[channel] : 0;
    visit(ChannelRun{begin, std::min(begin + length, count), quantization.scales[channel],
                     static_cast<double>(zero_point)});
    if (++channel == quantization.scales.size()) channel = 0;
  }
}

}  // namespace delcheck
