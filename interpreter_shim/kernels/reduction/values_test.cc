#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/pointwise/trial_test_util.h"
#include "tests/support/status.h"

namespace delcheck::reduction {
namespace {

using pointwise::Bools;
using pointwise::Floats;
using pointwise::Int32s;
using pointwise::Shaped;
using pointwise::Trial;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

using Values = std::vector<double>;

auto Near(const Values& values) { return Pointwise(DoubleNear(1e-7), values); }

Trial Alike(TfLiteBuiltinOperator op, const std::vector<Operand>& inputs,
            const Options& options = {}) {
  return {op, inputs, inputs[0], options};
}

Values ValuesOf(TfLiteBuiltinOperator op, const std::vector<Operand>& inputs,
                const Options& options = {}) {
  return Alike(op, inputs, options).Expect().value().exact;
}

Operand Image(int height, int width, const Values& values) {
  return Shaped(kTfLiteFloat32, {1, height, width, 1}, values);
}

Operand Matrix() { return Shaped(kTfLiteFloat32, {2, 3}, {1, -2, 4, 3, 5, -1}); }

TEST(Pools, LeavePaddingOut) {
  const Operand image = Image(2, 3, {1, 2, -3, 4, 5, -4});
  TfLitePoolParams params = {kTfLitePaddingSame, 2, 2, 2, 2};
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinAveragePool2d, {image}, params), Near({3, -3.5}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinMaxPool2d, {image}, params), Near({5, -3}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinL2Pool2d, {image}, params),
              Near({std::sqrt(11.5), std::sqrt(12.5)}));
  params.activation = kTfLiteActRelu;
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinMaxPool2d, {image}, params), Near({5, 0}));
}

TEST(Reducers, CollapseTheNamedAxes) {
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinSum, {Matrix(), Int32s({0})}), Near({4, 3, 3}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinMean, {Matrix(), Int32s({1, -1})}), Near({1, 7.0 / 3}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinReduceProd, {Matrix(), Int32s({0, 1})}), Near({120}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinReduceMax, {Matrix(), Int32s({1})}), Near({4, 5}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinReduceMin, {Matrix(), Int32s({1})}), Near({-2, -1}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinSum, {Matrix(), Int32s({})}), Near(Matrix().values));
  EXPECT_THAT(
      Alike(kTfLiteBuiltinSum, {Matrix(), Int32s({0})}, TfLiteReducerParams{true}).Expect()->shape,
      ElementsAre(1, 3));
}

TEST(Reducers, HandleBoolsAndIntegers) {
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinReduceAny, {Bools({0, 1}), Int32s({0})}), Near({1}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinReduceAll, {Bools({0, 1}), Int32s({0})}), Near({0}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinReduceAll, {Bools({}), Int32s({0})}), Near({1}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinMean, {Int32s({-3, -4}), Int32s({0})}), Near({-3}));
}

TEST(Reducers, AreExactOnWholeNumbersThatThePrecisionHolds) {
  Trial sum = Alike(kTfLiteBuiltinSum, {Floats({1000, -900, 3}), Int32s({0})});
  sum.arithmetic.precision = Precision::kFp16;
  EXPECT_THAT(sum.Expect()->highest, ElementsAre(103));
  sum.inputs[0] = Floats({2000, -1900, 3});
  EXPECT_GT(sum.Expect()->highest[0], 103);
}

TEST(Softmax, ScalesByBeta) {
  const Operand logits = Floats({1000, 1000 + std::log(3)});
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinSoftmax, {logits}, TfLiteSoftmaxParams{2}), Near({0.1, 0.9}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinLogSoftmax, {logits}), Near({std::log(0.25), std::log(0.75)}));
}

// exp(-85.7163) is 1.263 * 2^-124, and XNNPACK loses all but the power of two.
TEST(Softmax, AllowsTheCorrectionToATinyPowerOfTwoToBeFlushed) {
  const Trial trial = Alike(kTfLiteBuiltinSoftmax, {Floats({0, -85.7163})}, TfLiteSoftmaxParams{1});
  EXPECT_TRUE(trial.Expect()->Accepts(1, 0x1p-124));
  EXPECT_FALSE(trial.Expect()->Accepts(1, 0x1p-125));
}

TEST(Normalizations, DivideAlongTheLastAxis) {
  EXPECT_THAT(
      ValuesOf(kTfLiteBuiltinL2Normalization, {Shaped(kTfLiteFloat32, {2, 2}, {3, -4, 0, 0})}),
      Near({0.6, -0.8, 0, 0}));
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinLocalResponseNormalization,
                       {Shaped(kTfLiteFloat32, {1, 1, 1, 3}, {1, 2, 3})},
                       TfLiteLocalResponseNormParams{1, 6, 2, 0.5}),
              Near({0.25, 2 / std::sqrt(34), 3 / std::sqrt(32)}));
}

TEST(Normalizations, AcceptAPowerThatLostASubnormalCorrection) {
  // The power is 1.25 * 2^-125, and its quarter is subnormal.
  const float bias = std::sqrt(0x1p125 / 1.25);
  ASSERT_OK_AND_ASSIGN(const Expectation expectation,
                       Alike(kTfLiteBuiltinLocalResponseNormalization, {Image(1, 1, {1024})},
                             TfLiteLocalResponseNormParams{0, bias, 0, 2})
                           .Expect());
  EXPECT_TRUE(expectation.Accepts(0, 1024 * 0x1p-125));
  EXPECT_FALSE(expectation.Accepts(0, 1024 * 0x1p-126));
}

TEST(Resize, FollowsEachAlignment) {
  const auto resize = [](TfLiteBuiltinOperator op, int width, bool corners, bool half_pixel) {
    return ValuesOf(op, {Image(1, 2, {0, 12}), Int32s({1, static_cast<double>(width)})},
                    TfLiteResizeBilinearParams{corners, half_pixel});
  };
  EXPECT_THAT(resize(kTfLiteBuiltinResizeBilinear, 4, false, false), Near({0, 6, 12, 12}));
  EXPECT_THAT(resize(kTfLiteBuiltinResizeBilinear, 4, true, false), Near({0, 4, 8, 12}));
  EXPECT_THAT(resize(kTfLiteBuiltinResizeBilinear, 4, false, true), Near({0, 3, 9, 12}));
  EXPECT_THAT(resize(kTfLiteBuiltinResizeNearestNeighbor, 3, false, false), Near({0, 0, 12}));
  EXPECT_THAT(resize(kTfLiteBuiltinResizeNearestNeighbor, 3, true, false), Near({0, 12, 12}));
  EXPECT_THAT(resize(kTfLiteBuiltinResizeNearestNeighbor, 1, false, true), Near({12}));
}

TEST(Resize, AcceptsEitherNeighbourOnlyAtARoundedTie) {
  ASSERT_OK_AND_ASSIGN(
      const Expectation expectation,
      Alike(kTfLiteBuiltinResizeNearestNeighbor, {Image(1, 2, {0, 12}), Int32s({1, 6})}).Expect());
  EXPECT_FALSE(expectation.Accepts(2, 12));
  EXPECT_TRUE(expectation.Accepts(3, 0));
  EXPECT_TRUE(expectation.Accepts(3, 12));
  EXPECT_FALSE(expectation.Accepts(4, 0));
}

TEST(ArgExtremes, TakeTheFirstOfATieUnlessRoundingDecides) {
  Trial trial = {kTfLiteBuiltinArgMin, {Floats({2, 1, 1, 2.0001}), Int32s({0})}, {kTfLiteInt32}};
  EXPECT_THAT(trial.Expect()->highest, ElementsAre(1));
  trial.op = kTfLiteBuiltinArgMax;
  EXPECT_THAT(trial.Expect()->lowest, ElementsAre(3));
  trial.arithmetic.precision = Precision::kFp16Storage;
  EXPECT_THAT(trial.Expect()->lowest, ElementsAre(0));
}

TEST(Cumsum, RunsEitherWay) {
  EXPECT_THAT(ValuesOf(kTfLiteBuiltinCumsum, {Matrix(), Int32s({0})}), Near({1, -2, 4, 4, 3, 3}));
  EXPECT_THAT(
      ValuesOf(kTfLiteBuiltinCumsum, {Matrix(), Int32s({-1})}, TfLiteCumsumParams{true, true}),
      Near({2, 4, 0, 4, -1, 0}));
}

TEST(ShapeRules, NameWhatIsWrong) {
  const auto error = [](TfLiteBuiltinOperator op, const std::vector<Operand>& inputs) {
    return ErrorOf(Alike(op, inputs).Expect());
  };
  const Operand pixel = Image(1, 1, {1});
  EXPECT_THAT(error(kTfLiteBuiltinMaxPool2d, {Matrix()}), HasSubstr("must have rank 4"));
  EXPECT_THAT(error(kTfLiteBuiltinMaxPool2d, {pixel}), HasSubstr("stride is not positive"));
  EXPECT_THAT(error(kTfLiteBuiltinMean, {Matrix(), Int32s({2})}),
              HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(error(kTfLiteBuiltinReduceAny, {Matrix(), Int32s({0})}), HasSubstr("must be bool"));
  EXPECT_THAT(error(kTfLiteBuiltinCumsum, {Matrix(), Int32s({})}), HasSubstr("exactly one axis"));
  EXPECT_THAT(error(kTfLiteBuiltinResizeBilinear, {pixel, Int32s({0, 1})}), HasSubstr("positive"));
  EXPECT_THAT(error(kTfLiteBuiltinResizeBilinear, {pixel, Int32s({1e9, 1e9})}),
              HasSubstr("too large"));
}

}  // namespace
}  // namespace delcheck::reduction
