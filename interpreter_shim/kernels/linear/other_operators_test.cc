// SVDF, RFFT2D, narrow weights, detection, and products that are computed in pieces.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "interpreter_shim/kernels/linear/node_test_util.h"
#include "interpreter_shim/kernels/pieces.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/flex_map.h"

namespace delcheck {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

auto Near(const std::vector<double>& values) { return Pointwise(DoubleNear(1e-6), values); }

TEST(Svdf, WeighsEachFiltersLastFeatures) {
  // The new features are 3 and -1, and they push 10 and 30 out.
  const TestNode node = {
      kTfLiteBuiltinSvdf,
      TfLiteSVDFParams{2, kTfLiteActNone, false},
      {Floats({1, 2}, {1, 2}), Floats({2, 2}, {1, 1, 1, -1}), Floats({2, 2}, {1, 2, 3, 4}),
       Floats({1}, {0.5}), Floats({1, 4}, {10, 20, 30, 40})},
      {}};
  const std::vector<Bounded> results = node.Run().value();
  EXPECT_THAT(results[0].expectation.exact, ElementsAre(20 + 6 + 120 - 4 + 0.5));
  EXPECT_THAT(results[1].expectation.exact, ElementsAre(20, 3, 40, -1));
}

TEST(Rfft2d, PadsAndTransformsBothAxes) {
  const TestNode node = {kTfLiteBuiltinRfft2d,
                         {},
                         {Floats({2, 3}, {1, 2, 3, 0, 1, 0}), Int32s({2, 4})},
                         {kTfLiteComplex64}};
  const std::vector<Bounded> spectrum = node.Run().value();
  EXPECT_THAT(spectrum[0].expectation.exact, Near({7, 0, -2, -3, 1, 0, 5, 0, -2, -1, 3, 0}));
  const TestNode length = {kTfLiteBuiltinComplexAbs, {}, {spectrum[0].operand}, {}};
  EXPECT_THAT(length.Expect().exact, Near({7, std::sqrt(13), 1, 5, std::sqrt(5), 3}));
}

TEST(FullyConnected, ReadsBlockScalesAndOldUnsignedWeights) {
  TensorFormat format = {kTfLiteInt4,
                         {1, 4},
                         {{1}, {0}, 0, 2, Buffer(MakeArray(kTfLiteFloat16, {2}, {0.5, 4}).bytes)}};
  const Operand blocks =
      LoadOperand(format, MakeArray(kTfLiteInt4, {4}, {1, -8, 7, 2}).bytes.data(), true);
  EXPECT_THAT(blocks.values, ElementsAre(0.5, -4, 28, 8));
  const Bytes codes = {1, 255, 128, 2};
  const Operand old = LoadOperand({kTfLiteUInt8, {1, 4}, {{0.5}, {0}}}, codes.data(), true);
  const TestNode node = {kTfLiteBuiltinFullyConnected, {}, {Filled({1, 4}, 1), old}, {}};
  EXPECT_THAT(node.Expect().exact, ElementsAre(-63));
}

TEST(Pieces, GiveTheSameValuesAndBoundsAsTheWhole) {
  constexpr int kRows = 1099;
  constexpr int kDepth = 256;
  static_assert(kRows * kDepth > kMostDecodedAtOnce);
  Random random(1);
  std::vector<double> codes(size_t{kRows} * kDepth);
  for (double& code : codes) code = random.Int(-2, 1);
  Quantization by_row;
  for (int row = 0; row < kRows; ++row)
    by_row.scales.push_back(static_cast<float>(random.Real(0.1, 1)));
  by_row.zero_points.resize(kRows);
  const Quantization by_block = {
      {1},
      {0},
      0,
      32,
      Buffer(MakeArray(kTfLiteFloat16, {}, RandomFloats({kRows * kDepth / 32}, 1, random).values)
                 .bytes)};

  const auto compare = [&](TestNode node, const TensorFormat& weights) {
    node.inputs[1] = LoadLazily(weights, Buffer(MakeArray(weights.type, {}, codes).bytes), true);
    ASSERT_TRUE(node.inputs[1]->values.empty());
    const Expectation in_pieces = node.Expect();
    node.inputs[1] = Decoded(*node.inputs[1]);
    EXPECT_EQ(in_pieces.exact, node.Expect().exact);
    EXPECT_THAT(in_pieces.highest, Pointwise(DoubleNear(1e-5), node.Expect().highest));
  };
  const Operand input = RandomFloats({3, kDepth}, 1, random);
  for (const TensorFormat& weights : {TensorFormat{kTfLiteInt2, {kRows, kDepth}, by_row},
                                      TensorFormat{kTfLiteInt4, {kRows, kDepth}, by_block}}) {
    compare({kTfLiteBuiltinFullyConnected, {}, {input, {}, RandomFloats({kRows}, 1, random)}, {}},
            weights);
    compare({kTfLiteBuiltinEmbeddingLookup, {}, {Int32s({kRows - 1, 0, 7, 7}), {}}, {}}, weights);
  }
  by_row.dimension = 1;
  compare({kTfLiteBuiltinBatchMatmul, {}, {input, {}}, {}}, {kTfLiteInt8, {kDepth, kRows}, by_row});
  compare({kTfLiteBuiltinConv2d,
           PlainOptions(kTfLiteBuiltinConv2d),
           {RandomFloats({1, 3, 3, 64}, 1, random), {}},
           {}},
          {kTfLiteFloat32, {kRows, 2, 2, 64}});
}

TEST(DetectionPostProcess, KeepsTheBestOfBoxesThatOverlap) {
  const Operand encodings = Floats({1, 3, 4}, {0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0});
  Operand scores = Floats({1, 3, 3}, {0, 0.5, 0.25, 0, 0.125, 0.75, 1, 0.375, 0.25});
  const Operand anchors = Floats({3, 4}, {0.5, 0.5, 1, 1, 0.5, 0.5, 1, 1, 0.5, 10.5, 1, 1});
  const Arithmetic arithmetic;
  Call call = {kTfLiteBuiltinCustom,          {},          {&encodings, &scores, &anchors},
               std::vector<TensorFormat>(4),  &arithmetic, {},
               "TFLite_Detection_PostProcess"};
  const std::string options = FlexMap::Pack({{"max_detections", 2},
                                             {"max_classes_per_detection", 1},
                                             {"num_classes", 2},
                                             {"nms_iou_threshold", 0.5F},
                                             {"y_scale", 10.0F},
                                             {"x_scale", 10.0F},
                                             {"h_scale", 5.0F},
                                             {"w_scale", 5.0F}});
  call.custom_options.assign(options.begin(), options.end());
  ASSERT_TRUE(InferShapes(call).ok());
  const std::vector<Bounded> results = ComputeBounded(call).value();
  EXPECT_THAT(results[0].expectation.exact, Near({0.1, 0, 1.1, 1, 0, 10, 1, 11}));
  EXPECT_THAT(results[1].expectation.exact, ElementsAre(1, 0));
  EXPECT_THAT(results[2].expectation.exact, ElementsAre(0.75, 0.375));
  EXPECT_FALSE(results[1].expectation.Accepts(0, 0));
  scores.values[1] = 0.75;
  EXPECT_FALSE(ComputeBounded(call).value()[1].expectation.Judgeable(0))
      << "a tie may go either way";
}

}  // namespace
}  // namespace delcheck
