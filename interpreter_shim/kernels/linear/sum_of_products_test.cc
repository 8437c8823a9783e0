// The bound from both sides: every legal way to compute a sum passes, and small mistakes fail.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "interpreter_shim/kernels/linear/matrix.h"
#include "interpreter_shim/kernels/linear/node_test_util.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

using Values = std::vector<double>;
using Rounding = double (*)(double);

double ToFloat(double x) { return static_cast<float>(x); }
double ToHalf(double x) { return RoundToType(kTfLiteFloat16, x); }
double Unrounded(double x) { return x; }
double TruncatedToFloat(double x) {
  const auto nearest = static_cast<float>(x);
  return std::abs(nearest) > std::abs(x) ? std::nextafter(nearest, 0.0F) : nearest;
}

// The share of outputs that the expectation accepts.
double Accepted(const Expectation& expectation, const Values& outputs) {
  int accepted = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_TRUE(expectation.Judgeable(i));
    accepted += expectation.Accepts(i, outputs[i]) ? 1 : 0;
  }
  return accepted / static_cast<double>(outputs.size());
}

// A FULLY_CONNECTED node, and implementations of it.
struct Dense : TestNode {
  Dense(const Operand& input, const Operand& weights, const TensorFormat& format = {})
      : TestNode{kTfLiteBuiltinFullyConnected, {}, {input, weights}, format} {}

  // `sum` gets each output's products, from operands that went through `load`.
  Values Outputs(Rounding load, const std::function<double(Values)>& sum) const {
    const Values& x = inputs[0]->values;
    const Values& w = inputs[1]->values;
    const size_t depth = inputs[1]->shape[1];
    Values outputs;
    for (size_t row = 0; row < x.size(); row += depth) {
      for (size_t unit = 0; unit < w.size(); unit += depth) {
        Values products(depth);
        for (size_t k = 0; k < depth; ++k) products[k] = load(x[row + k]) * load(w[unit + k]);
        outputs.push_back(sum(products));
      }
    }
    return outputs;
  }
};

Dense RandomDense(int depth) {
  Random random(depth);
  const Operand input = RandomFloats({10, depth}, 4, random);
  return {input, RandomFloats({20, depth}, 1, random)};
}

double InOrder(const Values& products, Rounding round) {
  return std::accumulate(products.begin(), products.end(), 0.0,
                         [round](double sum, double p) { return round(sum + round(p)); });
}

double InFloat(const Values& products) { return InOrder(products, ToFloat); }
double InHalf(const Values& products) { return InOrder(products, ToHalf); }
double StoredAsHalf(const Values& products) { return ToHalf(InFloat(products)); }

double Fused(const Values& products) {
  return std::accumulate(products.begin(), products.end(), 0.0,
                         [](double sum, double p) { return ToFloat(sum + p); });
}

// The partial sums grow as large as they can.
double Sorted(Values products) {
  std::sort(products.begin(), products.end());
  return InFloat(products);
}

double InLanes(const Values& products) {
  Values lanes(8);
  for (size_t k = 0; k < products.size(); ++k) lanes[k % 8] = ToFloat(lanes[k % 8] + products[k]);
  return InFloat(lanes);
}

double WithoutLastTerm(Values products) {
  products.pop_back();
  return InFloat(products);
}

class FloatSum : public testing::TestWithParam<int> {
 protected:
  const Dense dense_ = RandomDense(GetParam());
};

TEST_P(FloatSum, PassesInAnyOrder) {
  const Expectation expectation = dense_.Expect();
  EXPECT_EQ(Accepted(expectation, dense_.Outputs(Unrounded, InFloat)), 1);
  EXPECT_EQ(Accepted(expectation, dense_.Outputs(Unrounded, Fused)), 1);
  EXPECT_EQ(Accepted(expectation, dense_.Outputs(Unrounded, Sorted)), 1);
  EXPECT_EQ(Accepted(expectation, dense_.Outputs(Unrounded, InLanes)), 1);
}

TEST_P(FloatSum, PassesInFp16OnlyWhereThatIsDeclared) {
  const Values stored = dense_.Outputs(ToHalf, StoredAsHalf);
  EXPECT_EQ(Accepted(dense_.Expect({Precision::kFp16Storage}), stored), 1);
  EXPECT_EQ(Accepted(dense_.Expect({Precision::kFp16}), dense_.Outputs(ToHalf, InHalf)), 1);
  EXPECT_LT(Accepted(dense_.Expect(), stored), 0.5);
}

TEST_P(FloatSum, PassesTruncatedWhereThatIsAllowed) {
  Arithmetic truncating;
  truncating.truncation = true;
  const auto truncated = [](const Values& products) { return InOrder(products, TruncatedToFloat); };
  EXPECT_EQ(Accepted(dense_.Expect(truncating), dense_.Outputs(Unrounded, truncated)), 1);
}

TEST_P(FloatSum, FailsWithoutOneTerm) {
  EXPECT_LT(Accepted(dense_.Expect(), dense_.Outputs(Unrounded, WithoutLastTerm)), 0.05);
}

INSTANTIATE_TEST_SUITE_P(Depths, FloatSum, testing::Values(1, 9, 64));

TEST(WholeNumbers, AddUpExactlyAsFarAsTheAccumulatorHoldsThem) {
  const Dense within(Filled({1, 2048}, 1), Filled({1, 2048}, 1));
  const Expectation exact = within.Expect({Precision::kFp16});
  EXPECT_EQ(exact.lowest[0], 2048);
  EXPECT_EQ(exact.highest[0], 2048);

  // An fp16 accumulator stalls at 2,048.
  const Dense beyond(Filled({1, 2100}, 1), Filled({1, 2100}, 1));
  const Values stalled = beyond.Outputs(ToHalf, InHalf);
  EXPECT_EQ(Accepted(beyond.Expect({Precision::kFp16}), stalled), 1);
  EXPECT_EQ(Accepted(beyond.Expect({Precision::kFp16Storage}), stalled), 0);
}

TEST(PartialSums, ThatMayOverflowCannotBeJudged) {
  const Dense cancelling(Floats({1, 2}, {300, -300}), Filled({1, 2}, 300));
  EXPECT_FALSE(cancelling.Expect({Precision::kFp16}).Judgeable(0));
  EXPECT_TRUE(cancelling.Expect({Precision::kFp16Storage}).Judgeable(0));
}

TEST(Radii, OfBothOperandsReachTheOutput) {
  Dense dense(Floats({1, 2}, {2, -3}), Floats({1, 2}, {5, 7}));
  dense.inputs[0]->radii = {0.5, 0};
  dense.inputs[1]->radii = {0, 0.25};
  EXPECT_NEAR(dense.Expect().highest[0], -11 + 0.5 * 5 + 3 * 0.25, 1e-4);
  dense.inputs[0]->radii[0] = kInfinity;
  dense.inputs[1]->values[0] = 0;
  EXPECT_FALSE(dense.Expect().Judgeable(0));
}

// --- Quantized ---

Operand RandomCodes(TfLiteType type, const Shape& shape, float scale, Random& random) {
  Values codes(ElementCount(shape));
  const int most = static_cast<int>(RangeOf(type).highest);
  for (double& code : codes) code = random.Int(-most, most);
  return Quantized(type, shape, scale, codes);
}

class Requantization : public testing::Test {
 protected:
  static constexpr float kInputScale = 0.037F;
  static constexpr float kWeightScale = 0.0051F;
  static constexpr float kOutputScale = 0.7F;
  static constexpr double kUnit = double{kInputScale} * kWeightScale;
  static constexpr double kMultiplier = kUnit / kOutputScale;

  static Dense Layer(TfLiteType type) {
    Random random(7);
    const Operand input = RandomCodes(type, {100, 16}, kInputScale, random);
    return {input, RandomCodes(kTfLiteInt8, {50, 16}, kWeightScale, random),
            TensorFormat{type, {}, {{kOutputScale}, {0}}}};
  }

  // `scheme` takes the accumulator to a code.
  static double Share(const Dense& layer, Rounding scheme, const Arithmetic& arithmetic = {}) {
    return Accepted(layer.Expect(arithmetic), layer.Outputs(Unrounded, [&](const Values& products) {
      return scheme(std::round(InOrder(products, Unrounded) / kUnit));
    }));
  }

  static double Twice(double accumulator) {
    int shift = 0;
    const double fraction = std::frexp(kMultiplier, &shift);
    return std::round(std::ldexp(std::floor(accumulator * fraction + 0.5), shift));
  }

  static double ShortMultiplier(double accumulator) {
    int shift = 0;
    const double multiplier = std::round(std::ldexp(std::frexp(kMultiplier, &shift), 15));
    return std::round(std::ldexp(accumulator * multiplier, shift - 15));
  }

  const Dense int8_ = Layer(kTfLiteInt8);
};

TEST_F(Requantization, PassesByEveryUsualScheme) {
  EXPECT_EQ(Share(int8_, [](double a) { return std::floor(a * kMultiplier + 0.5); }), 1);
  EXPECT_EQ(Share(int8_, [](double a) { return std::rint(ToFloat(a * ToFloat(kMultiplier))); }), 1);
  EXPECT_EQ(Share(int8_, Twice), 1);
  EXPECT_EQ(Share(Layer(kTfLiteInt16), ShortMultiplier), 1);
  Arithmetic allowed;
  allowed.short_multiplier = true;
  EXPECT_EQ(Share(int8_, ShortMultiplier, allowed), 1);
}

TEST_F(Requantization, PassesWhenComputedInTheDeclaredFloatType) {
  const auto in_float = [](const Values& p) { return std::round(InFloat(p) / kOutputScale); };
  const auto in_half = [](const Values& p) { return std::round(InHalf(p) / kOutputScale); };
  EXPECT_EQ(Accepted(int8_.Expect(), int8_.Outputs(ToFloat, in_float)), 1);
  EXPECT_EQ(Accepted(int8_.Expect({Precision::kFp16}), int8_.Outputs(ToHalf, in_half)), 1);
  EXPECT_LT(Accepted(int8_.Expect(), int8_.Outputs(ToHalf, in_half)), 1);
}

TEST_F(Requantization, FailsWhenTruncatedOrOffByOne) {
  EXPECT_LT(Share(int8_, [](double a) { return std::floor(a * kMultiplier); }), 0.55);
  EXPECT_LT(Share(int8_, [](double a) { return std::round(a * kMultiplier) + 1; }), 0.01);
  EXPECT_LT(Share(Layer(kTfLiteInt16), [](double a) { return std::floor(a * kMultiplier); }), 0.7);
}

// The same layer, with each row of its input rounded to `levels` steps on either side of 0.
Values DynamicRangeOutputs(Dense dense, double levels) {
  Values& x = dense.inputs[0]->values;
  const int depth = dense.inputs[0]->shape[1];
  for (auto row = x.begin(); row != x.end(); row += depth) {
    const auto [least, most] = std::minmax_element(row, row + depth);
    const double step = std::max(-*least, *most) / levels;
    std::transform(row, row + depth, row, [&](double v) { return std::round(v / step) * step; });
  }
  return dense.Outputs(Unrounded, InFloat);
}

TEST(DynamicRange, AllowsEightBitsOfEachRowAndNoFewer) {
  Random random(3);
  Operand input = RandomFloats({20, 4}, 4, random);
  // One large row must not loosen the others.
  for (int k = 0; k < 4; ++k) input.values[k] *= 64;
  const Dense dense(input, RandomCodes(kTfLiteInt8, {20, 4}, 0.01F, random));
  EXPECT_EQ(Accepted(dense.Expect(), dense.Outputs(Unrounded, InFloat)), 1);
  EXPECT_EQ(Accepted(dense.Expect(), DynamicRangeOutputs(dense, 127)), 1);
  EXPECT_LT(Accepted(dense.Expect(), DynamicRangeOutputs(dense, 63)), 0.95);
}

// --- Winograd ---

// m x tile x m', in float32, for a square tile.
Values Transform(const std::vector<Values>& m, const Values& tile) {
  const auto apply = [&m](const Values& in) {
    const size_t columns = in.size() / m[0].size();
    Values transposed;
    for (size_t column = 0; column < columns; ++column) {
      for (const Values& row : m) {
        Values products;
        for (size_t k = 0; k < row.size(); ++k) {
          products.push_back(ToFloat(row[k]) * in[k * columns + column]);
        }
        transposed.push_back(InFloat(products));
      }
    }
    return transposed;
  };
  return apply(apply(tile));
}

// F(4x4, 3x3), with the points 0, 1, -1, 2, -2 and infinity.
Values Winograd(const Values& image, const Values& filter) {
  Values spectrum = Transform({{4, 0, -5, 0, 1, 0},
                               {0, -4, -4, 1, 1, 0},
                               {0, 4, -4, -1, 1, 0},
                               {0, -2, -1, 2, 1, 0},
                               {0, 2, -1, -2, 1, 0},
                               {0, 4, 0, -5, 0, 1}},
                              image);
  const Values gains = Transform({{1 / 4.0, 0, 0},
                                  {-1 / 6.0, -1 / 6.0, -1 / 6.0},
                                  {-1 / 6.0, 1 / 6.0, -1 / 6.0},
                                  {1 / 24.0, 1 / 12.0, 1 / 6.0},
                                  {1 / 24.0, -1 / 12.0, 1 / 6.0},
                                  {0, 0, 1}},
                                 filter);
  for (size_t i = 0; i < spectrum.size(); ++i) spectrum[i] = ToFloat(spectrum[i] * gains[i]);
  return Transform(
      {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}},
      spectrum);
}

TEST(Winograd, PassesOnlyWhereItIsAllowedAndHidesNoDroppedTap) {
  Arithmetic allowed;
  allowed.winograd = true;
  Random random(1);
  int strictly_rejected = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Operand image = RandomFloats({1, 6, 6, 1}, 4, random);
    if (trial % 4 == 0) image.values[14] = 100;
    Operand filter = RandomFloats({1, 3, 3, 1}, 1, random);
    const TestNode node = {
        kTfLiteBuiltinConv2d, PlainOptions(kTfLiteBuiltinConv2d), {image, filter}};
    const Values outputs = Winograd(image.values, filter.values);
    EXPECT_EQ(Accepted(node.Expect(allowed), outputs), 1);
    strictly_rejected += Accepted(node.Expect(), outputs) < 1 ? 1 : 0;
    filter.values[8] = 0;
    EXPECT_LT(Accepted(node.Expect(allowed), Winograd(image.values, filter.values)), 1);
  }
  EXPECT_GT(strictly_rejected, 50);
}

// Every size leaves a remainder after whole blocks, panels and tiles.
TEST(AddMatrixProduct, AgreesWithPlainLoopsInBothLayouts) {
  constexpr int kRows = 134;
  constexpr int kDepth = 259;
  constexpr int kChannels = 11;
  constexpr int kStride = kChannels + 2;
  Values input(kRows * kDepth);
  Values weights(kDepth * kChannels);
  for (int i = 0; i < input.size(); ++i) input[i] = i % 23 - 11;
  for (int i = 0; i < weights.size(); ++i) weights[i] = i % 17 - 8;
  for (const WeightLayout layout : {WeightLayout::kChannelsFirst, WeightLayout::kChannelsLast}) {
    Values sums(kRows * kStride, 1);
    Values expected = sums;
    for (int i = 0; i < kRows * kDepth; ++i) {
      for (int channel = 0; channel < kChannels; ++channel) {
        const int term = i % kDepth;
        const int at = layout == WeightLayout::kChannelsFirst ? channel * kDepth + term
                                                              : term * kChannels + channel;
        expected[i / kDepth * kStride + channel] += input[i] * weights[at];
      }
    }
    AddMatrixProduct({kRows, kDepth, kChannels, layout, kStride}, input.data(), weights.data(),
                     sums.data());
    EXPECT_EQ(sums, expected);
  }
}

}  // namespace
}  // namespace delcheck
