// Frees the parts of a tensor that come from malloc, whichever side of the boundary made them.
#pragma once

#include <cstddef>
#include <cstdlib>

#include "interpreter_shim/abi/tensor.h"

namespace delcheck {

// How far past a tensor's end a kernel may read. XNNPACK's vector loads rely on it.
inline constexpr size_t kTensorSlackBytes = 16;

inline bool HasHeapData(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteDynamic || tensor.allocation_type == kTfLitePersistentRo;
}

inline void FreeQuantization(TfLiteQuantization& quantization) {
  if (quantization.params != nullptr && quantization.type == kTfLiteAffineQuantization) {
    auto* affine = static_cast<TfLiteAffineQuantization*>(quantization.params);
    std::free(affine->scale);
    std::free(affine->zero_point);
  } else if (quantization.params != nullptr && quantization.type == kTfLiteMultiAxisQuantization) {
    std::free(static_cast<TfLiteMultiAxisQuantization*>(quantization.params)->quantized_dimensions);
  }
  if (quantization.type != kTfLiteNoQuantization) std::free(quantization.params);
  quantization = {kTfLiteNoQuantization, nullptr};
}

inline void FreeSparsity(TfLiteSparsity* sparsity) {
  if (sparsity == nullptr) return;
  for (int i = 0; sparsity->dim_metadata != nullptr && i < sparsity->dim_metadata_size; ++i) {
    if (sparsity->dim_metadata[i].format != kTfLiteDimSparseCSR) continue;
    std::free(sparsity->dim_metadata[i].array_segments);
    std::free(sparsity->dim_metadata[i].array_indices);
  }
  std::free(sparsity->dim_metadata);
  std::free(sparsity->block_map);
  std::free(sparsity->traversal_order);
  std::free(sparsity);
}

// All but the data and the dims, which have more than one way to go.
inline void FreeDescription(TfLiteTensor& tensor) {
  FreeQuantization(tensor.quantization);
  FreeSparsity(tensor.sparsity);
  std::free(const_cast<TfLiteIntArray*>(tensor.dims_signature));
  tensor.sparsity = nullptr;
  tensor.dims_signature = nullptr;
}

}  // namespace delcheck
