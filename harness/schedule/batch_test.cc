#include "harness/schedule/batch.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

Array Floats(const std::vector<double>& numbers) {
  return MakeArray(kTfLiteFloat32, {static_cast<int>(numbers.size())}, numbers);
}

Case Unary(const std::string& id, TfLiteBuiltinOperator op, const std::vector<Array>& inputs) {
  Tensor tensor;
  tensor.shape = inputs.front().shape;
  Case test_case{{id}, {{Graph{"main", {tensor, tensor}, {Node{op, {0}, {1}}}, {0}, {1}}}}};
  for (const Array& input : inputs) test_case.input_sets.push_back({input});
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  test_case.focus = {0};
  return test_case;
}

class BatchTest : public ::testing::Test {
 protected:
  BatchTest() {
    batch_.Offer({Unary("neg", kTfLiteBuiltinNeg, {Floats({1, 2})})});
    Case unfocused = Unary("abs", kTfLiteBuiltinAbs, {Floats({-3}), Floats({-4})});
    unfocused.focus.clear();
    batch_.Offer({unfocused});
    seen_.steps.resize(4);
    seen_.steps[0].claims = {{kSubjectSlot, 0, {0, 1}}};
    seen_.steps[2].outputs = {Floats({-1, -2}), Floats({3})};
    seen_.steps[3].outputs = {Floats({-1, -2}), Floats({4})};
  }

  std::vector<std::string> Passed() const {
    std::vector<std::string> ids;
    for (const auto& [place, result] : batch_.Judge(seen_, {}).value_or(Batch::Results())) {
      if (result.outcome == Outcome::kPassed) ids.push_back(result.label.id);
    }
    return ids;
  }

  Batch batch_;
  Observation seen_;
};

TEST_F(BatchTest, PutsItsMembersSideBySide) {
  const Case& joined = batch_.joined();
  ASSERT_TRUE(ValidateCase(joined).ok());
  const Graph& graph = joined.model.graphs.front();
  EXPECT_THAT(graph.inputs, ElementsAre(0, 2));
  EXPECT_THAT(graph.outputs, ElementsAre(1, 3));
  EXPECT_THAT(graph.nodes[1].inputs, ElementsAre(2));
  EXPECT_THAT(ToNumbers(joined.input_sets[1][0]), ElementsAre(1, 2));
  EXPECT_THAT(ToNumbers(joined.input_sets[1][1]), ElementsAre(-4));
  EXPECT_THAT(Passed(), ElementsAre("neg", "abs"));
}

TEST_F(BatchTest, AWrongMemberDoesNotPass) {
  seen_.steps[3].outputs[1] = Floats({-4});
  EXPECT_THAT(Passed(), ElementsAre("neg"));
}

TEST_F(BatchTest, ADeclinedMemberDoesNotPass) {
  seen_.steps[0].claims.front().nodes = {1};
  EXPECT_THAT(Passed(), ElementsAre("abs"));
  seen_.steps[0].claims.front().nodes = {0};
  EXPECT_THAT(Passed(), ElementsAre("neg"));
}

TEST_F(BatchTest, NobodyPassesAfterAnErrorOfTheWhole) {
  seen_.findings.push_back({Rule::kCrash, "it died"});
  EXPECT_THAT(Passed(), IsEmpty());
  seen_.findings.clear();
  seen_.steps[3].status = kTfLiteError;
  EXPECT_THAT(Passed(), IsEmpty());
}

TEST_F(BatchTest, TakesNoCaseThatResizes) {
  batch_.Offer({Unary("resized", kTfLiteBuiltinAbs, {Floats({1}), Floats({1, 2})})});
  EXPECT_EQ(batch_.size(), 2);
}

TEST_F(BatchTest, TakesNoCaseWithAShapeThatOnlyARunShows) {
  Case reshape = Unary("reshape", kTfLiteBuiltinReshape, {Floats({1, 2})});
  Graph& graph = reshape.model.graphs.front();
  Tensor& shape = graph.tensors.emplace_back();
  shape.type = kTfLiteInt32;
  shape.shape = {1};
  graph.inputs = graph.nodes.front().inputs = {0, 2};
  reshape.input_sets.front().push_back(MakeArray(kTfLiteInt32, {1}, {2}));
  ASSERT_TRUE(ValidateCase(reshape).ok());
  batch_.Offer({reshape});
  EXPECT_EQ(batch_.size(), 2);
}

}  // namespace
}  // namespace delcheck
