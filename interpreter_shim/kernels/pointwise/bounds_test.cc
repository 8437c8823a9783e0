// The pointwise bounds from both sides: other correct algorithms pass, and small errors fail.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "base/random.h"
#include "graphs/catalog.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/pointwise/trial_test_util.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck::pointwise {
namespace {

constexpr int kCount = 256;

// A delegate's algorithm, from real inputs to a stored output. `b` is `a` for a unary operator.
using Algorithm = std::function<double(float a, float b)>;

Operand RandomFloats(double lowest, double highest, int seed = 1) {
  Random random(seed);
  std::vector<double> values(kCount);
  for (double& value : values) value = static_cast<float>(random.Real(lowest, highest));
  return Floats(values);
}

// Evenly spaced over the whole type, in an order that `stride` shuffles.
Operand SpreadCodes(const TensorFormat& format, int stride = 1) {
  const Range range = RangeOf(format.type);
  const double spacing = (range.highest - range.lowest) / (kCount - 1);
  std::vector<double> codes(kCount);
  for (int i = 0; i < kCount; ++i) codes[i] = range.lowest + spacing * (i * stride % kCount);
  return Codes(format, codes);
}

int Rejections(const Trial& trial, const Algorithm& algorithm) {
  const Expectation expectation = trial.Expect().value();
  int rejections = 0;
  for (size_t i = 0; i < expectation.exact.size(); ++i) {
    EXPECT_TRUE(expectation.Judgeable(i)) << OperatorName(trial.op) << " element " << i;
    const double output = algorithm(static_cast<float>(trial.inputs.front().values[i]),
                                    static_cast<float>(trial.inputs.back().values[i]));
    if (!expectation.Accepts(i, RoundToType(trial.output.type, output))) ++rejections;
  }
  return rejections;
}

float Half(float x) { return static_cast<float>(RoundToType(kTfLiteFloat16, x)); }
float ShaderExp(float x) { return std::exp2(x * 1.442695F); }
float ShaderLogistic(float x) { return 1 / (1 + ShaderExp(-x)); }

// Abramowitz and Stegun 7.1.26.
float PolynomialErf(float x) {
  const float t = 1 / (1 + 0.3275911F * std::abs(x));
  float sum = 0;
  for (const float c : {1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) {
    sum = (sum + c) * t;
  }
  return std::copysign(1 - sum * std::exp(-x * x), x);
}

struct FloatAlgorithm {
  Trial trial;
  Algorithm algorithm;
};

std::vector<FloatAlgorithm> ShaderAlgorithms() {
  const Operand x = RandomFloats(-6, 6);
  const Operand small = RandomFloats(-0.01, 0.01);
  const Operand positive = RandomFloats(0.2, 5, 2);
  const Algorithm tanh = [](float a, float) { return 2 * ShaderLogistic(2 * a) - 1; };
  return {
      {{kTfLiteBuiltinAdd, {x, positive}}, [](float a, float b) { return a + b; }},
      {{kTfLiteBuiltinMul, {x, positive}}, [](float a, float b) { return a * b; }},
      {{kTfLiteBuiltinDiv, {x, positive}}, [](float a, float b) { return a * (1 / b); }},
      {{kTfLiteBuiltinSquaredDifference, {x, positive}},
       [](float a, float b) { return (a - b) * (a - b); }},
      {{kTfLiteBuiltinFloorMod, {x, positive}},
       [](float a, float b) { return a - b * std::floor(a * (1 / b)); }},
      {{kTfLiteBuiltinPow, {positive, x}},
       [](float a, float b) { return std::exp2(b * std::log2(a)); }},
      {{kTfLiteBuiltinAtan2, {x, positive}},
       [](float a, float b) { return std::atan(a * (1 / b)); }},
      {{kTfLiteBuiltinExp, {x}}, [](float a, float) { return ShaderExp(a); }},
      {{kTfLiteBuiltinLog, {positive}}, [](float a, float) { return std::log2(a) * 0.6931472F; }},
      {{kTfLiteBuiltinLogistic, {x}}, [](float a, float) { return 0.5F + std::tanh(a / 2) / 2; }},
      {{kTfLiteBuiltinTanh, {x}}, tanh},
      {{kTfLiteBuiltinTanh, {small}}, tanh},
      {{kTfLiteBuiltinElu, {small}}, [](float a, float) { return a < 0 ? ShaderExp(a) - 1 : a; }},
      {{kTfLiteBuiltinGelu, {x}},
       [](float a, float) { return a / 2 * (1 + PolynomialErf(a * 0.70710678F)); }},
      {{kTfLiteBuiltinHardSwish, {x}},
       [](float a, float) { return a * std::clamp(a * (1.0F / 6) + 0.5F, 0.0F, 1.0F); }},
      {{kTfLiteBuiltinSqrt, {positive}}, [](float a, float) { return a * (1 / std::sqrt(a)); }},
      {{kTfLiteBuiltinRsqrt, {positive}}, [](float a, float) { return std::sqrt(1 / a); }},
      {{kTfLiteBuiltinCos, {x}}, [](float a, float) { return std::sin(a + 1.5707964F); }},
      {{kTfLiteBuiltinLeakyRelu, {x}, {}, TfLiteLeakyReluParams{0.3F}},
       [](float a, float) { return std::max(a, 0.3F * a); }},
  };
}

TEST(PointwiseBounds, AcceptShaderFormulas) {
  for (const auto& [trial, algorithm] : ShaderAlgorithms()) {
    EXPECT_EQ(Rejections(trial, algorithm), 0) << OperatorName(trial.op);
  }
}

TEST(PointwiseBounds, AcceptFp16StorageOnlyWhereItIsDeclared) {
  for (FloatAlgorithm& shader : ShaderAlgorithms()) {
    SCOPED_TRACE(OperatorName(shader.trial.op));
    const auto in_fp16 = [&](float a, float b) {
      return Half(static_cast<float>(shader.algorithm(Half(a), Half(b))));
    };
    EXPECT_GT(Rejections(shader.trial, in_fp16), kCount / 3);
    shader.trial.arithmetic.precision = Precision::kFp16Storage;
    EXPECT_EQ(Rejections(shader.trial, in_fp16), 0);
  }
}

TEST(PointwiseBounds, AcceptFp16ArithmeticOnlyWhereItIsDeclared) {
  Trial trial = {kTfLiteBuiltinTanh, {RandomFloats(-1, 1)}};
  const auto in_fp16 = [](float a, float) {
    return Half(2 * Half(1 / Half(1 + Half(std::exp(-2 * Half(a))))) - 1);
  };
  trial.arithmetic.precision = Precision::kFp16Storage;
  EXPECT_GT(Rejections(trial, in_fp16), 0);
  trial.arithmetic.precision = Precision::kFp16;
  EXPECT_EQ(Rejections(trial, in_fp16), 0);
}

float Flushed(float x) { return std::abs(x) < 0x1p-126F ? 0 : x; }

// A power of two plus a correction, on a processor that flushes subnormals.
float FlushingExp(double x) {
  const double octaves = x / std::log(2.0);
  const double power = std::exp2(std::round(octaves));
  return static_cast<float>(power) + Flushed(static_cast<float>(std::exp2(octaves) - power));
}

TEST(PointwiseBounds, AcceptFlushedIntermediatesButNoMore) {
  const Operand low = RandomFloats(-86, -82);
  const std::vector<FloatAlgorithm> flushing = {
      {{kTfLiteBuiltinExp, {low}}, [](float a, float) { return FlushingExp(a); }},
      {{kTfLiteBuiltinPow, {RandomFloats(0.36, 0.38), RandomFloats(83, 84, 2)}},
       [](float a, float b) { return FlushingExp(b * std::log(static_cast<double>(a))); }},
      {{kTfLiteBuiltinHardSwish, {RandomFloats(0x1p-124, 0x1p-123)}},
       [](float a, float) { return Flushed(a / 6) * (a + 3); }},
  };
  for (const FloatAlgorithm& real : flushing) {
    SCOPED_TRACE(OperatorName(real.trial.op));
    EXPECT_EQ(Rejections(real.trial, real.algorithm), 0);
    const auto worse = [&](float a, float b) { return real.algorithm(a, b) + 0x1p-123; };
    EXPECT_EQ(Rejections(real.trial, worse), kCount);
  }
  // The absolute errors that these have anyway are far larger.
  const auto logistic = [](float a, float) { return FlushingExp(a) / (1 + FlushingExp(a)); };
  EXPECT_EQ(Rejections({kTfLiteBuiltinLogistic, {low}}, logistic), 0);
  EXPECT_EQ(
      Rejections({kTfLiteBuiltinElu, {low}}, [](float a, float) { return FlushingExp(a) - 1; }), 0);
}

TEST(PointwiseBounds, TellTheTwoFormsOfGeluApart) {
  const Trial approximate = {kTfLiteBuiltinGelu, {RandomFloats(-3, 3)}, {}, TfLiteGeluParams{true}};
  EXPECT_GT(
      Rejections(approximate, [](float a, float) { return a / 2 * std::erfc(-a * 0.70710678); }),
      kCount / 2);
}

TEST(PointwiseBounds, JudgeSaturatedActivationsOfHugeInputs) {
  const Trial trial = {kTfLiteBuiltinLogistic, {Floats({5e29, -5e29, kInfinity})}};
  EXPECT_EQ(Rejections(trial, [](float a, float) { return a > 0 ? 1 : 0; }), 0);
  EXPECT_EQ(Rejections(trial, [](float, float) { return std::nan(""); }), 3);
}

// Quantized operators, computed in float32.
std::vector<FloatAlgorithm> QuantizedAlgorithms() {
  const Operand a = SpreadCodes(Quantized(kTfLiteInt8, 0.031F, -9));
  const Operand b = SpreadCodes(Quantized(kTfLiteInt8, 0.017F, 21), 37);
  const Operand positive = SpreadCodes(Quantized(kTfLiteInt8, 0.02F, -150), 37);
  const TensorFormat out = Quantized(kTfLiteInt8, 0.053F, -30);
  const TensorFormat fine = Quantized(kTfLiteInt8, 0.013F, -100);
  return {
      {{kTfLiteBuiltinAdd, {a, b}, out}, [](float x, float y) { return x + y; }},
      {{kTfLiteBuiltinSub, {a, b}, out}, [](float x, float y) { return x - y; }},
      {{kTfLiteBuiltinMul, {a, b}, out}, [](float x, float y) { return x * y; }},
      {{kTfLiteBuiltinDiv, {a, positive}, out}, [](float x, float y) { return x / y; }},
      {{kTfLiteBuiltinSquaredDifference, {b, a}, out},
       [](float x, float y) { return (x - y) * (x - y); }},
      {{kTfLiteBuiltinPrelu, {a, b}, out}, [](float x, float y) { return x < 0 ? x * y : x; }},
      {{kTfLiteBuiltinLeakyRelu, {a}, out, TfLiteLeakyReluParams{0.3F}},
       [](float x, float) { return x < 0 ? 0.3F * x : x; }},
      {{kTfLiteBuiltinAbs, {a}, out}, [](float x, float) { return std::abs(x); }},
      {{kTfLiteBuiltinQuantize, {a}, out}, [](float x, float) { return x; }},
      {{kTfLiteBuiltinQuantize, {RandomFloats(-5, 7)}, out}, [](float x, float) { return x; }},
      {{kTfLiteBuiltinLogistic, {a}, Quantized(kTfLiteInt8, 0x1p-8, -128)},
       [](float x, float) { return ShaderLogistic(x); }},
      {{kTfLiteBuiltinHardSwish, {b}, fine},
       [](float x, float) { return x * std::clamp(x + 3, 0.0F, 6.0F) / 6; }},
      {{kTfLiteBuiltinSqrt, {positive}, fine}, [](float x, float) { return std::sqrt(x); }},
  };
}

// The rejections of an algorithm whose result, in output steps, is made whole by `round`.
int RejectionsWith(const FloatAlgorithm& real, float (*round)(float)) {
  const Quantization& output = real.trial.output.quantization;
  return Rejections(real.trial, [&](float a, float b) {
    const float steps = static_cast<float>(real.algorithm(a, b)) * (1 / output.scales[0]);
    return round(steps) + static_cast<float>(output.zero_points[0]);
  });
}

TEST(PointwiseBounds, AcceptAnyTieRuleButNotTruncationOrAShiftedZeroPoint) {
  for (const FloatAlgorithm& real : QuantizedAlgorithms()) {
    SCOPED_TRACE(OperatorName(real.trial.op));
    EXPECT_EQ(RejectionsWith(real, [](float steps) { return std::round(steps); }), 0);
    EXPECT_EQ(RejectionsWith(real, [](float steps) { return std::nearbyint(steps); }), 0);
    EXPECT_GT(RejectionsWith(real, [](float steps) { return std::trunc(steps); }), kCount / 10);
    EXPECT_GT(RejectionsWith(real, [](float steps) { return std::round(steps) + 1; }), kCount / 2);
  }
}

TEST(PointwiseBounds, AcceptAShortMultiplierOnlyWhereItIsAllowed) {
  // 101 times the multiplier is 100.4985. Raised by 2^-15, it passes 100.5.
  Trial trial = {kTfLiteBuiltinRelu,
                 {Codes(Quantized(kTfLiteInt8, 100.4985F / 101, 0), {101})},
                 Quantized(kTfLiteInt8, 1, 0)};
  const auto short_multiply = [](float a, float) { return a * (1 + 0x1p-15); };
  EXPECT_EQ(Rejections(trial, short_multiply), 1);
  trial.arithmetic.short_multiplier = true;
  EXPECT_EQ(Rejections(trial, short_multiply), 0);
}

TEST(PointwiseBounds, AcceptAnInt16StepTakenForAPowerOfTwoOnlyIfItIsNearOne) {
  const auto rejections = [](float factor) {
    const Trial trial = {kTfLiteBuiltinLogistic,
                         {SpreadCodes(Quantized(kTfLiteInt16, 0x1p-12F * factor, 0))},
                         Quantized(kTfLiteInt16, 0x1p-15F, 0)};
    return Rejections(trial, [factor](float a, float) {
      return std::round(0x1p15 / (1 + std::exp(-static_cast<double>(a) / factor)));
    });
  };
  EXPECT_EQ(rejections(1.0006F), 0);
  EXPECT_GT(rejections(1.002F), 0);
}

TEST(PointwiseBounds, AcceptAnInt16TableOnlyIfItInterpolatesFinely) {
  constexpr float kStep = 1e-4F;
  constexpr float kOutputStep = 1e-3F;
  const Trial trial = {kTfLiteBuiltinExp,
                       {SpreadCodes(Quantized(kTfLiteInt16, kStep, 0))},
                       Quantized(kTfLiteInt16, kOutputStep, 0)};
  const auto table = [=](double codes_per_segment, double interpolation) {
    return [=](float a, float) {
      const double position = std::round(a / kStep) / codes_per_segment;
      const auto knot = [&](double k) {
        return std::round(std::exp(k * codes_per_segment * kStep) / kOutputStep);
      };
      const double k = std::floor(position);
      return knot(k) + interpolation * (position - k) * (knot(k + 1) - knot(k));
    };
  };
  EXPECT_EQ(Rejections(trial, table(128, 1)), 0);
  EXPECT_GT(Rejections(trial, table(128, 0)), kCount / 4);
  EXPECT_GT(Rejections(trial, table(1024, 1)), kCount / 10);
}

Operand WithRadius(Operand operand, double radius) {
  operand.radii.assign(operand.values.size(), radius);
  return operand;
}

TEST(PointwiseBounds, LeaveAComparisonOpenOnlyWhereTheRadiiOverlap) {
  const Trial trial = {kTfLiteBuiltinLess,
                       {WithRadius(Floats({0.5, 0.95, 1.05, 1.5}), 0.1), Floats({1})},
                       {kTfLiteBool}};
  ASSERT_OK_AND_ASSIGN(const Expectation expectation, trial.Expect());
  EXPECT_EQ(expectation.lowest, std::vector<double>({1, 0, 0, 0}));
  EXPECT_EQ(expectation.highest, std::vector<double>({1, 1, 1, 0}));
}

TEST(PointwiseBounds, CompareCodesOnOneScaleExactly) {
  const TensorFormat format = Quantized(kTfLiteInt8, 0.001F, 0);
  const Trial trial = {
      kTfLiteBuiltinEqual, {Codes(format, {3, 4}), Codes(format, {3})}, {kTfLiteBool}};
  ASSERT_OK_AND_ASSIGN(const Expectation expectation, trial.Expect());
  EXPECT_EQ(expectation.lowest, std::vector<double>({1, 0}));
  EXPECT_EQ(expectation.highest, expectation.lowest);
}

// The node under test, which is the sample's last. Nothing for a sample with a node before it.
std::optional<Trial> TrialOf(const Sample& sample) {
  const Graph& graph = sample.model.graphs[0];
  const Node& node = graph.nodes.back();
  if (node.inputs != graph.inputs) return std::nullopt;
  Trial trial = {node.op, {}, graph.tensors[node.outputs[0]], node.options};
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    trial.inputs.push_back(
        LoadOperand(graph.tensors[node.inputs[i]], sample.input_sets[0][i].bytes.data(), false));
  }
  return trial;
}

// Gives the real inputs of `centre` radii of mixed sizes, and returns a trial from within them.
Trial Blur(Trial& centre, Random& random) {
  Trial moved = centre;
  for (size_t k = 0; k < centre.inputs.size(); ++k) {
    Operand& input = centre.inputs[k];
    if (!IsFloat(input.type) && !IsQuantized(input)) continue;
    for (double& value : moved.inputs[k].values) {
      input.radii.push_back(random.Pick<double>({0, 1e-4, 0.03, 0.6, 2}));
      value += input.radii.back() * random.Pick<double>({-1, 1, random.Real(-1, 1)});
    }
  }
  return moved;
}

// Returns how many elements moved and had a finite bound.
int ExpectRadiiToBeCarried(Trial centre, Random& random) {
  const Trial moved = Blur(centre, random);
  const Result bound = Compute(*centre.MakeCall()).value()[0];
  const Result actual = Compute(*moved.MakeCall()).value()[0];
  int checked = 0;
  for (size_t i = 0; i < bound.errors.size(); ++i) {
    const double distance = std::abs(actual.values[i] - bound.values[i]);
    if (std::isnan(distance) || distance == 0 || std::isinf(bound.errors[i])) continue;
    EXPECT_LE(distance, bound.errors[i] * (1 + 1e-9) + 1e-12) << "element " << i;
    ++checked;
  }
  return checked;
}

TEST(PointwiseBounds, CoverEveryInputWithinTheRadii) {
  Random random(7);
  for (const Kernel& kernel : PointwiseKernels()) {
    int checked = 0;
    bool takes_reals = false;
    for (const NamedCase& named : CasesOf(kernel.op, Level::kQuick)) {
      SCOPED_TRACE(named.name);
      const std::optional<Trial> trial = TrialOf(BuildSample(named.definition, 1).value());
      if (!trial.has_value()) continue;
      takes_reals = takes_reals || trial->inputs.back().type != kTfLiteBool;
      for (int round = 0; round < 10; ++round) checked += ExpectRadiiToBeCarried(*trial, random);
    }
    EXPECT_EQ(checked > 20, takes_reals) << OperatorName(kernel.op);
  }
}

}  // namespace
}  // namespace delcheck::pointwise
