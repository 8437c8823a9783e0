#include "interpreter_shim/model/validate.h"

#include <cmath>
#include <memory>
#include <string>

#include "base/limits.h"
#include "gmock/gmock.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

// Tensor 2 = tensor 0 + the constant tensor 1.
Model OneAdd() {
  Graph graph;
  graph.tensors.assign(3, {{kTfLiteInt8, {2, 3}, {{0.5}, {0}}}});
  graph.tensors[1].data = std::make_shared<const Bytes>(6);
  graph.nodes = {{kTfLiteBuiltinAdd, {0, 1}, {2}}};
  graph.inputs = {0};
  graph.outputs = {2};
  return {{graph}};
}

std::string ErrorAfter(void (*damage)(Graph&)) {
  Model model = OneAdd();
  damage(model.graphs[0]);
  return ErrorOf(ValidateForRunning(model));
}

// Each graph but the last calls the next.
Model CallChain(int calls) {
  Model model = {std::vector<Graph>(calls + 1)};
  for (int i = 0; i < calls; ++i)
    model.graphs[i].nodes = {{kTfLiteBuiltinIf, {}, {}, TfLiteIfParams{i + 1, i + 1}}};
  return model;
}

TEST(ValidateModel, AcceptsWhatTheRuntimeDoes) {
  EXPECT_OK(ValidateModel(OneAdd()));
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.nodes[0].inputs[1] = -1; }), "");
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.tensors[1].shape = {2}; }), "");
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.tensors[0].shape = {0, 3}; }), "");
}

TEST(ValidateModel, ChecksIndices) {
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.nodes[0].inputs[1] = 3; }),
            "subgraph 0: node 0: input 1: tensor 3 does not exist");
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.outputs = {-1}; }),
            "subgraph 0: output 0: tensor -1 does not exist");
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.nodes[0].outputs = {1}; }), HasSubstr("a constant"));
  Model model = OneAdd();
  model.signatures = {{"main", 0, {{"x", 7}}}};
  EXPECT_EQ(ErrorOf(ValidateModel(model)), "signature 0: input 0: tensor 7 does not exist");
  EXPECT_EQ(ErrorOf(ValidateModel({})), "the model has no subgraph");
}

TEST(ValidateModel, ChecksTensors) {
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.tensors[1].shape = {7}; }),
            "subgraph 0: tensor 1: it holds 6 bytes, but int8 7 needs 7");
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[0].shape = {-1}; }), HasSubstr("negative"));
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[0].shape = {0, 2, 1 << 30}; }),
              HasSubstr("limit"));
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[1].sparsity = Sparsity(); }),
              HasSubstr("sparsity"));
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[0].quantization = {{1, 1}, {0, 0}, 1}; }),
              HasSubstr("2 scales do not fit dimension 1 of shape 2x3"));
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[0].quantization = {{1}}; }),
              HasSubstr("0 zero points"));
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[0].quantization = {{NAN}, {0}}; }),
              HasSubstr("scale nan"));
}

TEST(ValidateModel, RefusesANegativeScaleButNotZero) {
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.tensors[0].quantization.scales = {-1}; }),
              HasSubstr("scale -1"));
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.tensors[0].quantization.scales = {0}; }), "");
}

TEST(ValidateModel, EachTensorHasOneWriter) {
  EXPECT_EQ(ErrorAfter([](Graph& g) { g.nodes.push_back(g.nodes[0]); }),
            "subgraph 0: node 1: tensor 2 gets its value in two places");
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.nodes[0].outputs = {0}; }), HasSubstr("two places"));
  EXPECT_THAT(ErrorAfter([](Graph& g) { g.inputs = {0, 0}; }), HasSubstr("two places"));
}

TEST(ValidateModel, EachSubgraphHasOneRole) {
  Model model = CallChain(1);
  model.graphs.emplace_back();
  model.graphs[0].nodes.push_back({kTfLiteBuiltinWhile, {}, {}, TfLiteWhileParams{2, 1}});
  EXPECT_EQ(ErrorOf(ValidateForRunning(model)), "subgraph 1 is both a branch and a loop's body");
}

TEST(ValidateModel, BoundsCalls) {
  EXPECT_OK(ValidateModel(CallChain(kMaxSubgraphNesting)));
  EXPECT_THAT(ErrorOf(ValidateModel(CallChain(kMaxSubgraphNesting + 1))), HasSubstr("deep"));
  Model model = CallChain(2);
  model.graphs[2].nodes = {{kTfLiteBuiltinWhile, {}, {}, TfLiteWhileParams{1, 1}}};
  EXPECT_THAT(ErrorOf(ValidateModel(model)), HasSubstr("calls itself"));
  model.graphs.pop_back();
  EXPECT_THAT(ErrorOf(ValidateModel(model)), HasSubstr("subgraph 2 does not exist"));
}

}  // namespace
}  // namespace delcheck
