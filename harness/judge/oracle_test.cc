#include "harness/judge/oracle.h"

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "base/random.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

// The model's one input is a float scalar that holds 1.
std::string ErrorOfRun(const Model& model, const BudgetLimits& limits = {}) {
  const Arithmetic arithmetic;
  return ErrorOf(Oracle(model, arithmetic, limits).Run({MakeArray(kTfLiteFloat32, {}, {1})}));
}

// Node i writes tensor i + 1.
Graph GraphOf(const std::vector<Node>& nodes) {
  return {"", std::vector<Tensor>(nodes.size() + 1), nodes, {0}, {static_cast<int>(nodes.size())}};
}

TEST(OracleTest, AResourceHandleIsNoNumber) {
  EXPECT_THAT(
      ErrorOfRun(
          {{GraphOf({{kTfLiteBuiltinVarHandle, {}, {1}}, {kTfLiteBuiltinAdd, {0, 1}, {2}}})}}),
      HasSubstr("handle is read as numbers"));
}

TEST(OracleTest, AVariableOfStringsStartsWithEmptyOnes) {
  Model model{{GraphOf({{kTfLiteBuiltinPack, {2}, {1}, TfLitePackParams{1, 0}}})}};
  std::vector<Tensor>& tensors = model.graphs.front().tensors;
  tensors.back().type = kTfLiteString;
  tensors.emplace_back(Tensor{{kTfLiteString, {2}}}).is_variable = true;
  const Arithmetic arithmetic;
  Oracle oracle(model, arithmetic);
  ASSERT_OK(oracle.Run({MakeArray(kTfLiteFloat32, {}, {1})}));
  EXPECT_THAT(oracle.ExpectationOf(1)->exact, ::testing::ElementsAre(0, 0));
}

TEST(OracleTest, AnEndlessLoopRunsOutOfWork) {
  const Graph loop = GraphOf({{kTfLiteBuiltinWhile, {0}, {1}, TfLiteWhileParams{1, 2}}});
  EXPECT_THAT(ErrorOfRun({{loop, GraphOf({}), GraphOf({})}}, {/*steps=*/100 * kStepsPerNode}),
              HasSubstr("other work"));
}

TEST(OracleTest, CountsTheResultsThatItKeeps) {
  const Node first = {kTfLiteBuiltinNeg, {0}, {1}};
  BudgetLimits limits;
  limits.held_bytes = 4 * sizeof(double);
  EXPECT_EQ(ErrorOfRun({{GraphOf({first})}}, limits), "");
  EXPECT_THAT(ErrorOfRun({{GraphOf({first, {kTfLiteBuiltinNeg, {1}, {2}}})}}, limits),
              HasSubstr("limit of 32 bytes"));
}

// A chain of nodes on one input, and what a compiler may make of it.
class RewriteTest : public ::testing::Test {
 protected:
  static constexpr int kCount = 4096;
  static constexpr float kFirst = 1.2032467F;
  static constexpr float kSecond = 0.7310586F;

  int Constant(const Array& array) {
    graph_.tensors.push_back({{array.type, array.shape}});
    graph_.tensors.back().data = Buffer(array.bytes);
    return static_cast<int>(graph_.tensors.size()) - 1;
  }
  int Constant(float value, const Shape& shape = {}) {
    return Constant(MakeArray(kTfLiteFloat32, shape, {value}));
  }

  int Add(TfLiteBuiltinOperator op, const std::vector<int>& inputs) {
    const auto output = static_cast<int>(graph_.tensors.size());
    graph_.tensors.emplace_back();
    graph_.nodes.push_back({op, inputs, {output}});
    graph_.outputs = {output};
    return output;
  }

  void ExpectLegal(const std::function<float(float)>& rewritten) {
    Random random(1);
    std::vector<double> numbers(kCount);
    for (double& x : numbers) x = static_cast<float>(random.Real(-2, 2));
    const Array input = MakeArray(graph_.tensors[0].type, {kCount, 1}, numbers);
    numbers = ToNumbers(input);
    const Model model = {{graph_}};
    const Arithmetic arithmetic;
    Oracle oracle(model, arithmetic);
    ASSERT_OK(oracle.Run({input}));
    const Expectation& expected = *oracle.ExpectationOf(graph_.outputs[0]);
    for (int i = 0; i < kCount; ++i) {
      const float y = rewritten(static_cast<float>(numbers[i]));
      ASSERT_TRUE(expected.Accepts(i, y)) << y << " for " << numbers[i];
      ASSERT_FALSE(expected.Accepts(i, y + 1e-5));
    }
  }

  Graph graph_ = {"", {{{kTfLiteFloat32, {kCount, 1}}}}, {}, {0}};
};

TEST_F(RewriteTest, FactorsMergeAcrossMovement) {
  const int scaled = Add(kTfLiteBuiltinMul, {0, Constant(kFirst)});
  const int order = Constant(MakeArray(kTfLiteInt32, {2}, {1, 0}));
  Add(kTfLiteBuiltinMul, {Add(kTfLiteBuiltinTranspose, {scaled, order}), Constant(kSecond)});
  ExpectLegal([](float x) { return x * (kFirst * kSecond); });
}

TEST_F(RewriteTest, AFactorMayBeFoldedFromConstants) {
  const int factor = Add(kTfLiteBuiltinRelu, {Constant(kSecond)});
  Add(kTfLiteBuiltinMul, {Add(kTfLiteBuiltinMul, {0, Constant(kFirst)}), factor});
  ExpectLegal([](float x) { return x * (kFirst * kSecond); });
}

TEST_F(RewriteTest, AShiftMayComeLastInASum) {
  const int other = Add(kTfLiteBuiltinMul, {0, Constant(kSecond)});
  Add(kTfLiteBuiltinAdd, {Add(kTfLiteBuiltinAdd, {0, Constant(kFirst)}), other});
  ExpectLegal([](float x) { return (x + x * kSecond) + kFirst; });
}

TEST_F(RewriteTest, ShiftsMergeAcrossASum) {
  const int sum = Add(kTfLiteBuiltinAdd, {Add(kTfLiteBuiltinAdd, {0, Constant(kFirst)}), 0});
  Add(kTfLiteBuiltinAdd, {sum, Constant(kSecond)});
  ExpectLegal([](float x) { return 2 * x + (kFirst + kSecond); });
}

TEST_F(RewriteTest, ADivisorMergesWithAShift) {
  Add(kTfLiteBuiltinDiv, {Add(kTfLiteBuiltinAdd, {0, Constant(kFirst)}), Constant(kSecond)});
  ExpectLegal([](float x) { return std::fma(x, 1 / kSecond, kFirst * (1 / kSecond)); });
}

TEST_F(RewriteTest, AShiftFoldsIntoTheNextBias) {
  const int shifted = Add(kTfLiteBuiltinAdd, {0, Constant(kFirst)});
  Add(kTfLiteBuiltinFullyConnected, {shifted, Constant(kSecond, {1, 1})});
  ExpectLegal([](float x) { return std::fma(x, kSecond, kFirst * kSecond); });
}

}  // namespace
}  // namespace delcheck
