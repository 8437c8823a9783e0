// What the pointwise kernels compute, what they refuse, and which versions they ask for.
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/pointwise/trial_test_util.h"
#include "interpreter_shim/model/operator_names.h"
#include "tests/support/status.h"

namespace delcheck::pointwise {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

void ExpectValues(const Trial& trial, const std::vector<double>& expected) {
  SCOPED_TRACE(OperatorName(trial.op));
  ASSERT_OK_AND_ASSIGN(const Expectation expectation, trial.Expect());
  EXPECT_THAT(expectation.exact, Pointwise(DoubleNear(1e-6), expected));
}

TEST(PointwiseValues, AFusedCurveIsIgnoredButADelegateMayApplyIt) {
  const std::vector<Operand> inputs = {Floats({1.5, -2.25}), Floats({0.5, 2})};
  const std::pair<TfLiteFusedActivation, std::vector<float>> activations[] = {
      {kTfLiteActTanh, {0.9640276f, -0.24491866f}}, {kTfLiteActSignBit, {0, 1}}};
  for (const auto& [activation, applied] : activations) {
    const Trial trial = {kTfLiteBuiltinAdd, inputs, {}, TfLiteAddParams{activation}};
    ExpectValues(trial, {2, -0.25});
    const Expectation expectation = trial.Expect().value();
    for (size_t i = 0; i < applied.size(); ++i) {
      EXPECT_TRUE(expectation.Accepts(i, expectation.exact[i]));
      EXPECT_TRUE(expectation.Accepts(i, applied[i]));
      EXPECT_FALSE(expectation.Accepts(i, 5));
    }
  }
}

TEST(PointwiseValues, Algebra) {
  const std::vector<Operand> inputs = {Floats({1.5, -2, 4}), Floats({0.5, 3, 4})};
  ExpectValues({kTfLiteBuiltinAdd, inputs}, {2, 1, 8});
  ExpectValues({kTfLiteBuiltinSub, inputs}, {1, -5, 0});
  ExpectValues({kTfLiteBuiltinMul, inputs}, {0.75, -6, 16});
  ExpectValues({kTfLiteBuiltinSquaredDifference, inputs}, {1, 25, 0});
  ExpectValues({kTfLiteBuiltinMaximum, inputs}, {1.5, 3, 4});
  ExpectValues({kTfLiteBuiltinMinimum, inputs}, {0.5, -2, 4});
  ExpectValues({kTfLiteBuiltinAddN, {inputs[0], inputs[1], inputs[0]}}, {3.5, -1, 12});
}

TEST(PointwiseValues, FusedActivationsClamp) {
  const std::vector<Operand> inputs = {Floats({-8, 1, 14}), Floats({2, 2, 2})};
  ExpectValues({kTfLiteBuiltinAdd, inputs, {}, TfLiteAddParams{kTfLiteActRelu}}, {0, 3, 16});
  ExpectValues({kTfLiteBuiltinSub, inputs, {}, TfLiteSubParams{kTfLiteActReluN1To1}}, {-1, -1, 1});
  ExpectValues({kTfLiteBuiltinMul, inputs, {}, TfLiteMulParams{kTfLiteActRelu6}}, {0, 2, 6});
  ExpectValues({kTfLiteBuiltinDiv, inputs, {}, TfLiteDivParams{kTfLiteActRelu6}}, {0, 0.5, 6});
}

TEST(PointwiseValues, BothOperandsBroadcast) {
  const Trial trial = {kTfLiteBuiltinSub,
                       {Shaped(kTfLiteFloat32, {2, 1}, {10, 20}), Floats({1, 2, 3})}};
  ExpectValues(trial, {9, 8, 7, 19, 18, 17});
  EXPECT_THAT(trial.Expect()->shape, ElementsAre(2, 3));
}

TEST(PointwiseValues, QuotientsTruncateOrFloor) {
  const std::vector<Operand> integers = {Int32s({7, -7, 7, -7, 6}), Int32s({2, 2, -2, -2, -3})};
  ExpectValues({kTfLiteBuiltinDiv, integers, {kTfLiteInt32}}, {3, -3, -3, 3, -2});
  ExpectValues({kTfLiteBuiltinFloorDiv, integers, {kTfLiteInt32}}, {3, -4, -4, 3, -2});
  ExpectValues({kTfLiteBuiltinFloorMod, integers, {kTfLiteInt32}}, {1, 1, -1, -1, 0});
  ExpectValues({kTfLiteBuiltinFloorMod, {Floats({5.5, -5.5}), Floats({2})}}, {1.5, 0.5});
}

TEST(PointwiseValues, PowersAndAngles) {
  ExpectValues({kTfLiteBuiltinPow, {Floats({-2, 9, 0, 2}), Floats({3, 0.5, 0, -2})}},
               {-8, 3, 1, 0.25});
  ExpectValues({kTfLiteBuiltinAtan2, {Floats({1, 1, -1}), Floats({1, -1, 0})}},
               {0.7853982, 2.3561945, -1.5707963});
}

TEST(PointwiseValues, Curves) {
  const Operand x = Floats({-1, 0, 2});
  ExpectValues({kTfLiteBuiltinLogistic, {x}}, {0.2689414, 0.5, 0.8807971});
  ExpectValues({kTfLiteBuiltinTanh, {x}}, {-0.7615942, 0, 0.9640276});
  ExpectValues({kTfLiteBuiltinElu, {x}}, {-0.6321206, 0, 2});
  ExpectValues({kTfLiteBuiltinGelu, {x}}, {-0.1586553, 0, 1.9544997});
  ExpectValues({kTfLiteBuiltinGelu, {x}, {}, TfLiteGeluParams{true}}, {-0.1588080, 0, 1.9545977});
  ExpectValues({kTfLiteBuiltinExp, {x}}, {0.3678794, 1, 7.3890561});
  ExpectValues({kTfLiteBuiltinSin, {x}}, {-0.8414710, 0, 0.9092974});
  ExpectValues({kTfLiteBuiltinCos, {x}}, {0.5403023, 1, -0.4161468});
  ExpectValues({kTfLiteBuiltinSquare, {x}}, {1, 0, 4});
  ExpectValues({kTfLiteBuiltinHardSwish, {Floats({-4, -1.5, 1.5, 4})}}, {0, -0.375, 1.125, 4});
  const Operand positive = Floats({0.25, 1, 16});
  ExpectValues({kTfLiteBuiltinLog, {positive}}, {-1.3862944, 0, 2.7725887});
  ExpectValues({kTfLiteBuiltinSqrt, {positive}}, {0.5, 1, 4});
  ExpectValues({kTfLiteBuiltinRsqrt, {positive}}, {2, 1, 0.25});
}

TEST(PointwiseValues, StraightPieces) {
  const Operand x = Floats({-2.5, -0.5, 0, 1.5, 7});
  ExpectValues({kTfLiteBuiltinRelu, {x}}, {0, 0, 0, 1.5, 7});
  ExpectValues({kTfLiteBuiltinRelu6, {x}}, {0, 0, 0, 1.5, 6});
  ExpectValues({kTfLiteBuiltinReluN1To1, {x}}, {-1, -0.5, 0, 1, 1});
  ExpectValues({kTfLiteBuiltinRelu0To1, {x}}, {0, 0, 0, 1, 1});
  ExpectValues({kTfLiteBuiltinLeakyRelu, {x}, {}, TfLiteLeakyReluParams{2}}, {-5, -1, 0, 1.5, 7});
  ExpectValues({kTfLiteBuiltinPrelu, {x, Floats({2, -1, 3, 3, 3})}}, {-5, 0.5, 0, 1.5, 7});
  ExpectValues({kTfLiteBuiltinAbs, {x}}, {2.5, 0.5, 0, 1.5, 7});
  ExpectValues({kTfLiteBuiltinNeg, {x}}, {2.5, 0.5, 0, -1.5, -7});
  ExpectValues({kTfLiteBuiltinSign, {x}}, {-1, -1, 0, 1, 1});
  ExpectValues({kTfLiteBuiltinFloor, {x}}, {-3, -1, 0, 1, 7});
  ExpectValues({kTfLiteBuiltinCeil, {x}}, {-2, 0, 0, 2, 7});
  ExpectValues({kTfLiteBuiltinRound, {x}}, {-2, 0, 0, 2, 7});
}

TEST(PointwiseValues, Conversions) {
  const TensorFormat int8 = Quantized(kTfLiteInt8, 0.5, -1);
  const Operand codes = Codes(int8, {-128, -1, 3});
  ExpectValues({kTfLiteBuiltinDequantize, {codes}}, {-63.5, 0, 2});
  ExpectValues({kTfLiteBuiltinQuantize, {Floats({-100, 0, 2})}, int8}, {-128, -1, 3});
  ExpectValues({kTfLiteBuiltinQuantize, {codes}, Quantized(kTfLiteUInt8, 0.25, 9)}, {0, 9, 17});
  ExpectValues({kTfLiteBuiltinCast, {Floats({-1.9, 0.9, 2})}, {kTfLiteInt32}}, {-1, 0, 2});
  ExpectValues({kTfLiteBuiltinCast, {Floats({-0.1, 0, 2})}, {kTfLiteBool}}, {1, 0, 1});
  ExpectValues({kTfLiteBuiltinCast, {Int32s({-1, 256, 300})}, {kTfLiteUInt8}}, {255, 0, 44});
  ExpectValues({kTfLiteBuiltinCast, {codes}}, {-128, -1, 3});
}

TEST(PointwiseValues, Predicates) {
  const TensorFormat out = {kTfLiteBool};
  const std::vector<Operand> numbers = {Floats({1, 2, 3}), Floats({2})};
  ExpectValues({kTfLiteBuiltinEqual, numbers, out}, {0, 1, 0});
  ExpectValues({kTfLiteBuiltinNotEqual, numbers, out}, {1, 0, 1});
  ExpectValues({kTfLiteBuiltinLess, numbers, out}, {1, 0, 0});
  ExpectValues({kTfLiteBuiltinLessEqual, numbers, out}, {1, 1, 0});
  ExpectValues({kTfLiteBuiltinGreater, numbers, out}, {0, 0, 1});
  ExpectValues({kTfLiteBuiltinGreaterEqual, numbers, out}, {0, 1, 1});
  const std::vector<Operand> bools = {Bools({0, 0, 1, 1}), Bools({0, 1, 0, 1})};
  ExpectValues({kTfLiteBuiltinLogicalAnd, bools, out}, {0, 0, 0, 1});
  ExpectValues({kTfLiteBuiltinLogicalOr, bools, out}, {0, 1, 1, 1});
  ExpectValues({kTfLiteBuiltinLogicalNot, {bools[0]}, out}, {1, 1, 0, 0});
}

TEST(PointwiseValues, SelectPicksRowsWhereSelectV2PicksColumns) {
  const std::vector<Operand> inputs = {Bools({1, 0}), Shaped(kTfLiteFloat32, {2, 2}, {1, 2, 3, 4}),
                                       Shaped(kTfLiteFloat32, {2, 2}, {5, 6, 7, 8})};
  ExpectValues({kTfLiteBuiltinSelect, inputs}, {1, 2, 7, 8});
  ExpectValues({kTfLiteBuiltinSelectV2, inputs}, {1, 6, 3, 8});
}

TEST(PointwiseValues, EmptyTensorsStayEmpty) {
  ExpectValues({kTfLiteBuiltinAdd, {Shaped(kTfLiteFloat32, {0, 2}, {}), Floats({1, 2})}}, {});
  ExpectValues({kTfLiteBuiltinSelect, {Bools({}), Floats({}), Floats({})}}, {});
}

void ExpectRefusal(const Trial& trial, const char* cause) {
  EXPECT_THAT(ErrorOf(trial.Expect()), HasSubstr(cause)) << OperatorName(trial.op);
}

TEST(PointwiseRefusals, MalformedNodes) {
  const Operand two = Floats({1, 2});
  const Operand three = Floats({1, 2, 3});
  ExpectRefusal({kTfLiteBuiltinAdd, {two, three}}, "broadcast");
  ExpectRefusal({kTfLiteBuiltinAdd, {two, Int32s({1, 2})}}, "differ in type: float32 and int32");
  ExpectRefusal({kTfLiteBuiltinAdd, {two, two}, {kTfLiteInt32}}, "the output");
  ExpectRefusal({kTfLiteBuiltinAdd, {two, two}, {}, TfLiteAddParams{kTfLiteActSigmoid}}, "clamp");
  ExpectRefusal({kTfLiteBuiltinAddN, {two, Floats({1})}}, "differ in shape");
  ExpectRefusal({kTfLiteBuiltinTanh, {Int32s({1})}, {kTfLiteInt32}}, "plain int32");
  ExpectRefusal({kTfLiteBuiltinPrelu, {Floats({1}), two}}, "alpha is larger");
  ExpectRefusal({kTfLiteBuiltinLess, {two, two}}, "the output");
  ExpectRefusal({kTfLiteBuiltinSelect, {Bools({1, 0}), three, three}}, "the condition");
  ExpectRefusal({kTfLiteBuiltinSelect, {Bools({1, 0}), two, three}}, "differ in shape");
  ExpectRefusal({kTfLiteBuiltinSelectV2, {two, two, two}}, "the condition");
  ExpectRefusal({kTfLiteBuiltinDequantize, {Vector(kTfLiteInt8, {1})}}, "no quantization");
  ExpectRefusal({kTfLiteBuiltinQuantize, {two}, {kTfLiteInt8}}, "no quantization");
  ExpectRefusal({kTfLiteBuiltinCast, {two}, {kTfLiteString}}, "string");

  Operand per_channel = Vector(kTfLiteInt8, {1, 2});
  per_channel.quantization = {{1, 2}, {0, 0}};
  ExpectRefusal({kTfLiteBuiltinRelu, {per_channel}, {kTfLiteInt8}}, "per-channel int8");
  const Operand codes = Codes(Quantized(kTfLiteInt8, 1, 0), {1, 2});
  ExpectRefusal({kTfLiteBuiltinRelu, {codes}, per_channel}, "one scale");
}

TEST(PointwiseRefusals, IntegersOutsideTheDomain) {
  for (const auto op : {kTfLiteBuiltinDiv, kTfLiteBuiltinFloorDiv, kTfLiteBuiltinFloorMod}) {
    ExpectRefusal({op, {Int32s({1}), Int32s({1, 0})}, {kTfLiteInt32}}, "divided by zero");
  }
  ExpectRefusal({kTfLiteBuiltinPow, {Int32s({2}), Int32s({-1})}, {kTfLiteInt32}}, "negative power");
}

int VersionOf(const Trial& trial) { return OperatorVersion(*trial.MakeCall()); }

TEST(PointwiseVersions, FollowTypesScalesAndRanks) {
  const TensorFormat int8 = Quantized(kTfLiteInt8, 0.5, 0);
  const TensorFormat int16 = Quantized(kTfLiteInt16, 0.5, 0);
  const Operand x8 = Codes(int8, {1});
  const Operand x16 = Codes(int16, {1});
  const Operand x = Floats({1});
  const Operand rank5 = Shaped(kTfLiteFloat32, {1, 1, 1, 1, 1}, {1});
  EXPECT_EQ(VersionOf({kTfLiteBuiltinAdd, {x, rank5}}), 1);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinAdd, {x8, x8}, int8}), 2);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinAdd, {x16, x16}, int16}), 3);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinAdd, {x16, x16}, int16, TfLiteAddParams{{}, true}}), 1);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinSub, {x, rank5}}), 3);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinSub, {rank5, rank5}}), 1);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinMul, {x8, x8}, int8}), 2);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinMul, {x8, x8}, Quantized(kTfLiteInt8, 0.25, 0)}), 3);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinMaximum, {x16, x16}, int16}), 4);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinEqual, {x16, x16}, {kTfLiteBool}}), 5);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinDequantize, {Vector(kTfLiteFloat16, {1})}}), 3);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinQuantize, {x}, int16}), 2);
  EXPECT_EQ(VersionOf({kTfLiteBuiltinCast, {x8}, {kTfLiteFloat16}}), 5);
}

}  // namespace
}  // namespace delcheck::pointwise
