// GoogleTest fixtures for code that applies delegates: runtimes, wrappers and the shim itself.
// Nodes are written as inputs>outputs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "fp16_delegate/fp16_delegate.h"
#include "gtest/gtest.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/control_edges.h"
#include "simple_delegate/simple_delegate.h"

namespace delcheck {

// A graph of `my_add` nodes on float32 tensors of three elements. Each node is {a, b, sum}.
Graph MakeAddGraph(const std::vector<std::vector<int>>& nodes, std::vector<int> inputs,
                   std::vector<int> outputs);

// Holds a strict interpreter that knows `my_add`, and the delegates, which outlive it.
class TestDelegation : public ::testing::Test {
 protected:
  TestDelegation();

  void SetUp() override;

  // Fills a subgraph. The default is 0,0>2; 1,1>3; 2,1>4, with inputs 0,1 and outputs 3,4.
  virtual void SetUpSubgraph(Graph& graph);

  // Each of these three replaces `interpreter_` with a new one of `model_` and `options_`.
  void NewInterpreter();
  // The first allocation applies a SimpleDelegate that claims every node.
  void NewInterpreterWithDefaultDelegates();
  void AddSubgraphs(int count, const std::string& name = "");

  TfLiteStatus Apply(SimpleDelegate& delegate);
  TfLiteStatus RemoveAllDelegates();
  void SetMetadata(std::map<std::string, Bytes> metadata);

  // Gives each input of the graph these values, which must fit its shape.
  void FillInputs(const std::vector<double>& values);
  // Resizes each input of the graph.
  TfLiteStatus ResizeInputs(const Shape& shape);

  Model model_;
  RuntimeOptions options_;
  std::unique_ptr<SimpleDelegate> delegate_;
  std::unique_ptr<SimpleDelegate> delegate2_;
  std::unique_ptr<Interpreter> interpreter_;
};

// The default graph: for inputs x and y, the outputs are 2y and 2x + y.
class TestDelegate : public TestDelegation {
 protected:
  // A new handle of `delegate_`.
  TfLiteBufferHandle AllocateBufferHandle();

  // Runs the graph on inputs of its present size, and checks both outputs.
  void VerifyInvoke();
};

// The diamond 0>1; 1>2; 1>3; 2,3>4. Nodes 0 and 2 fuse, unless a control edge 1->2 parts them.
class TestDelegateWithControlEdges : public TestDelegation {
 protected:
  void SetUpSubgraph(Graph& graph) override;

  // One list for each subgraph.
  void SetControlEdges(const std::vector<ControlEdges>& edges);
};

// The parameter is the flags of the first and of the second delegate.
class TestTwoDelegates : public TestDelegate,
                         public ::testing::WithParamInterface<std::pair<int64_t, int64_t>> {
 public:
  // Static and dynamic, in all four pairs.
  static std::vector<ParamType> AllFlagPairs();
  // "StaticThenDynamic", ...
  static std::string NameOf(const ::testing::TestParamInfo<ParamType>& info);
};

// y = ((x + 2) + 2) * 2 + 2, where each 2 is a float16 constant (tensors 1, 4, 7 and 10) behind a
// DEQUANTIZE. The input is tensor 0 and the output tensor 12. The parameter is the number of
// subsets to delegate.
class TestFP16Delegation : public TestDelegation, public ::testing::WithParamInterface<int> {
 protected:
  void SetUpSubgraph(Graph& graph) override;

  // Runs the graph, and checks that y = 2x + 10.
  void VerifyInvoke();
};

}  // namespace delcheck
