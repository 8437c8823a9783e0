// SVDF: each filter remembers its last few features, and weighs them over time.
#include <cmath>
#include <vector>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/linear/cell_steps.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

enum SvdfInput { kFeatureWeights = 1, kTimeWeights, kBias, kState };

absl::StatusOr<std::vector<Shape>> SvdfShapes(const Call& call) {
  const auto params = call.options.As<TfLiteSVDFParams>();
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckType(input, "the input", {kTfLiteFloat32, kTfLiteInt8}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {input.type}));
  for (const int position : {0, +kFeatureWeights, +kTimeWeights, +kState}) {
    const Operand* operand = call.optional_input(position);
    DELCHECK_RETURN_IF_ERROR(
        Require(operand != nullptr && operand->rank() == 2 && ElementCount(operand->shape) > 0 &&
                    !IsPlain(*operand),
                "its input, weights and state must be matrices of real numbers"));
  }
  if (params.activation == kTfLiteActSignBit)
    return absl::UnimplementedError("the sign bit is not supported as an activation");
  const Shape& time = call.input(kTimeWeights).shape;
  DELCHECK_RETURN_IF_ERROR(Require(params.rank > 0 && time[0] % params.rank == 0,
                                   "the rank must divide the number of filters"));
  const int units = time[0] / params.rank;
  const Operand* bias = call.optional_input(kBias);
  DELCHECK_RETURN_IF_ERROR(Require(
      call.input(kFeatureWeights).shape == Shape{time[0], input.shape[1]} &&
          call.input(kState).shape == Shape{input.shape[0], static_cast<int>(ElementCount(time))} &&
          (bias == nullptr || bias->shape == Shape{units}),
      "its operands' shapes do not fit each other"));
  return std::vector<Shape>{{input.shape[0], units}};
}

// Each filter forgets its oldest feature.
Operand Remember(const Call& call, const CellSteps& steps) {
  const Operand& input = call.input(0);
  const Operand& weights = call.input(kFeatureWeights);
  const Operand& before = call.input(kState);
  const Operand features = steps.Fix(
      IsQuantized(input) ? steps.Dense(AsFloats(input), AsFloats(weights), nullptr, input.shape[1])
                         : steps.Dense(input, weights, nullptr, input.shape[1]),
      before);
  const int64_t memory = call.input(kTimeWeights).shape[1];
  Operand state;
  for (int64_t i = 0; i < before.values.size(); ++i) {
    const bool is_newest = (i + 1) % memory == 0;
    state.values.push_back(is_newest ? features.values[i / memory] : before.values[i + 1]);
    state.radii.push_back(is_newest ? features.radius(i / memory) : before.radius(i + 1));
  }
  return state;
}

absl::Status Svdf(const Call& call, std::vector<Result>& results) {
  const auto params = call.options.As<TfLiteSVDFParams>();
  const CellSteps steps(call.arithmetic);
  const Operand& weights = call.input(kTimeWeights);
  const Operand* bias = call.optional_input(kBias);
  const int64_t terms = int64_t{params.rank} * weights.shape[1];
  Operand state = Remember(call, steps);
  const Operand products = steps.Multiply(state, weights, terms + 1);

  Operand sums = {{}, false, results[0].values, results[0].values};
  for (int64_t i = 0; i < products.values.size(); ++i) {
    sums.values[i / terms] += products.values[i];
    sums.radii[i / terms] += products.radius(i);
  }
  if (bias != nullptr)
    sums = steps.Add(std::move(sums), steps.Multiply(*bias, {{}, true, {1}}, terms + 1));
  // The integer kernel leaves its RELU to the output's range.
  const bool is_integer = IsQuantized(call.input(0));
  if (!is_integer) sums = steps.Activate(std::move(sums), params.activation);
  if (is_integer && call.arithmetic != nullptr) {
    const double unit = StepOf(call.input(kState)) * StepOf(weights);
    const RequantizationError rescaling(*call.arithmetic, unit, call.outputs[0]);
    for (size_t i = 0; i < sums.radii.size(); ++i) {
      // Three products of 16-bit codes can overflow the accumulator, and no converter's scales let
      // them.
      const bool overflows = std::abs(sums.values[i]) + sums.radii[i] >= 0x1p31 * unit;
      sums.radii[i] += overflows ? kInfinity : rescaling(sums.values[i]);
    }
  }
  results = {{std::move(sums.values), std::move(sums.radii)},
             {std::move(state.values), std::move(state.radii)}};
  return absl::OkStatus();
}

int SvdfVersion(const Call& call) {
  if (call.input(0).type == kTfLiteInt8) return 3;
  if (call.input(kFeatureWeights).type != kTfLiteInt8) return 1;
  return call.options.As<TfLiteSVDFParams>().asymmetric_quantize_inputs ? 4 : 2;
}

}  // namespace

std::vector<Kernel> SvdfKernels() {
  return {
      Kernel(kTfLiteBuiltinSvdf, SvdfShapes, Svdf, SvdfVersion).Inputs(3, 5).StateInputs({kState})};
}

}  // namespace delcheck
