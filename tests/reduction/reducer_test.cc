#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "graphs/control_flow.h"
#include "graphs/topologies.h"
#include "harness/cases/run_config.h"
#include "harness/cases/tidy.h"
#include "harness/reduce/passes.h"
#include "harness/reduce/reducer.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

constexpr double kAmpleSeconds = 600;

Sample Chain(TfLiteType type) {
  const std::vector<const Layer*> layers = {
      FindLayer(kTfLiteBuiltinAdd), FindLayer(kTfLiteBuiltinConv2d), FindLayer(kTfLiteBuiltinRelu)};
  return Draw(TopologyNamed("chain"), {type, {2, 5, 6, 7}, layers}, Random(1), 2)->sample;
}

Case CaseOf(Sample sample) {
  Case test_case{{"mine"}, std::move(sample.model), std::move(sample.input_sets)};
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  return test_case;
}

std::optional<Reduction> ReduceWith(const std::string& fault, const Case& test_case,
                                    const ReduceOptions& options = {kAmpleSeconds}) {
  RunConfig config{{"fake:simple", {{"fault", fault}}}};
  config.program = BuildPath("bin/delcheck");
  const std::unique_ptr<Session> session = *Session::Open(config);
  const auto check = [&](const Case& each, Patience patience) {
    return session->checker().Check(each, patience);
  };
  return Reduce(test_case, Rule::kWrongValue, check, session->clock, options);
}

TEST(Reduce, FindsTheLeastShapeThatShowsAChannelTail) {
  Sample sample = Chain(kTfLiteInt8);
  WrapInIf(sample);
  const std::optional<Reduction> reduction = ReduceWith("drops-channel-tail", CaseOf(sample));
  ASSERT_TRUE(reduction);
  const Case& reduced = reduction->test_case;
  EXPECT_EQ(reduced.label.id, "mine");
  EXPECT_THAT(reduced.steps, SizeIs(3));
  ASSERT_THAT(reduced.model.graphs, SizeIs(1));
  const Graph& graph = reduced.model.graphs.front();
  ASSERT_THAT(graph.nodes, SizeIs(1));
  EXPECT_EQ(graph.nodes[0].op, kTfLiteBuiltinConv2d);
  EXPECT_THAT(graph.tensors, SizeIs(4));
  const Tensor& filter = graph.tensors[graph.nodes[0].inputs[1]];
  EXPECT_EQ(filter.shape.front(), 1);
  EXPECT_THAT(filter.quantization.scales, SizeIs(1));
  EXPECT_LE(ElementCount(reduced.input_sets.at(0).at(0).shape), 5 * 3 * 3);
}

TEST(CapSizes, ShrinksEveryTensorInOneEdit) {
  Case test_case = CaseOf(Chain(kTfLiteInt8));
  ASSERT_TRUE(CapSizes(test_case).at(0)(test_case));
  ASSERT_TRUE(TidyModel(test_case));
  for (const Tensor& tensor : test_case.model.graphs.front().tensors) {
    EXPECT_EQ(ElementCount(tensor.shape), 1) << tensor.name;
  }
}

TEST(Reduce, GivesNothingForACaseThatPasses) {
  EXPECT_FALSE(ReduceWith("ignores-beta", CaseOf(Chain(kTfLiteFloat32))));
}

TEST(Reduce, ReplacesPrivateDataEvenWithNoTimeToShrink) {
  const Case original = CaseOf(Chain(kTfLiteFloat32));
  EXPECT_TRUE(ReduceWith("drops-channel-tail", original, {0})->holds_original_data);

  const auto reduction = ReduceWith("drops-channel-tail", original, {0, /*private_data=*/true});
  ASSERT_TRUE(reduction);
  EXPECT_FALSE(reduction->holds_original_data);
  for (int i = 0; i < static_cast<int>(original.model.graphs[0].tensors.size()); ++i) {
    const std::vector<Array> before = ContentsOf(original, 0, i);
    const std::vector<Array> after = ContentsOf(reduction->test_case, 0, i);
    for (size_t set = 0; set < before.size(); ++set) {
      EXPECT_THAT(ToNumbers(after.at(set)),
                  ::testing::Pointwise(::testing::Ne(), ToNumbers(before[set])));
    }
  }
}

TEST(TidyScript, RefusesStepsThatNoApplicationMayTake) {
  const auto allows = [](std::vector<Step> steps) {
    Case test_case = CaseOf(Chain(kTfLiteFloat32));
    test_case.steps = std::move(steps);
    return TidyScript(test_case);
  };
  const Step apply = Step::Apply();
  const Step allocate = Step::Allocate();
  const Step release{Step::Kind::kReleaseMemory};
  EXPECT_TRUE(allows({apply, allocate, release, allocate, Step::Invoke(1)}));
  EXPECT_FALSE(allows({apply, Step::Invoke(0)}));
  EXPECT_FALSE(allows({apply, allocate, release, Step::Invoke(0)}));
  EXPECT_FALSE(allows({apply, allocate, release, Step::Resize(0)}));
  EXPECT_FALSE(allows({apply.MayFail(), allocate.MayFail(), Step::Invoke(0)}));
  EXPECT_FALSE(allows({apply, apply}));
  EXPECT_TRUE(allows({apply, Step::Restart(), apply}));
}

TEST(TidyScript, KeepsOnlyTheInputSetsInUse) {
  Case test_case = CaseOf(Chain(kTfLiteFloat32));
  const std::vector<Array> second = test_case.input_sets[1];
  test_case.steps = {Step::Allocate(), Step::Invoke(1)};
  ASSERT_TRUE(TidyScript(test_case));
  EXPECT_THAT(test_case.input_sets, ElementsAre(second));
  EXPECT_EQ(test_case.steps[1].input_set, 0);
}

}  // namespace
}  // namespace delcheck
