// What the application may do to a subgraph between runs, and during one.
#include <array>

#include "interpreter_shim/runtime/runtime_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(SubgraphTest, ACustomAllocationIsSwappedWithoutAPrepare) {
  int prepares = 0;
  ScriptedDelegate delegate({0});
  delegate.on_prepare = [&](TfLiteContext*) { ++prepares; };
  Model model = NegationChain(2);
  model.graphs[0].nodes[1].inputs = {0};
  const auto interpreter = Load(model);
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  alignas(64) std::array<float, 2> first = {1, 2};
  alignas(64) std::array<float, 2> second = {3, 4};
  ASSERT_EQ(interpreter->SetCustomAllocationForTensor(0, {first.data(), 8}), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {}), ElementsAre(-1, -2));
  ASSERT_EQ(interpreter->SetCustomAllocationForTensor(0, {second.data(), 8}), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {}), ElementsAre(-3, -4));
  EXPECT_EQ(prepares, 1);
}

TEST(SubgraphTest, ACustomAllocationMustBeAlignedAndLargeEnough) {
  const auto interpreter = Load(NegationChain(1));
  alignas(64) std::array<float, 2> buffer = {};
  const TfLiteCustomAllocation skewed = {&buffer[1], 4};
  EXPECT_EQ(interpreter->SetCustomAllocationForTensor(1, skewed), kTfLiteError);
  ASSERT_EQ(interpreter->SetCustomAllocationForTensor(1, skewed,
                                                      kTfLiteCustomAllocationFlagsSkipAlignCheck),
            kTfLiteOk);
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("tensor 1 has 4 bytes, and 8 are needed"));
}

TEST(SubgraphTest, CancellationStopsARunBeforeItsNextNode) {
  ScriptedDelegate delegate({0});
  const auto interpreter = Load(NegationChain(2));
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  EXPECT_EQ(interpreter->Cancel(), kTfLiteError);
  interpreter->EnableCancellation();
  EXPECT_EQ(interpreter->Cancel(), kTfLiteOk);
  EXPECT_EQ(interpreter->Invoke(), kTfLiteOk);  // Each run forgets earlier requests.
  delegate.on_invoke = [&](TfLiteContext*) { interpreter->Cancel(); };
  EXPECT_EQ(interpreter->Invoke(), kTfLiteCancelled);

  interpreter->SetCancellationFunction([] { return true; });
  EXPECT_EQ(interpreter->InvokeWithCpuFallback(), kTfLiteError);
  EXPECT_TRUE(interpreter->HasDelegates());
}

TEST(SubgraphTest, AStrictResizeChangesOnlyWhatTheSignatureLeavesOpen) {
  Model model = NegationChain(1);
  EXPECT_EQ(Load(model)->ResizeInputTensorStrict(0, {3}), kTfLiteError);
  model.graphs[0].tensors[0].shape_signature = {-1};
  const auto interpreter = Load(model);
  EXPECT_EQ(interpreter->ResizeInputTensorStrict(0, {3, 1}), kTfLiteError);
  ASSERT_EQ(interpreter->ResizeInputTensorStrict(0, {3}), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {{1, 2, 3}}), ElementsAre(-1, -2, -3));
}

TEST(SubgraphTest, AVariableTensorCarriesStateUntilItIsReset) {
  Tensor state = Blank({1, 1});
  state.is_variable = true;
  const Tensor one = Filled({1, 1}, {1});
  const Graph running_sum = {"",
                             {Blank({1, 1}), one, one, Filled({1}, {0}), state, Blank({1, 1})},
                             {{kTfLiteBuiltinRnn, {0, 1, 2, 3, 4}, {5}}},
                             {0},
                             {5}};
  const auto interpreter = Load({{running_sum}});
  EXPECT_THAT(RunOn(*interpreter, {{2}}), ElementsAre(2));
  EXPECT_THAT(RunOn(*interpreter, {{3}}), ElementsAre(5));
  ASSERT_EQ(interpreter->ResetVariableTensors(), kTfLiteOk);
  EXPECT_THAT(RunOn(*interpreter, {{4}}), ElementsAre(4));
  ASSERT_EQ(interpreter->RemoveAllDelegates(), kTfLiteOk);  // Any new allocation resets it too.
  EXPECT_THAT(RunOn(*interpreter, {{1}}), ElementsAre(1));
}

}  // namespace
}  // namespace delcheck
