#include "interpreter_shim/kernels/budget.h"

#include <algorithm>
#include <cmath>
#include "interpreter_shim/kernels/pieces.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace delcheck {
namespace {

// Visiting one element of a window, in a plain loop.
constexpr double kStepsPerTap = 16;

template <typename... Parts>
absl::Status TooLarge(const Parts&... parts) {
  return absl::ResourceExhaustedError(absl::StrCat("the model is too large: ", parts...));
}

double Elements(const TensorFormat& tensor) {
  return static_cast<double>(ElementCount(tensor.shape));
}

// Each output sums over one channel's weights, and each group gathers its windows first.
double WeightedSteps(const Call& call, int groups = 1) {
  const double outputs = Elements(call.outputs[0]);
  if (outputs == 0) return 0;
  const double channels = call.outputs[0].shape.back();
  return Elements(call.input(1)) / channels * outputs * (1 + kStepsPerTap * groups / channels);
}

double BatchMatMulSteps(const Call& call) {
  const Shape& left = call.input(0).shape;
  const bool adjoint = call.options.As<TfLiteBatchMatMulParams>().adj_x;
  return Elements(call.outputs[0]) * left[left.size() - (adjoint ? 2 : 1)];
}

// Each time step is like a small graph, and each row of the input meets all the weights.
double RecurrentSteps(const Call& call) {
  const double rows = Elements(call.input(0)) / std::max(call.input(0).shape.back(), 1);
  double weights = 0;
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    if (call.inputs[i] != nullptr) weights += Elements(call.input(static_cast<int>(i)));
  }
  return rows * (2 * kStepsPerNode + weights);
}

double PoolSteps(const Call& call) {
  const auto params = call.options.As<TfLitePoolParams>();
  const Shape& image = call.input(0).shape;
  return kStepsPerTap * Elements(call.outputs[0]) * std::min(params.filter_height, image[1]) *
         std::min(params.filter_width, image[2]);
}

double LocalResponseSteps(const Call& call) {
  const double window = 2.0 * call.options.As<TfLiteLocalResponseNormParams>().radius + 1;
  return kStepsPerTap * Elements(call.input(0)) *
         std::min<double>(window, call.input(0).shape.back());
}

// Each row is sorted. For bounds, each winner is then compared with its whole row.
double TopKSteps(const Call& call) {
  const double sorting = std::log2(call.input(0).shape.back() + 1.0);
  const double rivals = call.arithmetic == nullptr ? 0 : call.outputs[0].shape.back();
  return kStepsPerTap * Elements(call.input(0)) * (sorting + rivals);
}

// For the operators whose work grows faster than their operands.
double InnerSteps(const Call& call) {
  switch (call.op) {
    case kTfLiteBuiltinConv2d:
      return WeightedSteps(call, call.input(0).shape[3] / call.input(1).shape[3]);
    case kTfLiteBuiltinConv3d:
    case kTfLiteBuiltinConv3dTranspose:
    case kTfLiteBuiltinDepthwiseConv2d:
    case kTfLiteBuiltinFullyConnected:
    case kTfLiteBuiltinTransposeConv:
      return WeightedSteps(call);
    case kTfLiteBuiltinBatchMatmul:
      return BatchMatMulSteps(call);
    case kTfLiteBuiltinLstm:
    case kTfLiteBuiltinRnn:
    case kTfLiteBuiltinSvdf:
    case kTfLiteBuiltinUnidirectionalSequenceLstm:
    case kTfLiteBuiltinUnidirectionalSequenceRnn:
      return RecurrentSteps(call);
    case kTfLiteBuiltinAveragePool2d:
    case kTfLiteBuiltinL2Pool2d:
    case kTfLiteBuiltinMaxPool2d:
      return PoolSteps(call);
    case kTfLiteBuiltinLocalResponseNormalization:
      return LocalResponseSteps(call);
    case kTfLiteBuiltinTopkV2:
      return TopKSteps(call);
    case kTfLiteBuiltinRfft2d:
      return 8 * kStepsPerTap * Elements(call.outputs[0]) *
             std::log2(Elements(call.outputs[0]) + 1);
    case kTfLiteBuiltinCustom:  // Each score of a detector meets each detection.
      return kStepsPerTap * Elements(call.input(1)) * Elements(call.outputs[0]);
    default:
      return 0;
  }
}

}  // namespace

void Budget::AllowFor(const Model& model) {
  // Enough for int4 weights to meet 2,048 tokens, and to be unpacked into floats.
  constexpr double kStepsPerByte = 1 << 13;
  constexpr int64_t kHeldPerByte = 8;
  const int64_t bytes = ConstantBytes(model);
  if (bytes <= kMostDecodedAtOnce) return;
  limits_.steps += kStepsPerByte * static_cast<double>(bytes);
  limits_.held_bytes += kHeldPerByte * bytes;
}

absl::Status Budget::Spend(double steps) {
  steps_ += steps;
  if (steps_ <= limits_.steps) return absl::OkStatus();
  return TooLarge("one run takes more than the limit of ", static_cast<int64_t>(limits_.steps),
                  " multiply-adds, or as much other work");
}

absl::Status Budget::SpendOn(const Call& call) {
  int64_t elements = 0;
  const int in_pieces = InputInPieces(call);
  for (int i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] != nullptr && i != in_pieces) elements += ElementCount(call.input(i).shape);
  }
  for (const TensorFormat& output : call.outputs) elements += ElementCount(output.shape);
  DELCHECK_RETURN_IF_ERROR(CheckOperands(elements));
  return Spend(kStepsPerElement * static_cast<double>(elements) + InnerSteps(call));
}

absl::Status Budget::CheckOperands(int64_t elements) const {
  if (elements <= limits_.operand_elements) return absl::OkStatus();
  return TooLarge("it needs ", elements, " elements at once, and the limit is ",
                  limits_.operand_elements);
}

absl::Status Budget::Hold(const void* holder, int64_t bytes) {
  int64_t& held = held_[holder];
  const int64_t total = held_bytes_ - held + bytes;
  DELCHECK_RETURN_IF_ERROR(CheckCopy(total));
  held = bytes;
  held_bytes_ = total;
  return absl::OkStatus();
}

absl::Status Budget::CheckCopy(int64_t bytes) const {
  if (bytes <= limits_.held_bytes) return absl::OkStatus();
  return TooLarge("its tensors take more than the limit of ", limits_.held_bytes, " bytes");
}

bool Budget::TakeCacheRoom(int64_t bytes) {
  constexpr int64_t kCacheBytes = 32 << 20;
  if (cached_bytes_ + bytes > std::min(kCacheBytes, limits_.held_bytes / 2)) return false;
  cached_bytes_ += bytes;
  return true;
}

}  // namespace delcheck
