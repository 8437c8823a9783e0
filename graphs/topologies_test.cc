// Topologies, layers and rewrites give valid models that compute what they say.
#include "graphs/topologies.h"

#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "graphs/control_flow.h"
#include "graphs/rewrites.h"
#include "harness/cases/reference_outputs.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/validate.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAreArray;

using Runs = std::vector<std::vector<Array>>;

Runs Outputs(const Sample& sample) {
  EXPECT_OK(ValidateModel(sample.model));
  const absl::StatusOr<Runs> runs = ReferenceOutputs({{}, sample.model, sample.input_sets});
  EXPECT_OK(runs);
  return runs.value_or(Runs(sample.input_sets.size(), std::vector<Array>(1)));
}

BuiltGraph DrawOf(const char* topology, TfLiteBuiltinOperator op,
                  TfLiteType type = kTfLiteFloat32) {
  return Draw(TopologyNamed(topology), {type, {1, 2, 2, 3}, {FindLayer(op)}}, Random(1), 2).value();
}

// y = -x on a row of three.
Sample Negation() {
  Sample sample = Draw(TopologyNamed("single"),
                       {kTfLiteFloat32, {1, 1, 1, 3}, {FindLayer(kTfLiteBuiltinNeg)}}, Random(1), 2)
                      ->sample;
  sample.input_sets = {{MakeArray(kTfLiteFloat32, {1, 1, 1, 3}, {1, 2, 3})},
                       {MakeArray(kTfLiteFloat32, {1, 1, 1, 3}, {4, 5, 6})}};
  return sample;
}

TEST(Layers, KeepTheShapeIfTheySaySo) {
  const Shape shape = {1, 5, 4, 3};
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}) {
    for (const Layer& layer : AllLayers()) {
      if (!LayerExists(layer, type)) continue;
      SCOPED_TRACE(OperatorName(layer.op));
      ASSERT_OK_AND_ASSIGN(const BuiltGraph built,
                           Draw(TopologyNamed("single"), {type, shape, {&layer}}, Random(1), 1));
      EXPECT_EQ(Outputs(built.sample)[0][0].shape == shape, layer.Has(Layer::kKeepsShape));
    }
  }
}

TEST(Topologies, HaveTheNodesThatTheySay) {
  for (const Topology& topology : AllTopologies()) {
    const BuiltGraph built = DrawOf(topology.name, kTfLiteBuiltinConv2d);
    EXPECT_THAT(built.results, SizeIs(topology.nodes)) << topology.name;
    EXPECT_THAT(Outputs(built.sample), SizeIs(2));
  }
}

TEST(Rewrites, ACutAfterAResultReversesItAndOneAfterAnInputChangesNothing) {
  Sample sample = Negation();
  CutAfter(sample, sample.model.graphs[0].inputs[0]);
  EXPECT_THAT(ToNumbers(Outputs(sample)[0][0]), ElementsAre(-1, -2, -3));
  CutAfter(sample, sample.model.graphs[0].outputs[0]);
  EXPECT_THAT(ToNumbers(Outputs(sample)[0][0]), ElementsAre(-3, -2, -1));
}

TEST(Rewrites, RenumberingOnlyReordersTheOutputs) {
  Sample sample = DrawOf("fan-out", kTfLiteBuiltinConv2d, kTfLiteInt8).sample;
  const Runs before = Outputs(sample);
  const std::vector<int> old_outputs = sample.model.graphs[0].outputs;
  Random random(3);
  Renumber(sample, random);
  EXPECT_NE(sample.model.graphs[0].outputs, old_outputs);
  EXPECT_THAT(Outputs(sample)[0], UnorderedElementsAreArray(before[0]));
}

TEST(Rewrites, ATwinSharesTheWeightsAndGetsTheOtherInputSet) {
  Sample sample = DrawOf("single", kTfLiteBuiltinConv2d).sample;
  const Runs before = Outputs(sample);
  AddTwin(sample);
  const std::vector<Node>& nodes = sample.model.graphs[0].nodes;
  EXPECT_EQ(nodes[0].inputs[1], nodes[1].inputs[1]);
  EXPECT_THAT(Outputs(sample)[0], ElementsAre(before[0][0], before[1][0]));
}

TEST(Rewrites, ShapesFollowTheInputs) {
  Sample resized = Negation();
  Random random(1);
  AddResizedInputs(resized, /*axis=*/1, /*size=*/4, random);
  EXPECT_THAT(Outputs(resized)[2][0].shape, ElementsAre(1, 4, 1, 3));

  Sample dynamic = Negation();
  MakeShapesDynamic(dynamic);
  EXPECT_THAT(ToNumbers(Outputs(dynamic)[1][0]), ElementsAre(-4, -5, -6, -4, -5, -6));
}

TEST(ControlFlow, AnIfComputesWhatItsBranchDoes) {
  Sample sample = DrawOf("chain", kTfLiteBuiltinConv2d, kTfLiteInt8).sample;
  const Runs before = Outputs(sample);
  KeepOnCpu(sample.model, 1);
  EXPECT_EQ(sample.model.graphs[0].nodes[1].op, kTfLiteBuiltinIf);
  EXPECT_EQ(Outputs(sample), before);
  WrapInIf(sample);
  EXPECT_EQ(Outputs(sample), before);
}

TEST(ControlFlow, ALoopRunsItsBodyTwice) {
  // Each round divides a negative element by 4.
  Sample sample = DrawOf("single", kTfLiteBuiltinLeakyRelu).sample;
  sample.input_sets = {{MakeArray(kTfLiteFloat32, {1, 2, 2, 3}, std::vector<double>(12, -48))}};
  WrapInWhile(sample);
  EXPECT_THAT(ToNumbers(Outputs(sample)[0][0]), ::testing::AllOf(SizeIs(12), ::testing::Each(-3)));
}

TEST(ControlFlow, AVariableDelaysTheInputByOneRun) {
  Sample sample = Negation();
  DelayThroughVariable(sample);
  const Runs runs = Outputs(sample);
  EXPECT_THAT(ToNumbers(runs[0][0]), ElementsAre(-4, -5, -6));
  EXPECT_THAT(ToNumbers(runs[1][0]), ElementsAre(-1, -2, -3));
}

}  // namespace
}  // namespace delcheck
