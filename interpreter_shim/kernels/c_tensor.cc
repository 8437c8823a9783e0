#include "interpreter_shim/kernels/c_tensor.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/sparsity.h"

namespace delcheck {
namespace {

Quantization BlocksOf(const TfLiteTensor& tensor, const TfLiteContext* context) {
  const auto* blocks = static_cast<const TfLiteBlockwiseQuantization*>(tensor.quantization.params);
  if (context == nullptr || blocks == nullptr || blocks->blocksize <= 0 ||
      static_cast<size_t>(blocks->scale) >= context->tensors_size)
    return {};
  const TfLiteTensor& scales = context->tensors[blocks->scale];
  const size_t bytes =
      ByteCount(kTfLiteFloat16, ElementCount(ToVector(tensor.dims)) / blocks->blocksize);
  if (scales.type != kTfLiteFloat16 || scales.data.raw == nullptr || scales.bytes < bytes)
    return {};
  return {{1}, {0}, 0, blocks->blocksize, Buffer::View(scales.data.raw, bytes)};
}

Quantization QuantizationOf(const TfLiteTensor& tensor, const TfLiteContext* context) {
  if (tensor.quantization.type == kTfLiteBlockwiseQuantization) return BlocksOf(tensor, context);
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

TensorFormat FormatOf(const TfLiteTensor& tensor, const TfLiteContext* context) {
  return {tensor.type, ToVector(tensor.dims), QuantizationOf(tensor, context)};
}

absl::StatusOr<Operand> LoadOperand(const TfLiteTensor& tensor, const TfLiteContext* context) {
  DELCHECK_ASSIGN_OR_RETURN(Operand operand, LoadLazily(tensor, context));
  return Decoded(std::move(operand));
}

absl::StatusOr<Operand> LoadLazily(const TfLiteTensor& tensor, const TfLiteContext* context) {
  const TensorFormat format = FormatOf(tensor, context);
  const bool is_constant =
      tensor.allocation_type == kTfLiteMmapRo || tensor.allocation_type == kTfLitePersistentRo;
  if (!HasValues(format.type)) {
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
  return LoadLazily(format, Buffer::View(tensor.data.data, held), is_constant);
}

}  // namespace delcheck
