// Known values, radii and versions of the kernels in this folder.
#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/movement/kernels_test_util.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck::movement_test {
namespace {

using ::testing::ElementsAre;

void ExpectOutputs(TestNode node, const std::vector<Operand>& expected) {
  SCOPED_TRACE(OperatorName(node.op));
  node.outputs.assign(expected.begin(), expected.end());
  ASSERT_OK_AND_ASSIGN(const std::vector<Operand> outputs, Evaluate(node));
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(outputs[i].shape, expected[i].shape);
    EXPECT_EQ(outputs[i].values, expected[i].values);
  }
}

void Expect(const TestNode& node, const Shape& shape, const std::vector<double>& values) {
  ExpectOutputs(node, {Floats(shape, values)});
}

Operand Quantized(TfLiteType type, float scale, int zero_point, Operand reals) {
  reals.quantization = {{scale}, {zero_point}};
  return As(type, reals);
}

Operand Inexact(Operand operand, const std::vector<double>& radii) {
  operand.radii = radii;
  return operand;
}

// The codes or floats that a correct delegate may give for the first output.
Expectation Legal(const TestNode& node) {
  Call call = node.ToCall();
  EXPECT_OK(InferShapes(call));
  return ComputeBounded(call).value()[0].expectation;
}

TEST(ReshapeTest, ChangesOnlyTheShape) {
  const Operand input = Counting({2, 1, 3});
  ExpectOutputs({kTfLiteBuiltinReshape, {input, Vector({3, -1})}}, {Counting({3, 2})});
  ExpectOutputs({kTfLiteBuiltinReshape, {input}, TfLiteReshapeParams{{6}, 1}}, {Counting({6})});
  ExpectOutputs({kTfLiteBuiltinReshape, {Counting({1})}, TfLiteReshapeParams{{0}, 1}},
                {Counting({})});
  ExpectOutputs({kTfLiteBuiltinReshape, {Counting({0, 6}), Vector({0, -1, 2})}},
                {Counting({0, 3, 2})});
  ExpectOutputs({kTfLiteBuiltinSqueeze, {input}}, {Counting({2, 3})});
  ExpectOutputs({kTfLiteBuiltinSqueeze, {Counting({1, 2, 1})}, TfLiteSqueezeParams{{-1}, 1}},
                {Counting({1, 2})});
  ExpectOutputs({kTfLiteBuiltinExpandDims, {input, Scalar(-1)}}, {Counting({2, 1, 3, 1})});
  ExpectOutputs({kTfLiteBuiltinDensify, {input}}, {input});
}

TEST(ReshapeTest, KeepsCodesWhenTheQuantizationDiffers) {
  const Operand codes_12_and_7 = Quantized(kTfLiteInt8, 0.5, 10, Floats({2}, {1, -1.5}));
  const Expectation legal = Legal(
      {kTfLiteBuiltinReshape, {codes_12_and_7, Vector({2})}, {}, {{kTfLiteInt8, {}, {{3}, {-4}}}}});
  EXPECT_THAT(legal.lowest, ElementsAre(12, 7));
  EXPECT_THAT(legal.highest, ElementsAre(12, 7));
}

TEST(JoinTest, JoinsAlongAnyAxis) {
  const Operand a = Counting({2, 2});
  const Operand b = Floats({2, 2}, {5, 6, 7, 8});
  Expect({kTfLiteBuiltinConcatenation, {a, Floats({2, 1}, {8, 9})}, TfLiteConcatenationParams{-1}},
         {2, 3}, {1, 2, 8, 3, 4, 9});
  Expect({kTfLiteBuiltinConcatenation, {Floats({}, {4}), Floats({}, {5})}}, {2}, {4, 5});
  Expect({kTfLiteBuiltinPack, {a, b}, TfLitePackParams{2, -2}}, {2, 2, 2},
         {1, 2, 5, 6, 3, 4, 7, 8});
}

TEST(JoinTest, ConcatenationRescalesAndAcceptsTwoCodesOnlyAtATie) {
  const Operand fine = Quantized(kTfLiteUInt8, 0.125, 100, Floats({3}, {0.75, 2.5, -12}));
  const Expectation legal =
      Legal({kTfLiteBuiltinConcatenation, {fine}, {}, {{kTfLiteUInt8, {}, {{1}, {10}}}}});
  EXPECT_THAT(legal.lowest, ElementsAre(11, 12, 0));  // Truncation would give 10.
  EXPECT_THAT(legal.highest, ElementsAre(11, 13, 0));
}

TEST(JoinTest, PartsAlongAnyAxis) {
  ExpectOutputs({kTfLiteBuiltinSplit, {Scalar(-1), Counting({2, 2})}, TfLiteSplitParams{2}},
                {Floats({2, 1}, {1, 3}), Floats({2, 1}, {2, 4})});
  ExpectOutputs(
      {kTfLiteBuiltinSplitV, {Counting({2, 3}), Vector({-1, 1}), Scalar(1)}, TfLiteSplitVParams{2}},
      {Floats({2, 2}, {1, 2, 4, 5}), Floats({2, 1}, {3, 6})});
  ExpectOutputs({kTfLiteBuiltinUnpack, {Counting({3, 2})}, TfLiteUnpackParams{2, 1}},
                {Floats({3}, {1, 3, 5}), Floats({3}, {2, 4, 6})});
}

TEST(PadTest, FillsTheMargins) {
  const Operand paddings = Indices({2, 2}, {1, 0, 0, 1});
  Expect({kTfLiteBuiltinPad, {Counting({1, 2}), paddings}}, {2, 3}, {0, 0, 0, 1, 2, 0});
  Expect({kTfLiteBuiltinPadv2, {Counting({1, 2}), paddings, Floats({}, {9})}}, {2, 3},
         {9, 9, 9, 1, 2, 9});
  const std::vector<Operand> inputs = {Counting({3}), Indices({1, 2}, {2, 1})};
  Expect({kTfLiteBuiltinMirrorPad, inputs, TfLiteMirrorPaddingParams{kTfLiteMirrorPaddingReflect}},
         {6}, {3, 2, 1, 2, 3, 2});
  Expect(
      {kTfLiteBuiltinMirrorPad, inputs, TfLiteMirrorPaddingParams{kTfLiteMirrorPaddingSymmetric}},
      {6}, {2, 1, 1, 2, 3, 3});
}

TEST(PadTest, QuantizedPaddingIsExactlyTheZeroPoint) {
  const Operand input = Quantized(kTfLiteInt8, 0.5, -7, Counting({1}));
  const Expectation legal =
      Legal({kTfLiteBuiltinPad, {input, Indices({1, 2}, {1, 0})}, {}, {input}});
  EXPECT_THAT(legal.lowest, ElementsAre(-7, -5));
  EXPECT_THAT(legal.highest, ElementsAre(-7, -5));
}

TEST(PadTest, Repeats) {
  Expect({kTfLiteBuiltinTile, {Counting({2, 1}), Vector({2, 2})}}, {4, 2},
         {1, 1, 2, 2, 1, 1, 2, 2});
  Expect({kTfLiteBuiltinBroadcastTo, {Counting({2, 1}), Vector({1, 2, 3})}}, {1, 2, 3},
         {1, 1, 1, 2, 2, 2});
}

TEST(SliceTest, ReadsAndWritesABox) {
  Expect({kTfLiteBuiltinSlice, {Counting({2, 3}), Vector({1, 1}), Vector({1, -1})}}, {1, 2},
         {5, 6});
  Expect({kTfLiteBuiltinDynamicUpdateSlice,
          {Counting({2, 3}), Floats({1, 2}, {8, 9}), Vector({-1, 5})}},
         {2, 3}, {1, 8, 9, 4, 5, 6});
}

TEST(SliceTest, StridedSliceFollowsNumPy) {
  const auto slice = [](const Shape& shape, const std::vector<double>& begin,
                        const std::vector<double>& end, const std::vector<double>& strides,
                        TfLiteStridedSliceParams masks) {
    return TestNode{kTfLiteBuiltinStridedSlice,
                    {Counting(shape), Vector(begin), Vector(end), Vector(strides)},
                    masks};
  };
  Expect(slice({6}, {-5}, {99}, {2}, {}), {3}, {2, 4, 6});                 // [-5:99:2]
  Expect(slice({6}, {4}, {-9}, {-3}, {}), {2}, {5, 2});                    // [4:-9:-3]
  Expect(slice({6}, {4}, {2}, {1}, {}), {0}, {});                          // [4:2]
  Expect(slice({3}, {1}, {1}, {-1}, {1, 1}), {3}, {3, 2, 1});              // [::-1]
  Expect(slice({2, 3}, {-1}, {0}, {1}, {0, 0, 0, 0, 1}), {3}, {4, 5, 6});  // [-1]
  Expect(slice({2, 3}, {0, 0, 2}, {0, 0, 3}, {1, 1, 1}, {0, 0, 1, 2, 4}), {2, 1},
         {3, 6});                                                            // [..., None, 2]
  Expect(slice({3}, {0, 1}, {0, 2}, {1, 1}, {0, 0, 1}), {1}, {2});           // [..., 1:2]
  Expect(slice({6}, {2}, {3}, {1}, {0, 0, 0, 0, 0, true}), {3}, {3, 4, 5});  // [2:2+3]
}

TEST(PermuteTest, TransposesAndReverses) {
  Expect({kTfLiteBuiltinTranspose, {Counting({2, 1, 3}), Vector({-1, 0, 1})}}, {3, 2, 1},
         {1, 4, 2, 5, 3, 6});
  Expect({kTfLiteBuiltinReverseV2, {Counting({2, 3}), Vector({-1})}}, {2, 3}, {3, 2, 1, 6, 5, 4});
  Expect({kTfLiteBuiltinReverseSequence,
          {Counting({2, 3}), Vector({2, 3})},
          TfLiteReverseSequenceParams{1, 0}},
         {2, 3}, {2, 1, 3, 6, 5, 4});
}

TEST(PermuteTest, TradesSpaceForDepthAndBatch) {
  Expect({kTfLiteBuiltinSpaceToDepth, {Counting({1, 2, 4, 1})}, TfLiteSpaceToDepthParams{2}},
         {1, 1, 2, 4}, {1, 2, 5, 6, 3, 4, 7, 8});
  Expect({kTfLiteBuiltinDepthToSpace, {Counting({1, 1, 2, 4})}, TfLiteDepthToSpaceParams{2}},
         {1, 2, 4, 1}, {1, 2, 5, 6, 3, 4, 7, 8});
  Expect({kTfLiteBuiltinSpaceToBatchNd,
          {Counting({1, 2, 3, 1}), Vector({2, 2}), Indices({2, 2}, {0, 0, 1, 0})}},
         {4, 1, 2, 1}, {0, 2, 1, 3, 0, 5, 4, 6});
  Expect(
      {kTfLiteBuiltinBatchToSpaceNd, {Counting({2, 3, 1}), Vector({2}), Indices({1, 2}, {1, 0})}},
      {1, 5, 1}, {4, 2, 5, 3, 6});
}

TEST(GatherTest, FollowsIndices) {
  const Operand table = Counting({2, 3});
  Expect({kTfLiteBuiltinGather, {table, Vector({2, 0})}, TfLiteGatherParams{-1, 0}}, {2, 2},
         {3, 1, 6, 4});
  Expect({kTfLiteBuiltinGather, {table, Vector({2, 0})}, TfLiteGatherParams{1, 1}}, {2}, {3, 4});
  Expect({kTfLiteBuiltinGatherNd, {table, Indices({2, 2}, {1, 2, 0, 1})}}, {2}, {6, 2});
  Expect({kTfLiteBuiltinGatherNd, {table, Vector({1})}}, {3}, {4, 5, 6});
  Expect({kTfLiteBuiltinEmbeddingLookup, {Vector({1}), Quantized(kTfLiteInt8, 0.5, 0, table)}},
         {1, 3}, {4, 5, 6});
  Expect({kTfLiteBuiltinScatterNd, {Indices({3, 1}, {2, 0, 2}), Counting({3}), Vector({4})}}, {4},
         {2, 0, 4, 0});
  Expect({kTfLiteBuiltinOneHot,
          {Vector({1, 5, 0}), Scalar(2), Floats({}, {7}), Floats({}, {3})},
          TfLiteOneHotParams{0}},
         {2, 3}, {3, 3, 7, 7, 3, 3});
}

TEST(GatherTest, ScatterRoundsOnlyWhereUpdatesMeet) {
  const Operand updates = Floats({3}, {1, 1 + 0x1p-20, 0x1p-14});
  const Expectation legal =
      Legal({kTfLiteBuiltinScatterNd, {Indices({3, 1}, {1, 0, 1}), updates, Vector({2})}});
  EXPECT_EQ(legal.lowest[0], legal.highest[0]);
  // Far too narrow for a dropped update, or for an fp16 sum: both give 1.
  EXPECT_NEAR(legal.lowest[1], 1 + 0x1p-14, 0x1p-22);
  EXPECT_NEAR(legal.highest[1], 1 + 0x1p-14, 0x1p-22);
}

TEST(GatherTest, DequantizedRowsAreWithinAFewRoundings) {
  const Operand table = Quantized(kTfLiteInt8, 0.1F, 0, Floats({1, 1}, {77.0 * 0.1F}));
  const Expectation legal = Legal({kTfLiteBuiltinEmbeddingLookup, {Vector({0}), table}});
  EXPECT_LE(legal.lowest[0], 77 * 0.1F);
  EXPECT_GE(legal.highest[0], 77 * 0.1F);
  EXPECT_LT(legal.highest[0] - legal.lowest[0], 1e-5);
}

TEST(GenerateTest, MakesTensorsFromNumbersAndShapes) {
  Expect({kTfLiteBuiltinFill, {Vector({1, 2}), Floats({}, {7})}}, {1, 2}, {7, 7});
  Expect({kTfLiteBuiltinZerosLike, {Counting({2})}}, {2}, {0, 0});
  ExpectOutputs({kTfLiteBuiltinRange, {Scalar(5), Scalar(0), Scalar(-2)}}, {Vector({5, 3, 1})});
  ExpectOutputs({kTfLiteBuiltinShape, {Counting({2, 3})}}, {Vector({2, 3})});
  ExpectOutputs({kTfLiteBuiltinRank, {Counting({2, 3})}}, {Scalar(2)});
  ExpectOutputs({kTfLiteBuiltinBroadcastArgs, {Vector({4, 1}), Vector({2, 1, 3})}},
                {Vector({2, 4, 3})});
}

TEST(GenerateTest, RangeAcceptsARunningSumButNotAnFp16Step) {
  const Expectation legal =
      Legal({kTfLiteBuiltinRange, {Floats({}, {1}), Floats({}, {10.95F}), Floats({}, {0.1F})}});
  ASSERT_EQ(legal.exact.size(), 100);
  float sum = 1;
  for (size_t i = 0; i < legal.exact.size(); ++i, sum += 0.1F) {
    EXPECT_LE(legal.lowest[i], sum);
    EXPECT_GE(legal.highest[i], sum);
  }
  EXPECT_GT(legal.lowest[99], 1 + 99 * 0.0999755859375);
}

TEST(SearchTest, FindsElements) {
  ExpectOutputs({kTfLiteBuiltinTopkV2, {Floats({2, 3}, {1, 5, 5, 9, 2, 3}), Scalar(2)}},
                {Floats({2, 2}, {5, 5, 9, 3}), Indices({2, 2}, {1, 2, 0, 2})});
  ExpectOutputs({kTfLiteBuiltinWhere, {Floats({2, 2}, {0, -1, 3, 0})}},
                {As(kTfLiteInt64, Floats({2, 2}, {0, 1, 1, 0}))});
}

TEST(SearchTest, OnlyCloseRivalsMayChangePlaces) {
  const Operand input = Inexact(Floats({4}, {9, 5, 1, 4.75}), {0.25, 0.25, 0.25, 1});
  ASSERT_OK_AND_ASSIGN(
      const auto outputs,
      Evaluate({kTfLiteBuiltinTopkV2, {input, Scalar(2)}, {}, {{}, {kTfLiteInt32}}}));
  EXPECT_THAT(outputs[0].radii, ElementsAre(0.25, 0.75));
  EXPECT_THAT(outputs[1].radii, ElementsAre(0, 2));
}

TEST(SearchTest, AConditionThatMayBeZeroCannotBeJudged) {
  ASSERT_OK_AND_ASSIGN(
      const auto outputs,
      Evaluate(
          {kTfLiteBuiltinWhere, {Inexact(Floats({2}, {0, 3}), {0.1, 0})}, {}, {{kTfLiteInt64}}}));
  EXPECT_THAT(outputs[0].radii, ElementsAre(kInfinity));
}

TEST(CopierTest, RadiiTravelWithTheirElements) {
  const Operand input = Inexact(Counting({2, 2}), {0.1, 0.2, 0.3, 0.4});
  const auto radii = [](const TestNode& node) { return Evaluate(node).value()[0].radii; };
  EXPECT_THAT(radii({kTfLiteBuiltinTranspose, {input, Vector({1, 0})}}),
              ElementsAre(0.1, 0.3, 0.2, 0.4));
  EXPECT_THAT(radii({kTfLiteBuiltinConcatenation, {Counting({1, 2}), input}}),
              ElementsAre(0, 0, 0.1, 0.2, 0.3, 0.4));
  EXPECT_THAT(radii({kTfLiteBuiltinDynamicUpdateSlice, {input, Counting({1, 1}), Vector({1, 0})}}),
              ElementsAre(0.1, 0.2, 0, 0.4));
}

TEST(CopierTest, KeepsValuesThatAreNotFinite) {
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       Evaluate({kTfLiteBuiltinReverseV2,
                                 {Floats({3}, {-0.0, std::nan(""), -kInfinity}), Vector({0})}}));
  EXPECT_THAT(outputs[0].values, ElementsAre(-kInfinity, ::testing::IsNan(), 0));
  EXPECT_TRUE(std::signbit(outputs[0].values[2]));
}

TEST(VersionTest, FollowsTypesRanksAndOptions) {
  const auto version = [](TfLiteBuiltinOperator op, TfLiteType type, int rank,
                          const Options& options = {}) {
    const Operand data = As(type, Counting(Shape(rank, 1)));
    return OperatorVersion(TestNode{op, {data, Scalar(0), Scalar(0)}, options}.ToCall());
  };
  EXPECT_EQ(version(kTfLiteBuiltinConcatenation, kTfLiteUInt8, 4), 1);
  EXPECT_EQ(version(kTfLiteBuiltinConcatenation, kTfLiteInt16, 4), 3);
  EXPECT_EQ(version(kTfLiteBuiltinPad, kTfLiteInt8, 5), 4);
  EXPECT_EQ(version(kTfLiteBuiltinTranspose, kTfLiteInt8, 5), 4);
  EXPECT_EQ(version(kTfLiteBuiltinTranspose, kTfLiteInt16, 5), 5);
  EXPECT_EQ(version(kTfLiteBuiltinTranspose, kTfLiteFloat32, 6), 6);
  EXPECT_EQ(version(kTfLiteBuiltinTranspose, kTfLiteFloat32, 8), 8);
  EXPECT_EQ(version(kTfLiteBuiltinStridedSlice, kTfLiteInt8, 2, TfLiteStridedSliceParams{0, 0, 1}),
            6);
  EXPECT_EQ(version(kTfLiteBuiltinGather, kTfLiteInt8, 2, TfLiteGatherParams{1, 1}), 5);
  EXPECT_EQ(version(kTfLiteBuiltinSpaceToBatchNd, kTfLiteInt8, 3), 3);
  EXPECT_EQ(version(kTfLiteBuiltinBroadcastTo, kTfLiteFloat32, 1), 2);
}

}  // namespace
}  // namespace delcheck::movement_test
