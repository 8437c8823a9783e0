#include <cmath>
#include <optional>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/linear/node_test_util.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// state = input + 10 * state, so the digits of an output are the inputs so far.
TestNode DigitRnn(bool time_major) {
  return {kTfLiteBuiltinUnidirectionalSequenceRnn,
          TfLiteSequenceRNNParams{time_major},
          {Floats({2, 2, 1}, {1, 2, 3, 4}), Filled({1, 1}, 1), Filled({1, 1}, 10), Filled({1}, 0),
           Floats({2, 1}, {8, 9})}};
}

TEST(Rnn, FollowsTimeAlongEitherAxisAndKeepsItsState) {
  EXPECT_THAT(DigitRnn(true).Expect().exact, ElementsAre(81, 92, 813, 924));
  ASSERT_OK_AND_ASSIGN(const std::vector<Bounded> batch_major, DigitRnn(false).Run());
  EXPECT_THAT(batch_major[0].expectation.exact, ElementsAre(81, 812, 93, 934));
  EXPECT_THAT(batch_major[1].expectation.exact, ElementsAre(812, 934));
}

// Two cells with no activation, whose gates are all half open. The cell gate passes the input
// (1, 3) on, and the old cell state is (4, 8).
TestNode PlainLstm(float cell_clip = 0, float projection_clip = 0) {
  TestNode node = {kTfLiteBuiltinLstm, TfLiteLSTMParams{kTfLiteActNone, cell_clip, projection_clip},
                   std::vector<std::optional<Operand>>(24)};
  node.inputs[0] = Floats({1, 2}, {1, 3});
  for (int i = 1; i <= 8; ++i) node.inputs[i] = Filled({2, 2}, 0);
  node.inputs[3] = Floats({2, 2}, {1, 0, 0, 1});
  for (int i = 12; i <= 15; ++i) node.inputs[i] = Filled({2}, 0);
  node.inputs[18] = Filled({1, 2}, 0);
  node.inputs[19] = Floats({1, 2}, {4, 8});
  return node;
}

auto AreNear(double first, double second) {
  return ElementsAre(DoubleNear(first, 1e-7), DoubleNear(second, 1e-7));
}

TEST(Lstm, MixesTheOldCellWithTheInputAndClipsIt) {
  ASSERT_OK_AND_ASSIGN(const std::vector<Bounded> results, PlainLstm().Run());
  EXPECT_THAT(results[0].expectation.exact, AreNear(1.25, 2.75));
  EXPECT_THAT(results[1].expectation.exact, AreNear(1.25, 2.75));
  EXPECT_THAT(results[2].expectation.exact, AreNear(2.5, 5.5));
  EXPECT_THAT(PlainLstm(3).Expect().exact, AreNear(1.25, 1.5));
}

TEST(Lstm, CouplesAMissingInputGateToTheForgetGate) {
  TestNode node = PlainLstm();
  node.inputs[13] = Filled({2}, std::log(3));  // The forget gate keeps 3/4.
  EXPECT_THAT(node.Expect().exact, AreNear((3 + 0.5) / 2, (6 + 1.5) / 2));
  for (const int i : {1, 5, 12}) node.inputs[i].reset();
  EXPECT_THAT(node.Expect().exact, AreNear((3 + 0.25) / 2, (6 + 0.75) / 2));
}

TEST(Lstm, ShowsTheOutputGateTheNewCell) {
  TestNode node = PlainLstm();
  node.inputs[9] = node.inputs[10] = Filled({2}, 0);
  node.inputs[11] = Floats({2}, {std::log(3) / 2.5, 0});
  EXPECT_THAT(node.Expect().exact, AreNear(2.5 * 0.75, 2.75));
}

TEST(Lstm, ProjectsAndThenClips) {
  TestNode node = PlainLstm(0, 3);
  node.inputs[16] = Floats({2, 2}, {0, 1, 4, 0});
  node.inputs[17] = Filled({2}, -1);
  EXPECT_THAT(node.Expect().exact, AreNear(1.75, 3));
}

TEST(Lstm, NormalizesEachGateBeforeItsBias) {
  TestNode node = PlainLstm();
  for (int i = 20; i <= 23; ++i) node.inputs[i] = Filled({2}, 2);
  node.inputs[14] = Floats({2}, {0, 10});
  // The cell gate is 2 * (-1, 1) + (0, 10).
  EXPECT_THAT(node.Expect().exact, AreNear((2 - 1) / 2.0, (4 + 6) / 2.0));
}

TEST(Lstm, BoundAdmitsRoundingButNotAnFp16Error) {
  const Expectation strict = PlainLstm().Expect();
  EXPECT_TRUE(strict.Accepts(0, 1.25 * (1 + 8 * kFloat32Roundoff)));
  EXPECT_FALSE(strict.Accepts(0, 1.25 * (1 + kFloat16Roundoff / 16)));
  const Expectation half = PlainLstm().Expect({Precision::kFp16Storage});
  EXPECT_TRUE(half.Accepts(0, 1.25 * (1 + 2 * kFloat16Roundoff)));
  EXPECT_FALSE(half.Accepts(0, 1.25 * 1.01));
}

TEST(Lstm, RefusesAnyOperandThatIsMissingOrMisshapen) {
  const TestNode valid = PlainLstm();
  for (size_t i = 0; i < valid.inputs.size(); ++i) {
    TestNode node = valid;
    node.inputs[i] = Filled({3}, 0);
    EXPECT_FALSE(node.Run().ok()) << i;
    node.inputs[i].reset();
    EXPECT_EQ(node.Run().ok(), !valid.inputs[i].has_value()) << i;
  }
}

TEST(Lstm, SaysThatIntegerInputNeedsScales) {
  TestNode node = PlainLstm();
  node.inputs[0] = Quantized(kTfLiteInt8, {1, 2}, 1, {1, 3});
  EXPECT_EQ(node.Run().status().code(), absl::StatusCode::kUnimplemented);
  EXPECT_THAT(ErrorOf(node.Run()), HasSubstr("scales on all operands"));
}

TEST(Lstm, InIntegersStaysWithinStepsOfTheFloatCell) {
  TestNode floats = PlainLstm();
  floats.options = TfLiteLSTMParams{kTfLiteActTanh};
  TestNode node = floats;
  const auto fixed_point = [](TfLiteType type, float step) {
    return TensorFormat{type, {}, {{step}, {0}}};
  };
  for (std::optional<Operand>& input : node.inputs) {
    if (!input) continue;
    input->type = kTfLiteInt16;
    input->quantization = {{0x1p-11F}, {0}};
  }
  node.output = fixed_point(kTfLiteInt16, 0x1p-7F);
  Call call = node.MakeCall();
  call.intermediates.assign(5, node.output);
  ASSERT_TRUE(InferShapes(call).ok());
  const double real = floats.Expect().exact[0];
  EXPECT_EQ(Compute(call).value()[0].values[0], std::round(real * 128) / 128);
  const Expectation bounded = ComputeBounded(call).value()[0].expectation;
  EXPECT_TRUE(bounded.Accepts(0, std::round(real * 128)));
  EXPECT_LE(bounded.highest[0] - bounded.lowest[0], 3);
}

}  // namespace
}  // namespace delcheck
