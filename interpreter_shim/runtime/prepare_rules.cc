#include "interpreter_shim/runtime/prepare_rules.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "absl/algorithm/container.h"

namespace delcheck {
namespace {

bool FoldsConstants(TfLiteBuiltinOperator op) {
  static constexpr TfLiteBuiltinOperator kFolding[] = {
      kTfLiteBuiltinBroadcastArgs, kTfLiteBuiltinConcatenation, kTfLiteBuiltinGather,
      kTfLiteBuiltinMul,           kTfLiteBuiltinRange,         kTfLiteBuiltinReduceProd,
      kTfLiteBuiltinReshape,       kTfLiteBuiltinStridedSlice,  kTfLiteBuiltinTile};
  return absl::c_linear_search(kFolding, op);
}

bool UnpacksWeights(TfLiteBuiltinOperator op) {
  return op == kTfLiteBuiltinDequantize || op == kTfLiteBuiltinDensify;
}

// Null for one that is left out.
TfLiteTensor* OperandAt(const TensorTable& tensors, const TfLiteIntArray* list, int position) {
  const bool exists = position < list->size && tensors.contains(list->data[position]);
  return exists ? &tensors[list->data[position]] : nullptr;
}

bool HasOpenDimension(const TfLiteTensor& tensor) {
  return absl::c_linear_search(View(tensor.dims_signature), -1);
}

void MakePackAxisPositive(const TensorTable& tensors, TfLiteNode& node) {
  auto* params = static_cast<TfLitePackParams*>(node.builtin_data);
  const TfLiteTensor* first = OperandAt(tensors, node.inputs, 0);
  if (params == nullptr || first == nullptr) return;
  const int rank = static_cast<int>(View(first->dims).size()) + 1;
  if (params->axis < 0 && params->axis >= -rank) params->axis += rank;
}

// So that the output can share its input's memory before its shape is known.
void SizeLikeInput(const TensorTable& tensors, const TfLiteNode& node) {
  const TfLiteTensor* input = OperandAt(tensors, node.inputs, 0);
  const TfLiteTensor* shape = OperandAt(tensors, node.inputs, 1);
  TfLiteTensor* output = OperandAt(tensors, node.outputs, 0);
  if (input == nullptr || shape == nullptr || output == nullptr || IsKnownInPrepare(*shape)) return;
  if (output->allocation_type == kTfLiteArenaRw) output->bytes = input->bytes;
}

// The zero points stay one.
void RepeatFilterScale(const TensorTable& tensors, const TfLiteNode& node) {
  const TfLiteTensor* filter = OperandAt(tensors, node.inputs, 1);
  const TfLiteTensor* input = OperandAt(tensors, node.inputs, 2);
  if (filter == nullptr || input == nullptr || input->type != kTfLiteFloat32 ||
      filter->type != kTfLiteInt8 || filter->quantization.type != kTfLiteAffineQuantization) {
    return;
  }
  auto* affine = static_cast<TfLiteAffineQuantization*>(filter->quantization.params);
  if (affine == nullptr || affine->scale == nullptr || affine->scale->size != 1) return;
  const absl::Span<const int> shape = View(filter->dims);
  if (affine->quantized_dimension != 0 || shape.empty() || shape[0] <= 1) return;
  auto* scales = static_cast<TfLiteFloatArray*>(
      std::malloc(sizeof(TfLiteFloatArray) + shape[0] * sizeof(float)));
  if (scales == nullptr) throw std::bad_alloc();
  scales->size = shape[0];
  std::fill_n(scales->data, scales->size, affine->scale->data[0]);
  std::free(std::exchange(affine->scale, scales));
}

}  // namespace

OutputPlan PlanOutputs(const Kernel& kernel, const TensorTable& tensors, const TfLiteNode& node) {
  const TfLiteTensor* first = OperandAt(tensors, node.inputs, 0);
  const TfLiteTensor* output = OperandAt(tensors, node.outputs, 0);
  // The shape rule refuses these.
  if (first == nullptr || output == nullptr) return OutputPlan::kResized;
  const auto known = [&](int position) {
    const TfLiteTensor* input = OperandAt(tensors, node.inputs, position);
    return input == nullptr || IsKnownInPrepare(*input);
  };
  bool shapes_known = absl::c_all_of(kernel.shape_inputs, known);

  switch (kernel.op) {
    case kTfLiteBuiltinSlice:
      if (!View(output->dims).empty() && !HasOpenDimension(*output)) return OutputPlan::kAsDeclared;
      [[fallthrough]];
    case kTfLiteBuiltinTopkV2:
      shapes_known &= !HasOpenDimension(*first);
      break;
    case kTfLiteBuiltinStridedSlice: {
      const auto* params = static_cast<const TfLiteStridedSliceParams*>(node.builtin_data);
      if (params == nullptr || !params->offset || !known(3)) break;
      // The real kernel reads `end` here even if it has no values yet.
      if (!known(2)) return OutputPlan::kAsDeclared;
      shapes_known = true;
      break;
    }
    case kTfLiteBuiltinPad:
    case kTfLiteBuiltinPadv2:
      shapes_known &= !View(first->dims).empty();
      break;
    case kTfLiteBuiltinTransposeConv:
      shapes_known = first->allocation_type == kTfLiteMmapRo;
      break;
    case kTfLiteBuiltinReshape:
      if (!shapes_known) return OutputPlan::kDynamicOnceRun;
      break;
    default:
      break;
  }
  if (!shapes_known) return OutputPlan::kDynamic;
  if (UnpacksWeights(kernel.op) && first->allocation_type == kTfLiteMmapRo) {
    return OutputPlan::kUnpackedOnce;
  }
  bool folds = FoldsConstants(kernel.op);
  for (int i = 0; folds && i < node.inputs->size; ++i) folds = known(i);
  return folds || ReadsOnlyShapes(kernel.op) ? OutputPlan::kFolded : OutputPlan::kResized;
}

bool IsSmallEnoughToFold(const Call& call) {
  constexpr int kMostProducts = 8;
  return call.op != kTfLiteBuiltinReduceProd ||
         ElementCount(call.outputs[0].shape) <= kMostProducts;
}

void RewriteAsPrepared(TfLiteBuiltinOperator op, const TensorTable& tensors, TfLiteNode& node) {
  if (op == kTfLiteBuiltinPack) MakePackAxisPositive(tensors, node);
  if (op == kTfLiteBuiltinTransposeConv) RepeatFilterScale(tensors, node);
  if (op == kTfLiteBuiltinReshape) SizeLikeInput(tensors, node);
  if (op == kTfLiteBuiltinDensify && node.outputs->size > 0) {
    tensors[node.outputs->data[0]].name = "Densify_output";
  }
}

bool IsKnownInPrepare(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteMmapRo || tensor.allocation_type == kTfLitePersistentRo;
}

bool ReadsOnlyShapes(TfLiteBuiltinOperator op) {
  return op == kTfLiteBuiltinShape || op == kTfLiteBuiltinRank;
}

}  // namespace delcheck
