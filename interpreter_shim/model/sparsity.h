// Between a sparse constant's compressed bytes and its dense form.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// How many elements are stored. Fails unless `sparsity` is sound and fits `shape`.
absl::StatusOr<int64_t> StoredElementCount(const Shape& shape, const Sparsity& sparsity);

// The dense bytes of a tensor of this format; what is not stored is 0.
absl::StatusOr<Bytes> Densify(const TensorFormat& format, const Sparsity& sparsity,
                              const void* data, size_t bytes);

// `dense` as the converter would compress it: the last dimension in compressed rows. `block` is
// empty, or gives each dimension's block size (such as 1x4), which must divide it.
Tensor Sparsify(const Tensor& dense, const Shape& block);

}  // namespace delcheck
