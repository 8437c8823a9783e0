#include "interpreter_shim/kernels/expectation.h"

#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pointwise/trial_test_util.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using pointwise::Floats;
using pointwise::Int32s;
using pointwise::Quantized;
using pointwise::Trial;
using pointwise::Vector;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;

// The legal interval of the only element.
std::vector<double> Legal(const Trial& trial) {
  const Expectation expectation = trial.Expect().value();
  return {expectation.lowest.at(0), expectation.highest.at(0)};
}

std::vector<double> LegalSum(double a, double b, const Arithmetic& arithmetic = {}) {
  return Legal({kTfLiteBuiltinAdd, {Floats({a}), Floats({b})}, {}, {}, arithmetic});
}

std::vector<double> LegalCodes(double x, const Arithmetic& arithmetic = {}) {
  return Legal(
      {kTfLiteBuiltinQuantize, {Floats({x})}, Quantized(kTfLiteInt8, 1, 10), {}, arithmetic});
}

const auto kAnything = ElementsAre(-kInfinity, kInfinity);

TEST(ComputeBounded, KeepsExactResultsExactAtEveryPrecision) {
  for (const Precision precision : {Precision::kFp32, Precision::kFp16Storage, Precision::kFp16}) {
    Arithmetic arithmetic = {precision};
    arithmetic.truncation = true;
    EXPECT_THAT(LegalSum(3, 0.25, arithmetic), ElementsAre(3.25, 3.25));
  }
}

TEST(ComputeBounded, RoundsFloatsToNearestOrTowardZero) {
  EXPECT_THAT(LegalSum(1, 0x3p-25), ElementsAre(1 + 0x1p-23, 1 + 0x1p-23));
  Arithmetic truncating;
  truncating.truncation = true;
  EXPECT_THAT(LegalSum(1, 0x3p-25, truncating), ElementsAre(1, 1 + 0x1p-23));
  EXPECT_THAT(LegalSum(-1, -0x3p-25, truncating), ElementsAre(-1 - 0x1p-23, -1));
}

TEST(ComputeBounded, LetsFp16RoundOrNot) {
  EXPECT_THAT(LegalSum(2048, 0.5, {Precision::kFp16Storage}), ElementsAre(2048, 2048.5));
}

TEST(ComputeBounded, AllowsFlushingAndGivesUpOnOverflow) {
  EXPECT_THAT(LegalSum(0x3p-126, -0x5p-127), ElementsAre(0, 0x1p-127));
  EXPECT_THAT(LegalSum(0x1p127, 0x1p127), kAnything);
  EXPECT_THAT(LegalSum(60000, 8000, {Precision::kFp16}), kAnything);
}

TEST(ComputeBounded, MovedDataKeepsSubnormalsAndNan) {
  const Trial reverse = {kTfLiteBuiltinReverseV2, {Floats({std::nan(""), 0x1p-140}), Int32s({0})}};
  ASSERT_OK_AND_ASSIGN(const Expectation expectation, reverse.Expect());
  EXPECT_FALSE(expectation.Accepts(0, 0));
  EXPECT_TRUE(expectation.Accepts(1, std::nan("")));
  EXPECT_FALSE(expectation.Accepts(1, 0));
}

TEST(ComputeBounded, MovedCodesHaveNoBoundOnlyWhereThePrecisionFlushesTheirScale) {
  const auto moved = [](float scale, Precision precision) {
    const TensorFormat format = Quantized(kTfLiteInt8, scale, 0);
    Operand codes = Floats({3.0 * scale});
    codes.type = format.type;
    codes.quantization = format.quantization;
    codes.is_constant = false;
    return Legal({kTfLiteBuiltinReverseV2, {codes, Int32s({0})}, format, {}, {precision}});
  };
  EXPECT_THAT(moved(0x1p-20F, Precision::kFp32), ElementsAre(3, 3));
  EXPECT_THAT(moved(0x1p-4F, Precision::kFp16), ElementsAre(3, 3));
  EXPECT_THAT(moved(0x1p-20F, Precision::kFp16), ElementsAre(Le(-128), Ge(127)));
}

TEST(ComputeBounded, AllowsTwoCodesOnlyAtATie) {
  EXPECT_THAT(LegalCodes(2.49), ElementsAre(12, 12));
  EXPECT_THAT(LegalCodes(2.5), ElementsAre(12, 13));
  EXPECT_THAT(LegalCodes(-500), ElementsAre(-128, -128));
}

TEST(ComputeBounded, AppliesAnAllowanceToItsOperatorAndType) {
  Arithmetic arithmetic;
  arithmetic.allowances = {{kTfLiteBuiltinQuantize, "int8", 1, 0},
                           {kTfLiteBuiltinAdd, "int8", 5, 5}};
  EXPECT_THAT(LegalCodes(2, arithmetic), ElementsAre(11, 13));
  EXPECT_THAT(LegalSum(1, 0.5, arithmetic), ElementsAre(1.5, 1.5));
  arithmetic.allowances = {{{}, "", 0, 2}};
  EXPECT_THAT(LegalSum(1, 0.5, arithmetic), ElementsAre(1.5 - 0x1p-22, 1.5 + 0x1p-22));
}

TEST(ComputeBounded, RoundsAQuantizedClampEitherWayAtATie) {
  const TensorFormat format = Quantized(kTfLiteInt8, 4, 0);  // 6 is a step and a half.
  const Operand large = pointwise::Codes(format, {20});
  EXPECT_THAT(Legal({kTfLiteBuiltinAdd, {large, large}, format, TfLiteAddParams{kTfLiteActRelu6}}),
              ElementsAre(1, 2));
}

TEST(ComputeBounded, JudgesIntegersUpToTheirLimits) {
  const auto sum = [](TfLiteType type, double a, double b) {
    return Legal({kTfLiteBuiltinAdd, {Vector(type, {a}), Vector(type, {b})}, {type}});
  };
  EXPECT_THAT(sum(kTfLiteInt32, 0x1p30, 0x1p30 - 1), ElementsAre(0x1p31 - 1, 0x1p31 - 1));
  EXPECT_THAT(sum(kTfLiteInt32, 0x1p30, 0x1p30), kAnything);
  EXPECT_THAT(sum(kTfLiteInt64, 0x1p52, 1), ElementsAre(0x1p52 + 1, 0x1p52 + 1));
  EXPECT_THAT(sum(kTfLiteInt64, 0x1p60, -0x1p60), kAnything);
}

TEST(ComputeBounded, GivesUpOnAnUncertainIndex) {
  Operand index = Int32s({1});
  index.radii = {1};
  EXPECT_THAT(Legal({kTfLiteBuiltinGather, {Floats({5, 6, 7}), index}}), kAnything);
}

TEST(ComputeBounded, GivesEitherPartAlone) {
  const Trial sum = {kTfLiteBuiltinAdd, {Floats({1}), Floats({0x1p-25})}};
  ASSERT_OK_AND_ASSIGN(const Call call, sum.MakeCall());
  const Bounded judged = ComputeBounded(call, Wanted::kExpectation).value()[0];
  EXPECT_THAT(judged.expectation.highest, ElementsAre(1));
  EXPECT_TRUE(judged.operand.values.empty());
  const Bounded handed_on = ComputeBounded(call, Wanted::kOperand).value()[0];
  EXPECT_THAT(handed_on.operand.values, ElementsAre(1));
  EXPECT_NEAR(handed_on.operand.radius(0), 0x1p-25, 0x1p-40);
  EXPECT_TRUE(handed_on.expectation.exact.empty());
}

TEST(RequantizationError, FollowsTheShiftOfTheMultiplier) {
  const TensorFormat output = Quantized(kTfLiteInt8, 1, 0);
  EXPECT_EQ(RequantizationError({}, 0.7, output)(0), 0);
  EXPECT_EQ(RequantizationError({}, 0.3, output)(0), 0.25);
  EXPECT_EQ(RequantizationError({}, 0.2, output)(0), 0.125);
  EXPECT_NEAR(RequantizationError({}, 0.7, Quantized(kTfLiteInt16, 1, 0))(32768), 1, 0.01);
}

TEST(Evaluate, LoadsAndStoresPerChannel) {
  const TensorFormat format = {kTfLiteInt8, {2, 2}, {{1, 0.5}, {0, 1}, 1}};
  const std::vector<int8_t> codes = {1, 2, 3, 5};
  const Operand operand = LoadOperand(format, codes.data(), true);
  EXPECT_THAT(operand.values, ElementsAre(1, 0.5, 3, 2));
  std::vector<int8_t> stored(4);
  StoreResult({operand.values, {}, {}, 0, 1}, format, stored.data());
  EXPECT_THAT(stored, ElementsAre(1, 2, 1, 3));
}

TEST(Evaluate, NamesTheOperatorInErrors) {
  EXPECT_THAT(ErrorOf(Trial{kTfLiteBuiltinAdd, {Floats({1})}}.Expect()),
              HasSubstr("ADD: the node has 1 inputs, but takes at least 2"));
}

TEST(Operands, BroadcastAndSlide) {
  EXPECT_THAT(BroadcastShapes({2, 1, 0}, {3, 1}).value(), ElementsAre(2, 3, 0));
  EXPECT_THAT(ErrorOf(BroadcastShapes({2}, {3})), HasSubstr("do not broadcast"));
  EXPECT_THAT(BroadcastPositions({2, 1}, {2, 2, 2}), ElementsAre(0, 0, 1, 1, 0, 0, 1, 1));
  EXPECT_THAT(Broadcast({1, 2}, {2, 1}, {2, 2, 2}), ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
  EXPECT_THAT(Broadcast({1, 2, 3, 4}, {2, 1, 2}, {2, 2, 2}), ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
  ASSERT_OK_AND_ASSIGN(const Window window, SlideWindow(kTfLitePaddingSame, 7, 3, 2, 2));
  EXPECT_EQ(window.output_size, 4);
  EXPECT_EQ(window.padding_before, 2);
}

}  // namespace
}  // namespace delcheck
