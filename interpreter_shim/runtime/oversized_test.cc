// Small models that ask for far too much. Each is refused before the time or memory is spent.
#include <string>
#include <utility>
#include <vector>

#include "interpreter_shim/runtime/runtime_test_util.h"
#include "interpreter_shim/runtime/subgraph.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

constexpr char kTooMuchWork[] = "multiply-adds, or as much other work";
constexpr char kTooManyBytes[] = "its tensors take more than the limit";

// The operands that are not constants are the graph's inputs.
Model OneNode(TfLiteBuiltinOperator op, std::vector<Tensor> operands, const Options& options = {}) {
  Graph graph;
  Node node = {op, {}, {static_cast<int>(operands.size())}, options};
  for (int i = 0; i < operands.size(); ++i) {
    node.inputs.push_back(i);
    if (!operands[i].is_constant()) graph.inputs.push_back(i);
  }
  graph.tensors = std::move(operands);
  graph.tensors.push_back(Blank({}));
  graph.outputs = node.outputs;
  graph.nodes = {node};
  return {{graph}};
}

std::string AllocationError(Model model) {
  const auto interpreter = Load(std::move(model));
  return interpreter->AllocateTensors() == kTfLiteOk ? "" : interpreter->last_error();
}

Budget& BudgetOf(Interpreter& interpreter) {
  return Subgraph::Of(interpreter.context()).host().budget;
}

TEST(OversizedTest, WorkThatGrowsFasterThanTheOperandsIsCounted) {
  const Tensor image = Blank({1, 2048, 2048, 1});
  TfLiteConvParams convolution = PlainOptions(kTfLiteBuiltinConv2d).As<TfLiteConvParams>();
  convolution.padding = kTfLitePaddingSame;
  const TfLitePoolParams pool = {kTfLitePaddingSame, 1, 1, 1 << 30, 1 << 30};
  const Tensor weight = Blank({1, 1});
  for (const Model& model : {
           OneNode(kTfLiteBuiltinConv2d, {image, image}, convolution),
           OneNode(kTfLiteBuiltinMaxPool2d, {image}, pool),
           OneNode(kTfLiteBuiltinBatchMatmul, {Blank({6600, 6600}), Blank({6600, 6600})},
                   TfLiteBatchMatMulParams{}),
           OneNode(kTfLiteBuiltinLocalResponseNormalization, {Blank({1, 1, 1, 1 << 20})},
                   TfLiteLocalResponseNormParams{1 << 20}),
           OneNode(kTfLiteBuiltinUnidirectionalSequenceRnn,
                   {Blank({1, 1 << 24, 1}), weight, weight, Blank({1}), weight}),
       }) {
    SCOPED_TRACE(NodeName(model.graphs[0].nodes[0]));
    EXPECT_THAT(AllocationError(model), HasSubstr(kTooMuchWork));
  }
}

TEST(OversizedTest, AHugeFilterOnASmallImageIsLittleWork) {
  const TfLitePoolParams pool = {kTfLitePaddingSame, 1, 1, 1 << 30, 1 << 30};
  EXPECT_THAT(RunOn(*Load(OneNode(kTfLiteBuiltinMaxPool2d, {Blank({1, 1, 2, 1})}, pool)), {{3, 4}}),
              testing::ElementsAre(4, 4));
}

TEST(OversizedTest, AFoldedConstantIsRefusedBeforeItIsComputed) {
  EXPECT_THAT(AllocationError(OneNode(kTfLiteBuiltinTile,
                                      {Filled({1}, {1}), Filled({1}, {1 << 28}, kTfLiteInt32)})),
              HasSubstr("268435458 elements at once"));
}

TEST(OversizedTest, AnEmptyOutputsStridesCannotOverflow) {
  const Tensor shape = Filled({4}, {0, 1 << 30, 1 << 30, 1 << 30}, kTfLiteInt32);
  EXPECT_THAT(AllocationError(OneNode(kTfLiteBuiltinFill, {shape, Blank({})})),
              HasSubstr("too large"));
}

TEST(OversizedTest, TensorsAreCountedAsDeclaredAndAsResized) {
  Model model = NegationChain(40);
  const auto interpreter = Load(model);
  ASSERT_EQ(interpreter->ResizeInputTensor(0, {1 << 25}), kTfLiteOk);
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr(kTooManyBytes));
  // What a tensor held before is forgotten.
  ASSERT_EQ(interpreter->ResizeInputTensor(0, {2}), kTfLiteOk);
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteOk);

  for (Tensor& tensor : model.graphs[0].tensors) tensor.shape = {1 << 25};
  EXPECT_THAT(ErrorOf(Interpreter::Create(model)), HasSubstr(kTooManyBytes));
}

TEST(OversizedTest, AnOutputCountsAsOftenAsItIsListed) {
  Model model = NegationChain(1);
  model.graphs[0].outputs.assign(100, 1);
  const auto interpreter = Load(model);
  BudgetLimits limits;
  limits.held_bytes = 100;
  BudgetOf(*interpreter) = Budget(limits);
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  Write(*interpreter, 0, {1, 2});
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr(kTooManyBytes));
}

TEST(OversizedTest, ALoopSpendsOneBudgetButEachRunGetsANewOne) {
  const Tensor flag = Blank({1}, kTfLiteBool);
  const Graph unchanged = {"", {flag}, {}, {0}, {0}};
  const Graph loop = {
      "", {flag, flag}, {{kTfLiteBuiltinWhile, {0}, {1}, TfLiteWhileParams{1, 2}}}, {0}, {1}};
  const auto interpreter = Load({{loop, unchanged, unchanged}});
  BudgetOf(*interpreter) = Budget({/*steps=*/10 * kStepsPerNode});
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  Write(*interpreter, 0, {1});
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr(kTooMuchWork));
  Write(*interpreter, 0, {0});
  for (int run = 0; run < 20; ++run) EXPECT_EQ(interpreter->Invoke(), kTfLiteOk);
}

}  // namespace
}  // namespace delcheck
