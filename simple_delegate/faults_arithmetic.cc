// Faults of quantization, precision, rounding and range.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "interpreter_shim/model/element_type.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"
#include "simple_delegate/short_floats.h"

namespace delcheck::fake {
namespace {

void UseFirstChannelScale(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinFullyConnected})) return;
  if (!run.call.input(1).quantization.per_channel()) return;
  Operand& weights = run.Edit(1);
  const std::vector<float>& scales = weights.quantization.scales;
  for (size_t i = 0; i < weights.values.size(); ++i) {
    weights.values[i] *= scales[0] / scales[i / weights.shape.back()];
  }
}

void AssumeCentredWeights(NodeRun& run) {
  constexpr int kCentre = 128;
  if (!HasWeights(run.step) || run.call.input(1).type != kTfLiteUInt8) return;
  Operand& weights = run.Edit(1);
  if (weights.quantization.empty()) return;
  const double shift = static_cast<double>(weights.quantization.zero_points[0] - kCentre) *
                       weights.quantization.scales[0];
  ChangeEach(weights.values, [&](double value) { return value + shift; });
}

void ShiftOutputZeroPoint(NodeRun& run) {
  if (!HasWeights(run.step) || !IsFullyQuantized(run)) return;
  ChangeEach(run.results[0].values, [&](double value) { return value + OutputStep(run); });
}

struct AppliesLeftOverScale : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    for (auto& [index, input] : inputs) {
      const double scale = partition.tensor(index).params.scale;
      if (input.type != kTfLiteFloat32 || scale == 0) continue;
      ChangeEach(input.values, [&](double value) { return value * scale; });
    }
    return absl::OkStatus();
  }
};

void SwapNibbles(NodeRun& run) {
  if (!HasWeights(run.step) || run.call.input(1).type != kTfLiteInt4) return;
  std::vector<double>& values = run.Edit(1).values;
  for (size_t i = 1; i < values.size(); i += 2) std::swap(values[i - 1], values[i]);
}

void SkipRequantizingConcatenation(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinConcatenation}) || !IsFullyQuantized(run)) return;
  for (int i = 0; i < static_cast<int>(run.call.inputs.size()); ++i) {
    Operand& input = run.Edit(i);
    const double ratio = OutputStep(run) / input.quantization.scales[0];
    ChangeEach(input.values, [&](double value) { return value * ratio; });
  }
}

void WrapInsteadOfSaturating(NodeRun& run) {
  if (!IsArithmetic(run.step) || !IsFullyQuantized(run) || !OutputIs(run, kTfLiteInt8)) return;
  const auto zero_point = static_cast<double>(run.call.outputs[0].quantization.zero_points[0]);
  ChangeEach(run.results[0].values, [&](double value) {
    const double code = std::round(value / OutputStep(run)) + zero_point;
    return (code - 256 * std::floor((code + 128) / 256) - zero_point) * OutputStep(run);
  });
}

void RoundToFp16(std::vector<double>& values) {
  ChangeEach(values, [](double value) { return RoundToHalf(value); });
}

void PackWeightsAsFp16(NodeRun& run) {
  if (HasWeights(run.step) && run.call.input(1).type == kTfLiteFloat32) {
    RoundToFp16(run.Edit(1).values);
  }
}

void TruncateRequantization(NodeRun& run) {
  if (!HasWeights(run.step) || !IsFullyQuantized(run)) return;
  const double step = OutputStep(run);
  ChangeEach(run.results[0].values, [&](double value) { return std::floor(value / step) * step; });
}

// What dropping the low bits of a two's complement accumulator does.
void RoundSumsDown(NodeRun& run) {
  RedoSums(run, [](const std::vector<float>& terms) {
    float sum = 0;
    for (const float term : terms) {
      const double exact = double{sum} + term;
      sum = static_cast<float>(exact);
      if (sum > exact) sum = std::nextafter(sum, -HUGE_VALF);
    }
    return sum;
  });
}

void OverflowInLogistic(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinLogistic}) || !OutputIs(run, kTfLiteFloat32)) return;
  run.results[0].values = run.call.input(0).values;
  ChangeEach(run.results[0].values, [](double x) {
    const double power = RoundToType(kTfLiteFloat32, std::exp(x));
    return power / (1 + power);
  });
}

void SaturateSumAtFp16(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinSum}) || !OutputIs(run, kTfLiteFloat32)) return;
  run.results[0].lowest = RangeOf(kTfLiteFloat16).lowest;
  run.results[0].highest = RangeOf(kTfLiteFloat16).highest;
}

void ApproximateGelu(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinGelu})) run.call.options = TfLiteGeluParams{true};
}

}  // namespace

std::vector<FakeFault> ArithmeticFaults() {
  using Class = DefectClass;
  constexpr const char* kValue = "numeric.wrong-value";
  constexpr const char* kPrecision = "numeric.precision-loss";
  constexpr const char* kBias = "numeric.bias";
  constexpr const char* kExtreme = "numeric.extreme-value";
  return {
      {"per-tensor-only", Make<RewritesCall<UseFirstChannelScale>>, Class::kQuantization, kValue,
       "numeric/FULLY_CONNECTED/int8/*",
       "FULLY_CONNECTED uses the first channel's scale for every channel."},
      {"ignores-weight-zero-point", Make<RewritesCall<AssumeCentredWeights>>, Class::kQuantization,
       kValue, "numeric/CONV_2D/uint8/*", "The zero point of uint8 weights is taken to be 128."},
      {"zero-point-off-by-one", Make<RewritesResults<ShiftOutputZeroPoint>>, Class::kQuantization,
       kValue, "numeric/CONV_2D/int8/*",
       "Quantized convolutions and matrix products come out one step too high."},
      {"applies-left-over-scale", Make<AppliesLeftOverScale>, Class::kQuantization, kValue,
       "numeric/ADD/float32/*",
       "Quantization parameters that were left on a float input are applied."},
      {"swaps-nibbles", Make<RewritesCall<SwapNibbles>>, Class::kQuantization, kValue,
       "numeric/FULLY_CONNECTED/*", "int4 weights are unpacked high nibble first."},
      {"concatenates-codes", Make<RewritesCall<SkipRequantizingConcatenation>>,
       Class::kQuantization, kValue, "numeric/CONCATENATION/uint8/*",
       "CONCATENATION does not rescale inputs to the output's scale."},
      {"wraps-around", Make<RewritesResults<WrapInsteadOfSaturating>>, Class::kRangeAndRounding,
       kValue, "numeric/ADD/int8/*", "int8 arithmetic wraps around instead of saturating."},
      {"approximates-gelu", Make<RewritesCall<ApproximateGelu>>, Class::kRangeAndRounding,
       kPrecision, "numeric/GELU/float32/*", "GELU always uses the tanh approximation."},
      {"hidden-fp16", Make<RoundsTensors<RoundToHalf>>, Class::kRangeAndRounding, kPrecision,
       "numeric/CONV_2D/float32/*", "float32 tensors are stored as float16."},
      {"fp16-weights", Make<RewritesCall<PackWeightsAsFp16>>, Class::kRangeAndRounding, kPrecision,
       "numeric/FULLY_CONNECTED/float32/*", "float32 weights are packed as float16."},
      {"truncates-requantization", Make<RewritesResults<TruncateRequantization>>,
       Class::kRangeAndRounding, kValue, "numeric/CONV_2D/int8/*",
       "Requantization shifts right without rounding."},
      {"rounds-sums-down", Make<RewritesResults<RoundSumsDown>>, Class::kRangeAndRounding, kBias,
       "numeric/FULLY_CONNECTED/float32/*",
       "The float32 accumulator rounds down at every addition."},
      {"logistic-overflows", Make<RewritesResults<OverflowInLogistic>>, Class::kRangeAndRounding,
       kExtreme, "numeric/LOGISTIC/float32/*",
       "LOGISTIC divides one overflowed exponential by another, and gives NaN."},
      {"sum-saturates", Make<RewritesResults<SaturateSumAtFp16>>, Class::kRangeAndRounding,
       kExtreme, "numeric/SUM/float32/*", "SUM stops at 65504, the largest float16."},
  };
}

}  // namespace delcheck::fake
