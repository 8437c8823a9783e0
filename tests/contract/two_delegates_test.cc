// What the runtime does with two delegates, and with dynamic tensors.
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "simple_delegate/host.h"
#include "testing/delegation_fixtures.h"
#include "testing/delegation_matchers.h"

namespace delcheck {
namespace {

using ::testing::SizeIs;
using Fake = SimpleDelegate::Options;

constexpr int64_t kStatic = kTfLiteDelegateFlagsNone;
constexpr int64_t kDynamic = kTfLiteDelegateFlagsAllowDynamicTensors;
constexpr int64_t kShapes = kTfLiteDelegateFlagsRequirePropagatedShapes;

class TwoDelegates : public TestTwoDelegates {
 protected:
  TfLiteStatus First(const std::vector<int>& nodes, int options = Fake::kNone, int min_ops = 0) {
    delegate_ = std::make_unique<SimpleDelegate>(nodes, GetParam().first, options, min_ops);
    return Apply(*delegate_);
  }
  TfLiteStatus Second(const std::vector<int>& nodes, int options = Fake::kNone, int min_ops = 0) {
    delegate2_ = std::make_unique<SimpleDelegate>(nodes, GetParam().second, options, min_ops);
    return Apply(*delegate2_);
  }
  void ApplyBoth(int second_options = Fake::kNone) {
    ASSERT_EQ(First({0}), kTfLiteOk);
    ASSERT_EQ(Second({1, 2}, second_options), kTfLiteOk);
    ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
    EXPECT_THAT(interpreter_, HasExecutionPlan({3, 4}));
  }
  static bool BothDynamic() { return GetParam() == ParamType(kDynamic, kDynamic); }
};

INSTANTIATE_TEST_SUITE_P(AllFlags, TwoDelegates,
                         ::testing::ValuesIn(TestTwoDelegates::AllFlagPairs()),
                         TestTwoDelegates::NameOf);

TEST_P(TwoDelegates, EachGetsItsPartition) {
  ApplyBoth();
  EXPECT_THAT(interpreter_, HasPartition({0}, {0}, {2}));
  EXPECT_THAT(interpreter_, HasPartition({1, 2}, {1, 2}, {3, 4}));
  VerifyInvoke();
}

TEST_P(TwoDelegates, FailureOfTheSecondInPrepareRemovesBoth) {
  // In a graph that is not allocated, a dynamic delegate's kernel is not prepared yet.
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  ASSERT_EQ(First({0}), kTfLiteOk);
  EXPECT_EQ(Second({1, 2}, Fake::kFailOnPrepare), kTfLiteDelegateError);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
  VerifyInvoke();
}

TEST_P(TwoDelegates, FailureOfTheSecondInInvokeLastsUntilBothAreRemoved) {
  ApplyBoth(Fake::kFailOnInvoke);
  FillInputs({1, 2, 3});
  EXPECT_EQ(interpreter_->Invoke(), kTfLiteError);
  ASSERT_EQ(RemoveAllDelegates(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
  VerifyInvoke();
}

// No promise of the runtime, so a strict host does not keep it; but programs rely on it.
TEST_P(TwoDelegates, RemovalLeavesTheInputsInPlace) {
  options_.strict = false;
  NewInterpreter();
  ApplyBoth(Fake::kFailOnInvoke);
  FillInputs({1, 2, 3});
  EXPECT_EQ(interpreter_->Invoke(), kTfLiteError);
  ASSERT_EQ(RemoveAllDelegates(), kTfLiteOk);
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(4, {3, 6, 9}));
}

TEST_P(TwoDelegates, FallbackRemovesBoth) {
  ApplyBoth(Fake::kFailOnInvoke);
  FillInputs({1, 2, 3});
  EXPECT_EQ(interpreter_->InvokeWithCpuFallback(), kTfLiteDelegateError);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
  EXPECT_THAT(interpreter_, HasTensorValues(4, {3, 6, 9}));
}

TEST_P(TwoDelegates, SecondClaimNamesNodesAndNotPlanPositions) {
  ASSERT_EQ(First({0, 1}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 2}));
  ASSERT_EQ(Second({2}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 4}));
  EXPECT_THAT(interpreter_, HasPartition({2}, {1, 2}, {4}));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
}

TEST_P(TwoDelegates, ResizeUndoesBothUnlessBothAreDynamic) {
  ApplyBoth();
  ASSERT_EQ(ResizeInputs({2, 2}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan(SizeIs(BothDynamic() ? 2 : 3)));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 4}));
  EXPECT_THAT(interpreter_, HasTensorShape(4, {2, 2}));
  VerifyInvoke();
}

TEST_P(TwoDelegates, PreviewLetsADelegateDeclineASmallPartition) {
  ASSERT_EQ(First({0, 2}, Fake::kNone, /*min_ops=*/3), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
  ASSERT_EQ(Second({0, 2}, Fake::kNone, /*min_ops=*/2), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 1}));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
}

TEST_P(TwoDelegates, OneThatNeedsPropagatedShapesLivesWithOneThatDoesNot) {
  ASSERT_EQ(First({0}), kTfLiteOk);
  delegate2_ =
      SimpleDelegate::DelegateWithRuntimeShapePropagation({1, 2}, GetParam().second | kShapes, 0);
  ASSERT_EQ(Apply(*delegate2_), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk) << interpreter_->last_error();
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 4}));
  VerifyInvoke();
}

TEST_P(TwoDelegates, AllocationRecoversFromReleasingTheArena) {
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  ASSERT_EQ(interpreter_->ReleaseNonPersistentMemory(), kTfLiteOk);
  ApplyBoth();
  ASSERT_EQ(interpreter_->ReleaseNonPersistentMemory(), kTfLiteOk);
  EXPECT_EQ(interpreter_->Invoke(), kTfLiteError);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3, 4}));
  VerifyInvoke();
}

class DynamicOutputInAFrozenGraph : public TestDelegate {
 protected:
  void ExpectBothRemoved(const std::vector<int>& static_nodes,
                         const std::vector<int>& dynamic_nodes) {
    delegate_ = std::make_unique<SimpleDelegate>(static_nodes);
    delegate2_ = SimpleDelegate::DelegateWithDynamicOutput(dynamic_nodes);
    ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
    EXPECT_EQ(Apply(*delegate2_), kTfLiteApplicationError);
    EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
    VerifyInvoke();
  }
};

TEST_F(DynamicOutputInAFrozenGraph, BeforeTheStaticNodesRemovesBoth) {
  ExpectBothRemoved({1, 2}, {0});
}

TEST_F(DynamicOutputInAFrozenGraph, AfterTheStaticNodesRemovesBoth) {
  ExpectBothRemoved({0}, {1, 2});
}

// The graph 0,0>1, with a CPU kernel that makes its output dynamic.
class DynamicTensor : public TestDelegation {
 protected:
  DynamicTensor() {
    options_.custom_kernels[fake::kCustomAddName].prepare = [](TfLiteContext* context,
                                                               TfLiteNode* node) {
      context->tensors[node->outputs->data[0]].allocation_type = kTfLiteDynamic;
      return AddOpRegistration().prepare(context, node);
    };
  }
  void SetUpSubgraph(Graph& graph) override { graph = MakeAddGraph({{0, 0, 1}}, {0}, {1}); }

  TfLiteStatus Claim(int64_t flags, int options = Fake::kNone, int node = 0) {
    delegate_ = std::make_unique<SimpleDelegate>(std::vector<int>{node}, flags, options);
    return Apply(*delegate_);
  }
  void VerifyInvoke() {
    FillInputs({1, 2, 3});
    ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
    EXPECT_THAT(interpreter_, HasTensorValues(1, {2, 4, 6}));
  }
};

TEST_F(DynamicTensor, KeepsAStaticDelegateOut) {
  EXPECT_EQ(Claim(kStatic), kTfLiteApplicationError);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0}));
  VerifyInvoke();
}

TEST_F(DynamicTensor, LetsADynamicDelegateIn) {
  ASSERT_EQ(Claim(kDynamic), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({1}));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
}

TEST_F(DynamicTensor, LetsADynamicDelegateInAfterAllocation) {
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  ASSERT_EQ(Claim(kDynamic), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({1}));
  VerifyInvoke();
}

TEST_F(DynamicTensor, GetsItsShapeWithThePropagationFlag) {
  ASSERT_EQ(Claim(kDynamic | kShapes, Fake::kAutomaticShapePropagation), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorShape(1, {4}));
}

TEST_F(DynamicTensor, KeepsItsShapeWithoutThePropagationFlag) {
  ASSERT_EQ(Claim(kDynamic, Fake::kAutomaticShapePropagation), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_EQ(interpreter_->AllocateTensors(), kTfLiteError);
  EXPECT_THAT(interpreter_, HasTensorShape(1, {3}));
}

TEST_F(DynamicTensor, IsReleasedAfterAPartitionHasReadItIfThatIsAskedFor) {
  model_.graphs[0] = MakeAddGraph({{0, 0, 1}, {1, 1, 2}}, {0}, {2});
  for (const bool release : {false, true}) {
    options_.release_dynamic_tensors = release;
    NewInterpreter();
    ASSERT_EQ(Claim(kDynamic, Fake::kNone, /*node=*/1), kTfLiteOk);
    ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
    FillInputs({1, 2, 3});
    ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
    EXPECT_THAT(interpreter_, HasTensorValues(2, {4, 8, 12}));
    EXPECT_EQ(interpreter_->tensor(1)->data.data == nullptr, release);
  }
}

}  // namespace
}  // namespace delcheck
