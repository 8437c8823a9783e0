#include "testing/kernel_tensors.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// Values that do not fit give a tensor without bytes, which the runner refuses.
KernelTensor Encode(const TensorFormat& format, const std::vector<double>& values) {
  KernelTensor tensor{format, {}};
  const int64_t count = ElementCount(format.shape);
  const size_t channels = format.quantization.scales.size();
  const bool scales_fit =
      channels <= 1 || static_cast<int>(channels) == format.shape[format.quantization.dimension];
  if (!scales_fit || (!values.empty() && static_cast<int64_t>(values.size()) != count)) {
    return tensor;
  }
  Result result = {values};
  result.values.resize(count);
  tensor.bytes = StoredBytes(result, format);
  return tensor;
}

Quantization Symmetric(std::vector<float> scales, int dimension) {
  std::vector<int64_t> zero_points(scales.size());
  return {std::move(scales), std::move(zero_points), dimension};
}

}  // namespace

KernelTensor CreateTensor(const Shape& shape, const std::vector<double>& values, TfLiteType type) {
  return Encode({type, shape, {}}, values);
}

KernelTensor CreateQuantizedTensor(const Shape& shape, const std::vector<double>& values,
                                   TfLiteType type, float scale, int zero_point) {
  return Encode({type, shape, {{scale}, {zero_point}}}, values);
}

KernelTensor CreateSymmetricPerChannelQuantizedTensor(const Shape& shape,
                                                      const std::vector<double>& values,
                                                      int dimension) {
  std::vector<float> scales(shape.at(dimension));
  const size_t stride = Strides(shape)[dimension];
  for (size_t i = 0; i < values.size() && ElementCount(shape) > 0; ++i) {
    float& scale = scales[i / stride % scales.size()];
    scale = std::max(scale, static_cast<float>(std::abs(values[i]) / RangeOf(kTfLiteInt8).highest));
  }
  // Any scale holds a channel of zeros. The smallest other one keeps its bias precise.
  float smallest = 1;
  for (const float scale : scales) smallest = scale > 0 ? std::min(smallest, scale) : smallest;
  std::replace(scales.begin(), scales.end(), 0.0F, smallest);
  return AsConstant(Encode({kTfLiteInt8, shape, Symmetric(scales, dimension)}, values));
}

KernelTensor CreateQuantizedBiasTensor(const std::vector<double>& values, const KernelTensor& input,
                                       const KernelTensor& filter) {
  std::vector<float> scales = filter.quantization.scales;
  for (float& scale : scales) scale *= input.quantization.scales.at(0);
  const Shape shape = {static_cast<int>(values.size())};
  return AsConstant(Encode({kTfLiteInt32, shape, Symmetric(scales, 0)}, values));
}

KernelTensor AsConstant(KernelTensor tensor) {
  tensor.is_constant = true;
  return tensor;
}

}  // namespace delcheck
