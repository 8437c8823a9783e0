// Known values, refusals and versions of the convolutions and matrix products.
#include <limits>
#include <optional>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/linear/node_test_util.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr TfLitePadding kSame = kTfLitePaddingSame;
constexpr TfLitePadding kValid = kTfLitePaddingValid;

const Operand& Image() {
  static const auto* const image = new Operand(Floats({1, 3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
  return *image;
}

// The digits of a result show which pixel met which tap.
Operand Digits() { return Floats({1, 2, 2, 1}, {1000, 100, 10, 1}); }

TestNode Conv(TfLitePadding padding, int stride, int dilation, const Operand& input,
              const Operand& filter) {
  return {kTfLiteBuiltinConv2d,
          TfLiteConvParams{padding, stride, stride, kTfLiteActNone, dilation, dilation},
          {input, filter}};
}

TestNode TransposeConv(TfLitePadding padding, const std::vector<double>& output) {
  return {kTfLiteBuiltinTransposeConv,
          TfLiteTransposeConvParams{padding, 2, 1},
          {Int32s(output), Floats({1, 1, 3, 1}, {100, 10, 1}), Floats({1, 1, 2, 1}, {1, 2})}};
}

TestNode Dense(const Operand& input, const Operand& weights, bool keep_num_dims = false) {
  TfLiteFullyConnectedParams params = {};
  params.keep_num_dims = keep_num_dims;
  return {kTfLiteBuiltinFullyConnected, params, {input, weights, std::nullopt}, {input.type}};
}

TestNode MatMul(const Operand& left, const Operand& right, bool adj_x, bool adj_y) {
  return {kTfLiteBuiltinBatchMatmul, TfLiteBatchMatMulParams{adj_x, adj_y}, {left, right}};
}

TEST(Conv2d, SlidesPadsAtTheFarEdgeAndDilates) {
  EXPECT_THAT(Conv(kValid, 1, 1, Image(), Digits()).Expect().exact,
              ElementsAre(1245, 2356, 4578, 5689));
  EXPECT_THAT(Conv(kSame, 2, 1, Image(), Digits()).Expect().exact,
              ElementsAre(1245, 3060, 7800, 9000));
  EXPECT_THAT(Conv(kValid, 1, 2, Image(), Digits()).Expect().exact, ElementsAre(1379));
}

TEST(Conv2d, GivesEachGroupItsOwnInputChannels) {
  const TestNode node =
      Conv(kValid, 1, 1, Floats({1, 1, 1, 4}, {1, 2, 3, 4}), Floats({2, 1, 1, 2}, {10, 1, 1, 10}));
  EXPECT_THAT(node.Expect().exact, ElementsAre(12, 43));
}

TEST(Conv2d, AddsTheBiasBeforeTheClamp) {
  const TestNode node = {kTfLiteBuiltinConv2d,
                         TfLiteConvParams{kValid, 1, 1, kTfLiteActRelu6, 1, 1},
                         {Image(), Filled({1, 1, 1, 1}, 1), Floats({1}, {-2})}};
  EXPECT_THAT(node.Expect().exact, ElementsAre(0, 0, 1, 2, 3, 4, 5, 6, 6));
}

TEST(Conv2d, IsRightAcrossBlocksOfWindows) {
  Operand ramp = Filled({1, 300, 1, 200}, 0);
  for (size_t i = 0; i < ramp.values.size(); ++i) ramp.values[i] = static_cast<int>(i / 200);
  const Expectation sums = Conv(kValid, 1, 1, ramp, Filled({1, 2, 1, 200}, 1)).Expect();
  ASSERT_EQ(sums.exact.size(), 299);
  for (int row = 0; row < 299; ++row) EXPECT_EQ(sums.exact[row], 200 * (2 * row + 1));
}

TEST(DepthwiseConv2d, RepeatsEachInputChannel) {
  const TestNode node = {
      kTfLiteBuiltinDepthwiseConv2d,
      TfLiteDepthwiseConvParams{kValid, 1, 1, 2, kTfLiteActNone, 1, 1},
      {Floats({1, 1, 2, 2}, {1, 2, 3, 4}), Floats({1, 1, 2, 4}, {10, 1, 10, 1, 1, 10, 1, 10})}};
  EXPECT_THAT(node.Expect().exact, ElementsAre(13, 31, 24, 42));
}

TEST(TransposeConv, ScattersEachPixelAndCropsWhatPaddingAdded) {
  EXPECT_THAT(TransposeConv(kValid, {1, 1, 5, 1}).Expect().exact, ElementsAre(100, 10, 201, 20, 2));
  EXPECT_THAT(TransposeConv(kSame, {1, 1, 4, 1}).Expect().exact, ElementsAre(100, 10, 201, 20));
  EXPECT_THAT(TransposeConv(kSame, {1, 1, 3, 1}).Expect().exact, ElementsAre(10, 201, 20));
}

TEST(Conv3d, TakesFiltersWithTheOutputChannelsLast) {
  const TestNode node = {
      kTfLiteBuiltinConv3d,
      TfLiteConv3DParams{kValid, 1, 1, 1, 1, 1, 2},
      {Floats({1, 3, 1, 1, 1}, {1, 2, 3}), Floats({2, 1, 1, 1, 2}, {10, 1, 1, 10})}};
  EXPECT_THAT(node.Expect().exact, ElementsAre(13, 31));
}

TEST(Conv3dTranspose, TakesFiltersWithTheInputChannelsLast) {
  const TestNode node = {
      kTfLiteBuiltinConv3dTranspose,
      TfLiteConv3DTransposeParams{kValid, 1, 1, 1, 1, 1, 2},
      {Int32s({1, 3, 1, 1, 2}), Floats({2, 1, 1, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}),
       Floats({1, 1, 1, 1, 2}, {10, 1})}};
  EXPECT_THAT(node.Expect().exact, ElementsAre(12, 34, 0, 0, 56, 78));
}

TEST(FullyConnected, FlattensUnlessItKeepsTheRank) {
  const Operand input = Floats({2, 1, 2}, {1, 2, 3, 4});
  const Operand weights = Floats({3, 2}, {10, 1, 1, 10, 0, -1});
  EXPECT_THAT(Dense(input, weights).Expect().exact, ElementsAre(12, 21, -2, 34, 43, -4));
  EXPECT_EQ(Dense(input, weights).Expect().shape, Shape({2, 3}));
  EXPECT_EQ(Dense(input, weights, true).Expect().shape, Shape({2, 1, 3}));
}

TEST(FullyConnected, AddsBiasCodesToTheAccumulator) {
  TestNode node =
      Dense(Quantized(kTfLiteInt8, {1, 1}, 0.5, {4}), Quantized(kTfLiteInt8, {1, 1}, 0.5, {3}));
  node.inputs[2] = Int32s({8});
  node.output.quantization = {{0.5}, {-3}};
  EXPECT_THAT(node.Expect().exact, ElementsAre(7));  // (4 * 3 + 8) / 4 / 0.5 - 3
}

TEST(BatchMatMul, TakesAdjointsAndBroadcastsBothSides) {
  const Operand a = Floats({2, 2}, {1, 2, 3, 4});
  const Operand b = Floats({2, 2}, {10, 0, 1, 1});
  EXPECT_THAT(MatMul(a, b, false, false).Expect().exact, ElementsAre(12, 2, 34, 4));
  EXPECT_THAT(MatMul(a, b, true, false).Expect().exact, ElementsAre(13, 3, 24, 4));
  EXPECT_THAT(MatMul(a, b, false, true).Expect().exact, ElementsAre(10, 3, 30, 7));
  const Expectation outer =
      MatMul(Floats({2, 1, 1, 1}, {1, 2}), Floats({3, 1, 1}, {1, 10, 100}), false, false).Expect();
  EXPECT_EQ(outer.shape, Shape({2, 3, 1, 1}));
  EXPECT_THAT(outer.exact, ElementsAre(1, 10, 100, 2, 20, 200));
}

TEST(LinearOperators, RunOnAnEmptyBatch) {
  EXPECT_EQ(Conv(kSame, 1, 1, Filled({0, 3, 3, 1}, 0), Digits()).Expect().shape,
            Shape({0, 3, 3, 1}));
  EXPECT_EQ(Dense(Filled({0, 2}, 0), Filled({3, 2}, 1)).Expect().shape, Shape({0, 3}));
  EXPECT_THAT(MatMul(Filled({2, 0}, 0), Filled({0, 1}, 0), true, true).Run().status().message(),
              HasSubstr("cannot be multiplied"));
  EXPECT_THAT(MatMul(Filled({2, 0}, 0), Filled({0, 1}, 0), false, false).Expect().exact,
              ElementsAre(0, 0));
}

TEST(LinearOperators, RefuseOperandsThatDoNotFit) {
  const auto error = [](const TestNode& node) { return ErrorOf(node.Run()); };
  EXPECT_THAT(error(Conv(kSame, 0, 1, Image(), Digits())), HasSubstr("stride"));
  EXPECT_THAT(error(Conv(kSame, 1, std::numeric_limits<int>::max(), Image(), Digits())),
              HasSubstr("too large"));
  EXPECT_THAT(error(Conv(kSame, 1, 1, Image(), Filled({1, 1, 1, 2}, 1))),
              HasSubstr("does not fit"));
  EXPECT_THAT(error(Conv(kSame, 1, 1, Filled({1, 1, 1, 2}, 1), Filled({3, 1, 1, 1}, 1))),
              HasSubstr("does not fit"));
  EXPECT_THAT(error(Conv(kSame, 1, 1, Image(), Filled({1, 1, 1, 0}, 1))), HasSubstr("empty"));
  EXPECT_THAT(error(TransposeConv(kSame, {2, 1, 4, 1})), HasSubstr("batch size"));
  EXPECT_THAT(error(TransposeConv(kSame, {1, 1, 4, 2})), HasSubstr("channels"));
  EXPECT_THAT(error(TransposeConv(kSame, {1, -1, 4, 1})), HasSubstr("negative"));
  EXPECT_THAT(error(TransposeConv(kSame, {1, 4, 1})), HasSubstr("one entry for each"));
  EXPECT_THAT(error(Dense(Filled({5}, 1), Filled({3, 2}, 1))), HasSubstr("cannot be multiplied"));
  EXPECT_THAT(error(Dense(Filled({4}, 1), Filled({3, 2}, 1), true)),
              HasSubstr("cannot be multiplied"));

  TestNode short_bias = Dense(Filled({2}, 1), Filled({3, 2}, 1));
  short_bias.inputs[2] = Filled({2}, 0);
  EXPECT_THAT(error(short_bias), HasSubstr("for 3 channels"));
  Operand unscaled = Quantized(kTfLiteInt8, {1, 1}, 1, {1});
  unscaled.quantization = {};
  EXPECT_THAT(error(Dense(Filled({1}, 1), unscaled)), HasSubstr("need a scale"));
}

TEST(LinearOperators, CarryTheConvertersVersions) {
  const auto version = [](const TestNode& node) { return OperatorVersion(node.MakeCall()); };
  const Operand int8 = Quantized(kTfLiteInt8, {2, 1, 1, 1}, 1, {1, 1});
  EXPECT_EQ(version(Conv(kSame, 1, 1, Image(), Digits())), 1);
  EXPECT_EQ(version(Conv(kSame, 1, 1, Image(), int8)), 2);
  EXPECT_EQ(version(Conv(kSame, 1, 1, int8, int8)), 3);
  EXPECT_EQ(version(Conv(kSame, 1, 1, Filled({1, 1, 1, 2}, 1), Filled({2, 1, 1, 1}, 1))), 6);
  TestNode dense = Dense(Filled({2}, 1), Filled({3, 2}, 1), true);
  EXPECT_EQ(version(dense), 5);
  dense.inputs.pop_back();
  EXPECT_EQ(version(dense), 6);
  EXPECT_EQ(version(Dense(Filled({2}, 1), Quantized(kTfLiteInt8, {1, 2}, 1, {1, 1}), false)), 12);
  EXPECT_EQ(version(Dense(Filled({1}, 1), Quantized(kTfLiteInt8, {2, 1}, 1, {1, 1}), false)), 3);

  TestNode wide = {kTfLiteBuiltinTransposeConv,
                   {},
                   {Int32s({1, 1, 1, 2}), int8, Quantized(kTfLiteInt16, {1, 1, 1, 1}, 1, {1})}};
  EXPECT_EQ(version(wide), 2);
  wide.inputs.emplace_back(Quantized(kTfLiteInt64, {2}, 1, {0, 0}));
  EXPECT_EQ(version(wide), 3);
  wide.options = TfLiteTransposeConvParams{kTfLitePaddingSame, 1, 1, kTfLiteActRelu};
  EXPECT_EQ(version(wide), 4);
}

}  // namespace
}  // namespace delcheck
