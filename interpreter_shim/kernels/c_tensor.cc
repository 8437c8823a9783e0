#include "interpreter_shim/kernels/c_tensor.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/sparsity.h"

namespace delcheck {
namespace {

Quantization QuantizationOf(const TfLiteTensor& tensor) {
  const auto* affine = static_cast<const TfLiteAffineQuantization*>(tensor.quantization.params);
  if (tensor.quantization.type != kTfLiteAffineQuantization || affine == nullptr ||
      affine->scale == nullptr) {
    if (tensor.params.scale == 0) return {};
    return {{tensor.params.scale}, {tensor.params.zero_point}};
  }
  const std::vector<int> zero_points = ToVector(affine->zero_point);
  Quantization quantization = {{affine->scale->data, affine->scale->data + affine->scale->size},
                               {zero_points.begin(), zero_points.end()},
                               affine->quantized_dimension};
  quantization.zero_points.resize(quantization.scales.size(),
                                  zero_points.empty() ? 0 : zero_points.front());
  return quantization;
}

Sparsity SparsityOf(const TfLiteSparsity& c_sparsity) {
  Sparsity sparsity = {ToVector(c_sparsity.traversal_order), ToVector(c_sparsity.block_map), {}};
  for (int level = 0; level < c_sparsity.dim_metadata_size; ++level) {
    const TfLiteDimensionMetadata& metadata = c_sparsity.dim_metadata[level];
    SparseDimension& dimension = sparsity.dimensions.emplace_back();
    dimension.compressed = metadata.format == kTfLiteDimSparseCSR;
    if (dimension.compressed) {
      dimension.segments = ToVector(metadata.array_segments);
      dimension.indices = ToVector(metadata.array_indices);
    } else {
      dimension.dense_size = metadata.dense_size;
    }
  }
  return sparsity;
}

}  // namespace

TensorFormat FormatOf(const TfLiteTensor& tensor) {
  return {tensor.type, ToVector(tensor.dims), QuantizationOf(tensor)};
}

absl::StatusOr<Operand> LoadOperand(const TfLiteTensor& tensor) {
  const TensorFormat format = FormatOf(tensor);
  const bool is_constant =
      tensor.allocation_type == kTfLiteMmapRo || tensor.allocation_type == kTfLitePersistentRo;
  if (!IsNumeric(format.type)) {
    return absl::UnimplementedError(
        absl::StrCat("there are no reference kernels for ", TypeName(format.type), " tensors"));
  }
  if (tensor.sparsity != nullptr) {
    DELCHECK_ASSIGN_OR_RETURN(const Bytes dense, Densify(format, SparsityOf(*tensor.sparsity),
                                                         tensor.data.data, tensor.bytes));
    return LoadOperand(format, dense.data(), is_constant);
  }
  const size_t needed = ByteCount(format.type, ElementCount(format.shape));
  const size_t held = tensor.data.data == nullptr ? 0 : tensor.bytes;
  if (held < needed) {
    return absl::FailedPreconditionError(absl::StrCat("a ", ShapeText(format.shape), " ",
                                                      TypeName(format.type), " tensor needs ",
                                                      needed, " bytes, but has ", held));
  }
  return LoadOperand(format, tensor.data.data, is_constant);
}

}  // namespace delcheck
