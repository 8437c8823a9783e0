// Arithmetic that real hardware uses, and that passes only once it is declared.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "interpreter_shim/model/element_type.h"
#include "simple_delegate/faults.h"
#include "simple_delegate/habit_tools.h"
#include "simple_delegate/short_floats.h"

namespace delcheck {
namespace fake {
namespace {

// Winograd's F(4, 3) on the points 0, 1, -1, 2, -2 and infinity: four outputs from six products.
constexpr int kTileOutputs = 4;
constexpr int kTileInputs = 6;
constexpr int kTaps = 3;
using Tile = std::array<float, kTileInputs>;

constexpr std::array<Tile, kTileInputs> kInputTransform = {{{4, 0, -5, 0, 1, 0},
                                                            {0, -4, -4, 1, 1, 0},
                                                            {0, 4, -4, -1, 1, 0},
                                                            {0, -2, -1, 2, 1, 0},
                                                            {0, 2, -1, -2, 1, 0},
                                                            {0, 4, 0, -5, 0, 1}}};
constexpr std::array<Tile, kTileInputs> kFilterTransform = {{{1.F / 4, 0, 0},
                                                             {-1.F / 6, -1.F / 6, -1.F / 6},
                                                             {-1.F / 6, 1.F / 6, -1.F / 6},
                                                             {1.F / 24, 1.F / 12, 1.F / 6},
                                                             {1.F / 24, -1.F / 12, 1.F / 6},
                                                             {0, 0, 1}}};
constexpr std::array<Tile, kTileOutputs> kOutputTransform = {
    {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}};

float Dot(const Tile& a, const Tile& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

// `count` neighbours along the width of an NHWC operand, with zeros outside it.
Tile ReadRow(const Operand& operand, int n, int y, int x, int channel, int count) {
  const Shape& shape = operand.shape;
  Tile tile{};
  for (int i = 0; i < count; ++i) {
    if (y < 0 || y >= shape[1] || x + i < 0 || x + i >= shape[2]) continue;
    const int64_t pixel = (int64_t{n} * shape[1] + y) * shape[2] + x + i;
    tile[i] = static_cast<float>(operand.values[pixel * shape[3] + channel]);
  }
  return tile;
}

// One element of a convolution with stride 1, without its bias.
float WinogradElement(const Call& call, const std::vector<int>& at) {
  const Operand& input = call.input(0);
  const Operand& filter = call.input(1);
  const bool padded = call.options.As<TfLiteConvParams>().padding == kTfLitePaddingSame;
  const int top = at[1] - (padded ? (filter.shape[1] - 1) / 2 : 0);
  const int left = at[2] - at[2] % kTileOutputs - (padded ? 1 : 0);
  Tile products{};
  for (int row = 0; row < filter.shape[1]; ++row) {
    for (int channel = 0; channel < filter.shape[3]; ++channel) {
      const Tile data = ReadRow(input, at[0], top + row, left, channel, kTileInputs);
      const Tile taps = ReadRow(filter, at[3], row, 0, channel, kTaps);
      for (int i = 0; i < kTileInputs; ++i) {
        products[i] += Dot(kInputTransform[i], data) * Dot(kFilterTransform[i], taps);
      }
    }
  }
  return Dot(kOutputTransform[at[2] % kTileOutputs], products);
}

bool SuitsWinograd(const NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinConv2d}) || !OutputIs(run, kTfLiteFloat32)) return false;
  const Operand& filter = run.call.input(1);
  const auto params = run.call.options.As<TfLiteConvParams>();
  return filter.type == kTfLiteFloat32 && filter.shape[2] == kTaps &&
         filter.shape[3] == run.call.input(0).shape[3] &&
         std::max({params.stride_width, params.stride_height, params.dilation_width_factor,
                   params.dilation_height_factor}) == 1;
}

void ConvolveByWinograd(NodeRun& run) {
  if (!SuitsWinograd(run)) return;
  const Operand* bias = run.call.optional_input(2);
  std::vector<double>& values = run.results[0].values;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::vector<int> at = Coordinates(run.call.outputs[0].shape, static_cast<int64_t>(i));
    values[i] = WinogradElement(run.call, at) + (bias != nullptr ? bias->values[at[3]] : 0);
  }
}

// Drops all but the leading `bits` bits of the mantissa.
double Truncated(double value, int bits) {
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  return std::ldexp(std::trunc(std::ldexp(mantissa, bits)), exponent - bits);
}

// Counting the next bit twice rounds to nearest.
double Rounded(double value, int bits) {
  return Truncated(value, bits + 1) * 2 - Truncated(value, bits);
}

void MultiplyInTf32(NodeRun& run) {
  if (!HasWeights(run.step) || run.call.input(1).type != kTfLiteFloat32) return;
  for (const int factor : {0, 1})
    ChangeEach(run.Edit(factor).values, [](double value) { return Rounded(value, 11); });
}

void CoarsenAngles(NodeRun& run) {
  if (!OutputIs(run, kTfLiteFloat32)) return;
  std::vector<double>& values = run.results[0].values;
  if (Is(run.step, {kTfLiteBuiltinSin, kTfLiteBuiltinCos})) {
    ChangeEach(values, [](double value) { return std::round(value * 0x1p10) * 0x1p-10; });
  } else if (Is(run.step, {kTfLiteBuiltinAtan2})) {
    ChangeEach(values, [](double value) { return Truncated(value, 12); });
  }
}

void RequantizeWithShortMultiplier(NodeRun& run) {
  if (!HasWeights(run.step) || !IsFullyQuantized(run)) return;
  const double input_scale = run.call.input(0).quantization.scales[0];
  const std::vector<float>& weight_scales = run.call.input(1).quantization.scales;
  std::vector<double>& values = run.results[0].values;
  for (size_t i = 0; i < values.size(); ++i) {
    const double exact = input_scale * weight_scales[i % weight_scales.size()] / OutputStep(run);
    values[i] *= Rounded(exact, 15) / exact;
  }
}

void TruncateSums(NodeRun& run) {
  RedoSums(run, [](const std::vector<float>& terms) {
    double sum = 0;
    for (const float term : terms) sum = Truncated(sum + term, 24);
    return static_cast<float>(sum);
  });
}

void AccumulateInFp16(NodeRun& run) {
  RedoSums(run, [](const std::vector<float>& terms) {
    double sum = 0;
    for (const float term : terms) sum = RoundToHalf(sum + term);
    return static_cast<float>(sum);
  });
}

void CoarsenTanh(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinTanh}) || !OutputIs(run, kTfLiteFloat32)) return;
  ChangeEach(run.results[0].values, [](double value) { return Truncated(value, 17); });
}

std::vector<FakeQuirk> LooseArithmetic() {
  return {
      {"winograd", Make<RewritesResults<ConvolveByWinograd>>,
       "A float32 CONV_2D with three taps to a row uses Winograd's transform."},
      {"short-multiplier", Make<RewritesResults<RequantizeWithShortMultiplier>>,
       "Requantization multipliers are rounded to 15 bits."},
      {"truncation", Make<RewritesResults<TruncateSums>>,
       "The float32 accumulator rounds toward zero."},
      {"fp16-sums", Make<RewritesResults<AccumulateInFp16>>, "The accumulator is a float16."},
      {"tf32", Make<RewritesCall<MultiplyInTf32>>,
       "Weights and their inputs are rounded to 11 bits."},
      {"bf16", Make<RoundsTensors<RoundToBFloat16>>, "float32 tensors are stored as bfloat16."},
      {"shader-math", Make<RewritesResults<CoarsenAngles>>,
       "SIN, COS and ATAN2 are as coarse as Vulkan allows."},
      {"coarse-tanh", Make<RewritesResults<CoarsenTanh>>,
       "A float32 TANH has 17 good bits, so it is up to 128 ULP off."},
  };
}

}  // namespace
}  // namespace fake

const std::vector<FakeQuirk>& AllLooseArithmetic() {
  static const auto* const table = new std::vector<FakeQuirk>(fake::LooseArithmetic());
  return *table;
}

}  // namespace delcheck
