#include "interpreter_shim/kernels/ignored_activation.h"

#include <cmath>
#include <utility>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"

namespace delcheck {
namespace {

// FULLY_CONNECTED, CONCATENATION and L2_NORMALIZATION refuse what they do not apply.
TfLiteFusedActivation ClampingActivation(const Call& call) {
  const Options& options = call.options;
  switch (call.op) {
    case kTfLiteBuiltinAdd:
      return options.As<TfLiteAddParams>().activation;
    case kTfLiteBuiltinSub:
      return options.As<TfLiteSubParams>().activation;
    case kTfLiteBuiltinMul:
      return options.As<TfLiteMulParams>().activation;
    case kTfLiteBuiltinDiv:
      return options.As<TfLiteDivParams>().activation;
    case kTfLiteBuiltinConv2d:
      return options.As<TfLiteConvParams>().activation;
    case kTfLiteBuiltinDepthwiseConv2d:
      return options.As<TfLiteDepthwiseConvParams>().activation;
    case kTfLiteBuiltinTransposeConv:
      return options.As<TfLiteTransposeConvParams>().activation;
    case kTfLiteBuiltinConv3d:
    case kTfLiteBuiltinConv3dTranspose:
      return options.As<TfLiteConv3DParams>().activation;
    case kTfLiteBuiltinAveragePool2d:
    case kTfLiteBuiltinMaxPool2d:
    case kTfLiteBuiltinL2Pool2d:
      return options.As<TfLitePoolParams>().activation;
    default:
      return kTfLiteActNone;
  }
}

// The errors of both results have one entry for each value.
absl::StatusOr<Result> Activate(const Call& call, const Result& plain) {
  if (IgnoredActivation(call) == kTfLiteActSignBit) {
    Result bits;
    for (size_t i = 0; i < plain.values.size(); ++i) {
      bits.values.push_back(plain.values[i] < 0 ? 1 : 0);
      bits.errors.push_back(std::abs(plain.values[i]) <= plain.errors[i] ? 1 : 0);
    }
    return bits;
  }
  const TensorFormat format = {kTfLiteFloat32, call.outputs[0].shape};
  const Operand input = {format, false, plain.values, plain.errors};
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Result> results,
                            Compute({kTfLiteBuiltinTanh, {}, {&input}, {format}, call.arithmetic}));
  results[0].errors.resize(plain.values.size());
  return std::move(results[0]);
}

}  // namespace

TfLiteFusedActivation IgnoredActivation(const Call& call) {
  const TfLiteFusedActivation activation = ClampingActivation(call);
  const bool ignored = activation == kTfLiteActTanh || activation == kTfLiteActSignBit;
  return ignored ? activation : kTfLiteActNone;
}

absl::Status ComputeIgnoringActivation(const Kernel& kernel, const Call& call,
                                       std::vector<Result>& results) {
  Call without = call;
  without.options = WithPlainField(call.op, call.options, "act");
  DELCHECK_RETURN_IF_ERROR(kernel.compute(without, results));
  if (call.arithmetic == nullptr) return absl::OkStatus();

  Result& plain = results[0];
  plain.errors.resize(plain.values.size());
  plain.noise.clear();
  DELCHECK_ASSIGN_OR_RETURN(const Result applied, Activate(call, plain));
  for (size_t i = 0; i < plain.values.size(); ++i) {
    const double reach = std::abs(applied.values[i] - plain.values[i]) + applied.errors[i];
    plain.errors[i] = std::fmax(plain.errors[i], std::nextafter(reach, kInfinity));
  }
  return absl::OkStatus();
}

}  // namespace delcheck
