// The CPU kernels as the runtime drives them: reference kernels, control flow, variables and
// signatures.
#include <cstdint>
#include <utility>
#include <vector>

#include "interpreter_shim/runtime/runtime_test_util.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The last tensor is the output.
Graph GraphOf(std::vector<Tensor> tensors, std::vector<Node> nodes, std::vector<int> inputs) {
  const int output = static_cast<int>(tensors.size()) - 1;
  return {"", std::move(tensors), std::move(nodes), std::move(inputs), {output}};
}

TEST(ReferenceKernelTest, ErrorsNameTheNodeAndTheOperator) {
  const auto interpreter = Load({{GraphOf({Blank({2}), Blank({3}), Blank({2})},
                                          {{kTfLiteBuiltinAdd, {0, 1}, {2}}}, {0, 1})}});
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(),
              AllOf(HasSubstr("node 0 (ADD) failed to prepare: "), HasSubstr("broadcast")));

  Model unknown = NegationChain(1);
  unknown.graphs[0].nodes[0].op = kTfLiteBuiltinStablehloCbrt;
  EXPECT_THAT(ErrorOf(Interpreter::Create(unknown)), HasSubstr("node 0 (STABLEHLO_CBRT)"));
}

TEST(ReferenceKernelTest, ReadsOperandsAndOptionsFromTheLiveNode) {
  const auto interpreter =
      Load({{GraphOf({Blank({2}), Filled({2}, {1, 1}), Filled({2}, {-5, 5}), Blank({2})},
                     {{kTfLiteBuiltinAdd, {0, 1}, {3}}}, {0})}});
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(2, 3));
  interpreter->node(0)->inputs->data[1] = 2;
  static_cast<TfLiteAddParams*>(interpreter->node(0)->builtin_data)->activation = kTfLiteActRelu6;
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(0, 6));
}

TEST(ReferenceKernelTest, AShapeIsFoldedInPrepareAndFollowsAResize) {
  const auto interpreter =
      Load({{GraphOf({Blank({2, 3}), Blank({2}, kTfLiteInt32)},
                     {{kTfLiteBuiltinShape, {0}, {1}, TfLiteShapeParams{kTfLiteInt32}}}, {0})}});
  for (const int rows : {2, 5}) {
    ASSERT_EQ(interpreter->ResizeInputTensor(0, {rows, 3}), kTfLiteOk);
    ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
    EXPECT_EQ(interpreter->tensor(1)->allocation_type, kTfLitePersistentRo);
    EXPECT_THAT(Read(*interpreter, 1), ElementsAre(rows, 3));
  }
}

TEST(ReferenceKernelTest, OfTheReductionsOnlyTheProductIsFolded) {
  for (const auto op : {kTfLiteBuiltinReduceProd, kTfLiteBuiltinSum, kTfLiteBuiltinMean}) {
    const auto interpreter =
        Load({{GraphOf({Filled({2}, {2, 3}), Filled({1}, {0}, kTfLiteInt32), Blank({})},
                       {{op, {0, 1}, {2}, TfLiteReducerParams{}}}, {})}});
    ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
    EXPECT_EQ(interpreter->tensor(2)->allocation_type,
              op == kTfLiteBuiltinReduceProd ? kTfLitePersistentRo : kTfLiteArenaRw);
  }
}

TEST(ReferenceKernelTest, DequantizedWeightsOutliveRunsAndAllocations) {
  RuntimeOptions options;
  options.strict = true;
  const auto interpreter = Load(
      {{GraphOf({Blank({2}), Filled({1}, {1.5}, kTfLiteFloat16), Blank({1}), Blank({2})},
                {{kTfLiteBuiltinDequantize, {1}, {2}}, {kTfLiteBuiltinMul, {0, 2}, {3}}}, {0})}},
      options);
  EXPECT_THAT(RunOn(*interpreter, {{2, 4}}), ElementsAre(3, 6));
  EXPECT_THAT(RunOn(*interpreter, {{4, 2}}), ElementsAre(6, 3));
  EXPECT_EQ(interpreter->tensor(2)->allocation_type, kTfLiteArenaRwPersistent);
  ASSERT_EQ(interpreter->ResizeInputTensor(0, {1}), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {{8}}), ElementsAre(12));
}

TEST(ReferenceKernelTest, AnIntegerThatADoubleCannotHoldIsAnError) {
  const Tensor wide = Blank({1}, kTfLiteInt64);
  const auto interpreter = Load({{GraphOf({wide, wide}, {{kTfLiteBuiltinMul, {0, 0}, {1}}}, {0})}});
  EXPECT_THAT(RunOn(*interpreter, {{0x1p26}}), ElementsAre(0x1p52));
  Write(*interpreter, 0, {0x1p27 + 1});
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("output tensor 1 has an integer beyond 2^53"));
  interpreter->tensor(0)->data.i64[0] = (int64_t{1} << 53) + 1;
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("input tensor 0 has an integer beyond 2^53"));
}

Graph Negation() { return NegationChain(1).graphs[0]; }

// Appends a zero.
Graph Padding() {
  return GraphOf({Blank({2}), Filled({1, 2}, {0, 1}, kTfLiteInt32), Blank({3})},
                 {{kTfLiteBuiltinPad, {0, 1}, {2}}}, {0});
}

Model IfModel(const Graph& then_branch, const Graph& else_branch) {
  return {{GraphOf({Blank({1}, kTfLiteBool), Blank({2}), Blank({2})},
                   {{kTfLiteBuiltinIf, {0, 1}, {2}, TfLiteIfParams{1, 2}}}, {0, 1}),
           then_branch, else_branch}};
}

// Takes the number of turns and a vector, which goes through `step` at each turn.
Model WhileModel(Graph step) {
  const Tensor counter = Blank({1}, kTfLiteInt32);
  const Graph condition =
      GraphOf({counter, Blank({2}), Filled({1}, {0}, kTfLiteInt32), Blank({1}, kTfLiteBool)},
              {{kTfLiteBuiltinGreater, {0, 2}, {3}}}, {0, 1});
  const int first = static_cast<int>(step.tensors.size());
  step.tensors.insert(step.tensors.end(), {counter, Filled({1}, {1}, kTfLiteInt32), counter});
  step.nodes.push_back({kTfLiteBuiltinSub, {first, first + 1}, {first + 2}});
  step.inputs.insert(step.inputs.begin(), first);
  step.outputs.insert(step.outputs.begin(), first + 2);
  return {{GraphOf({counter, Blank({2}), counter, Blank({2})},
                   {{kTfLiteBuiltinWhile, {0, 1}, {2, 3}, TfLiteWhileParams{1, 2}}}, {0, 1}),
           condition, step}};
}

TEST(ControlFlowTest, IfRunsOneBranchWhichMayReturnItsInputOrAConstant) {
  const auto interpreter = Load(IfModel(Negation(), GraphOf({Blank({2})}, {}, {0})));
  EXPECT_THAT(RunOn(*interpreter, {{1}, {1, 2}}), ElementsAre(-1, -2));
  EXPECT_THAT(RunOn(*interpreter, {{0}, {1, 2}}), ElementsAre(1, 2));
  EXPECT_EQ(interpreter->tensor(2)->allocation_type, kTfLiteArenaRw);
  const Graph constant = GraphOf({Blank({2}), Filled({2}, {7, 8})}, {}, {0});
  EXPECT_THAT(RunOn(*Load(IfModel(constant, Negation())), {{1}, {1, 2}}), ElementsAre(7, 8));
}

TEST(ControlFlowTest, BranchesOfDifferentShapesMakeTheOutputDynamic) {
  const auto interpreter = Load(IfModel(Negation(), Padding()));
  EXPECT_THAT(RunOn(*interpreter, {{0}, {1, 2}}), ElementsAre(1, 2, 0));
  EXPECT_THAT(RunOn(*interpreter, {{1}, {1, 2}}), ElementsAre(-1, -2));
  EXPECT_EQ(interpreter->tensor(2)->allocation_type, kTfLiteDynamic);
}

TEST(ControlFlowTest, AnIfMayTurnDynamicAfterItHasRun) {
  const auto interpreter =
      Load(IfModel(Negation(), GraphOf({Blank({2}), Filled({2}, {7, 8})}, {}, {0})));
  EXPECT_THAT(RunOn(*interpreter, {{1}, {1, 2}}), ElementsAre(-1, -2));
  ASSERT_EQ(interpreter->ResizeInputTensor(1, {3}), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {{1}, {3, 4, 5}}), ElementsAre(-3, -4, -5));
}

TEST(ControlFlowTest, WhileRunsAnyNumberOfTurns) {
  const auto interpreter =
      Load(WhileModel(GraphOf({Blank({2}), Blank({2})}, {{kTfLiteBuiltinAdd, {0, 0}, {1}}}, {0})));
  EXPECT_THAT(RunOn(*interpreter, {{3}, {1, 2}}), ElementsAre(8, 16));
  EXPECT_THAT(RunOn(*interpreter, {{0}, {1, 2}}), ElementsAre(1, 2));
}

TEST(ControlFlowTest, TheStateOfALoopMayGrow) {
  const auto interpreter = Load(WhileModel(Padding()));
  EXPECT_THAT(RunOn(*interpreter, {{2}, {1, 2}}), ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(RunOn(*interpreter, {{1}, {3, 4}}), ElementsAre(3, 4, 0));
}

TEST(ControlFlowTest, ABodyIsNotLentLessMemoryThanItWasPreparedFor) {
  // A second loop has its own condition, but prepares the same body for a longer vector.
  Model model = WhileModel(Negation());
  model.graphs.push_back(model.graphs[1]);
  Graph& primary = model.graphs[0];
  primary.tensors.insert(primary.tensors.end(),
                         {Filled({3}, {1, 2, 3}), Blank({1}, kTfLiteInt32), Blank({3})});
  primary.nodes.push_back({kTfLiteBuiltinWhile, {0, 4}, {5, 6}, TfLiteWhileParams{3, 2}});
  const auto interpreter = Load(model);
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  Write(*interpreter, 0, {1});
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("subgraph 2 was prepared for a larger value"));
}

TEST(ControlFlowTest, ALoopWhoseStateIsOmittedIsAnError) {
  for (const TfLiteAllocationType type : {kTfLiteArenaRw, kTfLiteDynamic}) {
    Model model = WhileModel(Padding());
    model.graphs[0].nodes[0].inputs[1] = kTfLiteOptionalTensor;
    const auto interpreter = Load(model);
    interpreter->context(2)->tensors[0].allocation_type = type;
    ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
    Write(*interpreter, 0, {1});
    EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
    EXPECT_THAT(interpreter->last_error(), HasSubstr("tensor 3 of subgraph 0 lacks data"));
  }
}

TEST(ControlFlowTest, AnErrorInABranchNamesBothNodes) {
  Graph broken = Negation();
  broken.nodes[0].op = kTfLiteBuiltinCustom;
  broken.nodes[0].custom_name = "mystery";
  const auto interpreter = Load(IfModel(Negation(), broken));
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteUnresolvedOps);
  EXPECT_THAT(interpreter->last_error(),
              HasSubstr("node 0 (IF) failed to prepare: node 0 (mystery) of subgraph 2"));
}

// The primary graph adds its input to a variable that starts at {10, 20}. The third graph reads it.
Model Accumulator() {
  const Tensor handle = Blank({}, kTfLiteResource);
  const Node name = {kTfLiteBuiltinVarHandle, {}, {0}, TfLiteVarHandleParams{"", "sum"}};
  const Node read = {kTfLiteBuiltinReadVariable, {0}, {1}};
  const Graph add = GraphOf({handle, Blank({2}), Blank({2}), Blank({2})},
                            {{kTfLiteBuiltinCallOnce, {}, {}, TfLiteCallOnceParams{1}},
                             name,
                             read,
                             {kTfLiteBuiltinAdd, {1, 2}, {3}},
                             {kTfLiteBuiltinAssignVariable, {0, 3}, {}}},
                            {2});
  const Graph start = {
      "", {handle, Filled({2}, {10, 20})}, {name, {kTfLiteBuiltinAssignVariable, {0, 1}, {}}}};
  return {{add, start, GraphOf({handle, Blank({2})}, {name, read}, {})},
          {{"add", 0, {{"x", 2}}, {{"sum", 3}}}, {"peek", 2, {}, {{"sum", 1}}}}};
}

TEST(VariablesTest, AreInitializedOnceAndOutliveAllocations) {
  const auto interpreter = Load(Accumulator());
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(11, 22));
  ASSERT_EQ(interpreter->ReleaseNonPersistentMemory(), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(12, 24));
}

TEST(SignaturesTest, RunTheirOwnSubgraphsAndShareVariables) {
  const auto interpreter = Load(Accumulator());
  ASSERT_OK_AND_ASSIGN(SignatureRunner add, interpreter->GetSignatureRunner("add"));
  ASSERT_OK_AND_ASSIGN(SignatureRunner peek, interpreter->GetSignatureRunner("peek"));
  ASSERT_EQ(peek.AllocateTensors(), kTfLiteOk);
  EXPECT_EQ(peek.Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("never assigned"));

  ASSERT_EQ(add.ResizeInputTensor("x", {1}), kTfLiteOk);
  ASSERT_EQ(add.AllocateTensors(), kTfLiteOk);
  ASSERT_OK(add.WriteInput("x", MakeArray(kTfLiteFloat32, {1}, {5})));
  ASSERT_EQ(add.Invoke(), kTfLiteOk);
  ASSERT_EQ(peek.Invoke(), kTfLiteOk);
  EXPECT_THAT(ToNumbers(peek.ReadOutput("sum").value()), ElementsAre(15, 25));
}

TEST(SignaturesTest, UnknownNamesAreErrors) {
  const auto interpreter = Load(Accumulator());
  EXPECT_THAT(ErrorOf(interpreter->GetSignatureRunner("")), HasSubstr("no signature called ''"));
  ASSERT_OK_AND_ASSIGN(SignatureRunner add, interpreter->GetSignatureRunner("add"));
  EXPECT_THAT(ErrorOf(add.ReadOutput("x")), HasSubstr("no tensor called 'x'"));
  EXPECT_EQ(add.ResizeInputTensor("y", {1}), kTfLiteError);
}

}  // namespace
}  // namespace delcheck
