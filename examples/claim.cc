#include "claim.h"

#include <xnnpack.h>

#include <algorithm>
#include <vector>

#include "operators.h"
#include "program.h"

namespace example {
namespace {

// Dense, not empty, and of a shape that is known now and that XNNPACK can hold.
bool HasPlainLayout(const TfLiteTensor& tensor) {
  return tensor.sparsity == nullptr && tensor.allocation_type != kTfLiteDynamic &&
         tensor.bytes > 0 && tensor.dims->size <= XNN_MAX_TENSOR_DIMS;
}

// A tensor that flows between nodes. Quantization that is left over on a float means nothing.
bool IsActivation(const TfLiteTensor& tensor, TfLiteType type) {
  if (tensor.type != type || !HasPlainLayout(tensor)) return false;
  const TfLiteAffineQuantization* quantization = AffineQuantization(tensor);
  return type == kTfLiteFloat32 || (quantization != nullptr && quantization->scale->size == 1);
}

// A filter or a bias. XNNPACK repacks it once, so it must be a constant, and has no room for its
// zero points, so they must be 0.
bool IsWeights(const TfLiteTensor& tensor, TfLiteType type) {
  if (tensor.type != type || !HasPlainLayout(tensor) || !IsConstant(tensor)) return false;
  if (type == kTfLiteFloat32) return true;
  const TfLiteAffineQuantization* quantization = AffineQuantization(tensor);
  if (quantization == nullptr) return false;
  const std::vector<int> zero_points = delcheck::ToVector(quantization->zero_point);
  return std::all_of(zero_points.begin(), zero_points.end(), [](int zero) { return zero == 0; });
}

// The runtime fills some outputs before any node runs, and keeps variables between runs.
bool IsWrittenEachRun(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteArenaRw || tensor.allocation_type == kTfLiteCustom;
}

bool InputsFit(const TfLiteContext& context, const Node& node, Inputs inputs, TfLiteType type) {
  const auto input = [&](int i) -> const TfLiteTensor& { return context.tensors[node.inputs[i]]; };
  if (!node.HasInput(0) || !IsActivation(input(0), type)) return false;
  if (inputs == Inputs::kOne) return true;
  if (!node.HasInput(1)) return false;
  if (inputs == Inputs::kTwo) return IsActivation(input(1), type);
  const TfLiteType bias_type = type == kTfLiteInt8 ? kTfLiteInt32 : type;
  return IsWeights(input(1), type) && (!node.HasInput(2) || IsWeights(input(2), bias_type));
}

}  // namespace

bool CanRun(const TfLiteContext& context, const Node& node) {
  const Operator* op = FindOperator(node.op);
  if (op == nullptr || node.version > op->max_version || node.outputs.size() != 1) return false;

  const TfLiteTensor& output = context.tensors[node.outputs[0]];
  const bool type_fits = output.type == kTfLiteFloat32 ||
                         (output.type == kTfLiteInt8 && op->types == Types::kFloatAndInt8);
  if (!type_fits || !IsActivation(output, output.type) || !IsWrittenEachRun(output) ||
      !InputsFit(context, node, op->inputs, output.type)) {
    return false;
  }

  // XNNPACK has many more limits. A second list of them here would drift from the truth, so
  // compile the node alone and see.
  return Program::Compile(context, {node}, /*threads=*/nullptr) != nullptr;
}

}  // namespace example
