// Hand-made tensors for KernelRunner, from real numbers.
#pragma once

#include <cstdint>
#include <vector>

#include "interpreter_shim/model/model.h"

namespace delcheck {

struct KernelTensor : TensorFormat {
  Bytes bytes;
  bool is_constant = false;  // A constant's data can be read from `prepare` on.
};

// In each of these, `values` fills the shape, or is empty for zeros. Anything else makes the
// runner's InitAndPrepare fail.

KernelTensor CreateTensor(const Shape& shape, const std::vector<double>& values = {},
                          TfLiteType type = kTfLiteFloat32);

KernelTensor CreateQuantizedTensor(const Shape& shape, const std::vector<double>& values,
                                   TfLiteType type, float scale, int zero_point);

// An int8 constant. Each channel's largest magnitude gets the code 127.
KernelTensor CreateSymmetricPerChannelQuantizedTensor(const Shape& shape,
                                                      const std::vector<double>& values,
                                                      int dimension = 0);

// An int32 constant whose scale is the input's times the filter's, per channel if that one is.
KernelTensor CreateQuantizedBiasTensor(const std::vector<double>& values, const KernelTensor& input,
                                       const KernelTensor& filter);

KernelTensor AsConstant(KernelTensor tensor);

}  // namespace delcheck
