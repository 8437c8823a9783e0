// What the runtime does with one classic delegate.
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/abi/int_array.h"
#include "testing/delegation_fixtures.h"
#include "testing/delegation_matchers.h"
#include "testing/mock_delegate.h"

namespace delcheck {
namespace {

using ::testing::_;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Return;
using Fake = SimpleDelegate::Options;

constexpr int64_t kStatic = kTfLiteDelegateFlagsNone;
constexpr int64_t kDynamic = kTfLiteDelegateFlagsAllowDynamicTensors;
constexpr int64_t kShapes = kTfLiteDelegateFlagsRequirePropagatedShapes;

class OneDelegate : public TestDelegate {
 protected:
  TfLiteStatus Claim(const std::vector<int>& nodes, int64_t flags = kStatic,
                     int options = Fake::kNone) {
    delegate_ = std::make_unique<SimpleDelegate>(nodes, flags, options);
    return Apply(*delegate_);
  }
  TfLiteStatus ClaimAll(int64_t flags = kStatic, int options = Fake::kNone) {
    return Claim({0, 1, 2}, flags, options);
  }

  MockDelegate& MockAll(int64_t flags = kStatic) {
    delegate_ =
        std::make_unique<::testing::NiceMock<MockDelegate>>(std::vector<int>{0, 1, 2}, flags);
    return static_cast<MockDelegate&>(*delegate_);
  }

  TfLiteStatus SetHandle(int tensor, TfLiteBufferHandle handle) {
    return interpreter_->SetBufferHandle(tensor, handle, delegate_->get_tf_lite_delegate());
  }

  void ExpectCpuOnly() {
    EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
    VerifyInvoke();
  }
};

TEST_F(OneDelegate, NullIsADelegateError) {
  EXPECT_EQ(interpreter_->ModifyGraphWithDelegate(nullptr), kTfLiteDelegateError);
}

TEST_F(OneDelegate, ClaimingAllGivesOneNode) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  EXPECT_THAT(interpreter_, HasPartition({0, 1, 2}, {0, 1}, {3, 4}));
  EXPECT_STREQ(interpreter_->registration(3)->custom_name,
               SimpleDelegate::FakeFusedRegistration().custom_name);
  VerifyInvoke();
}

TEST_F(OneDelegate, UnclaimedNodesKeepTheirIndices) {
  ASSERT_EQ(Claim({1, 2}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 3}));
  EXPECT_THAT(interpreter_, HasPartition({1, 2}, {1, 2}, {3, 4}));
  VerifyInvoke();
}

TEST_F(OneDelegate, FailureInInitRestoresThePlan) {
  EXPECT_EQ(ClaimAll(kStatic, Fake::kFailOnInit), kTfLiteDelegateError);
  ExpectCpuOnly();
}

TEST_F(OneDelegate, FailureInPrepareRestoresThePlan) {
  EXPECT_EQ(ClaimAll(kStatic, Fake::kFailOnPrepare), kTfLiteDelegateError);
  ExpectCpuOnly();
}

TEST_F(OneDelegate, FailureInInvokeLastsUntilItIsRemoved) {
  ASSERT_EQ(ClaimAll(kStatic, Fake::kFailOnInvoke), kTfLiteOk);
  FillInputs({1, 2, 3});
  EXPECT_EQ(interpreter_->Invoke(), kTfLiteError);
  EXPECT_THAT(interpreter_->last_error(), HasSubstr("fail in invoke"));
  ASSERT_EQ(RemoveAllDelegates(), kTfLiteOk);
  ExpectCpuOnly();
}

TEST_F(OneDelegate, FallbackGivesTheCpuResults) {
  ASSERT_EQ(ClaimAll(kStatic, Fake::kFailOnInvoke), kTfLiteOk);
  FillInputs({1, 2, 3});
  EXPECT_EQ(interpreter_->InvokeWithCpuFallback(), kTfLiteDelegateError);
  EXPECT_THAT(interpreter_, HasTensorValues(3, {2, 4, 6}));
  EXPECT_THAT(interpreter_, HasTensorValues(4, {3, 6, 9}));
  ExpectCpuOnly();
}

TEST_F(OneDelegate, FallbackKeepsADelegateThatWorks) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  FillInputs({1, 2, 3});
  EXPECT_EQ(interpreter_->InvokeWithCpuFallback(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
}

TEST_F(OneDelegate, StaticOneFreezesTheGraph) {
  const Tensor parameters = model_.graphs[0].tensors[0];
  EXPECT_EQ(interpreter_->SetTensorParameters(0, parameters), kTfLiteOk);
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_EQ(interpreter_->SetTensorParameters(0, parameters), kTfLiteError);
}

TEST_F(OneDelegate, CallbacksComeInOrder) {
  MockDelegate& mock = MockAll();
  const ::testing::InSequence in_order;
  EXPECT_CALL(mock, DelegatePrepare(interpreter_->context()));
  EXPECT_CALL(mock, KernelInit(ElementsAre(0, 1, 2)));
  EXPECT_CALL(mock, KernelPrepare(_));
  EXPECT_CALL(mock, KernelInvoke(_)).Times(2);
  EXPECT_CALL(mock, KernelFree(_));
  ASSERT_EQ(Apply(mock), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
  VerifyInvoke();
}

TEST_F(OneDelegate, KernelThatFailsToPrepareIsFreed) {
  MockDelegate& mock = MockAll();
  EXPECT_CALL(mock, KernelPrepare(_)).WillOnce(Return(kTfLiteError));
  EXPECT_CALL(mock, KernelInvoke(_)).Times(0);
  EXPECT_CALL(mock, KernelFree(_));
  EXPECT_EQ(Apply(mock), kTfLiteDelegateError);
}

TEST_F(OneDelegate, KernelNeedsNoNameAndOnlyInit) {
  static TfLiteDelegate nameless{
      nullptr, [](TfLiteContext* context, TfLiteDelegate* self) {
        TfLiteRegistration kernel{};
        kernel.init = [](TfLiteContext*, const char*, size_t) -> void* { return nullptr; };
        TfLiteIntArray* plan = nullptr;
        if (context->GetExecutionPlan(context, &plan) != kTfLiteOk) return kTfLiteError;
        return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, plan, self);
      }};
  ASSERT_EQ(interpreter_->ModifyGraphWithDelegate(&nameless), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasPartition({0, 1, 2}, {0, 1}, {3, 4}));
  EXPECT_EQ(interpreter_->registration(3)->custom_name, nullptr);
}

TEST_F(OneDelegate, InputsStartUntaggedAndAcceptAHandle) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_EQ(interpreter_->tensor(0)->delegate, nullptr);
  EXPECT_EQ(interpreter_->tensor(0)->buffer_handle, kTfLiteNullBufferHandle);
  const TfLiteBufferHandle handle = AllocateBufferHandle();
  ASSERT_EQ(SetHandle(0, handle), kTfLiteOk);
  EXPECT_EQ(interpreter_->tensor(0)->delegate, delegate_->get_tf_lite_delegate());
  EXPECT_EQ(interpreter_->tensor(0)->buffer_handle, handle);
}

TEST_F(OneDelegate, OutputsStartTaggedAndAcceptAHandle) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_EQ(interpreter_->tensor(3)->delegate, delegate_->get_tf_lite_delegate());
  EXPECT_EQ(interpreter_->tensor(3)->buffer_handle, kTfLiteNullBufferHandle);
  const TfLiteBufferHandle handle = AllocateBufferHandle();
  ASSERT_EQ(SetHandle(3, handle), kTfLiteOk);
  EXPECT_EQ(interpreter_->tensor(3)->buffer_handle, handle);
}

TEST_F(OneDelegate, HandleOfAnotherDelegateIsRefused) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  SimpleDelegate other({0, 1, 2});
  EXPECT_EQ(
      interpreter_->SetBufferHandle(3, other.buffers().Allocate(), other.get_tf_lite_delegate()),
      kTfLiteError);
  EXPECT_EQ(interpreter_->tensor(3)->delegate, delegate_->get_tf_lite_delegate());
  EXPECT_EQ(interpreter_->tensor(3)->buffer_handle, kTfLiteNullBufferHandle);
}

TEST_F(OneDelegate, WithoutAHandleNothingIsCopied) {
  MockDelegate& mock = MockAll();
  EXPECT_CALL(mock, CopyFromBufferHandle(_)).Times(0);
  ASSERT_EQ(Apply(mock), kTfLiteOk);
  VerifyInvoke();
}

TEST_F(OneDelegate, StaleOutputIsWhatTheCopyWrote) {
  MockDelegate& mock = MockAll();
  ASSERT_EQ(Apply(mock), kTfLiteOk);
  const TfLiteBufferHandle handle = AllocateBufferHandle();
  ASSERT_EQ(SetHandle(3, handle), kTfLiteOk);
  EXPECT_CALL(mock, CopyFromBufferHandle(handle)).WillOnce([&](TfLiteBufferHandle) {
    mock.buffers().Write(handle, MakeArray(kTfLiteFloat32, {3}, {7, 8, 9}).bytes);
    return kTfLiteOk;
  });
  FillInputs({1, 2, 3});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_FALSE(interpreter_->tensor(3)->data_is_stale);
  EXPECT_THAT(interpreter_, HasTensorValues(3, {7, 8, 9}));
}

TEST_F(OneDelegate, OutputStaysOnTheDeviceIfThatIsAllowed) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  ASSERT_EQ(SetHandle(3, AllocateBufferHandle()), kTfLiteOk);
  interpreter_->SetAllowBufferHandleOutput(true);
  FillInputs({1, 2, 3});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_TRUE(interpreter_->tensor(3)->data_is_stale);
  ASSERT_EQ(interpreter_->EnsureTensorDataIsReadable(3), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(3, {2, 4, 6}));
}

TEST_F(OneDelegate, HandlesAreFreedWhenReplacedAndAtTheEnd) {
  MockDelegate& mock = MockAll();
  ASSERT_EQ(Apply(mock), kTfLiteOk);
  const TfLiteBufferHandle first = AllocateBufferHandle();
  const TfLiteBufferHandle second = AllocateBufferHandle();
  const ::testing::InSequence in_order;
  EXPECT_CALL(mock, FreeBufferHandle(first));
  EXPECT_CALL(mock, KernelFree(_));
  EXPECT_CALL(mock, FreeBufferHandle(second));
  ASSERT_EQ(SetHandle(3, first), kTfLiteOk);
  ASSERT_EQ(SetHandle(3, second), kTfLiteOk);
  interpreter_.reset();
  EXPECT_EQ(mock.buffers().size(), 0);
}

TEST_F(OneDelegate, ResizeToTheSameShapeKeepsAStaticOne) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({3}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  VerifyInvoke();
}

TEST_F(OneDelegate, ResizeUndoesAStaticOneAndAllocationRedoesIt) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
  EXPECT_EQ(interpreter_->Invoke(), kTfLiteError);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  VerifyInvoke();
}

TEST_F(OneDelegate, ApplyingAgainRedoesItToo) {
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({1, 3}), kTfLiteOk);
  ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  EXPECT_THAT(interpreter_, HasTensorShape(4, {1, 3}));
  VerifyInvoke();
}

TEST_F(OneDelegate, PropagationFlagIsHarmlessOnAStaticOne) {
  delegate_ = SimpleDelegate::DelegateWithRuntimeShapePropagation({0, 1, 2}, kShapes, 0);
  ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  VerifyInvoke();
}

TEST_F(OneDelegate, DynamicKernelSurvivesAResize) {
  MockDelegate& mock = MockAll(kDynamic);
  EXPECT_CALL(mock, KernelInit(_));
  EXPECT_CALL(mock, KernelPrepare(_)).Times(2);
  ASSERT_EQ(Apply(mock), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
}

TEST_F(OneDelegate, ShapesArePropagatedWithTheFlag) {
  ASSERT_EQ(ClaimAll(kDynamic | kShapes, Fake::kAutomaticShapePropagation), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  VerifyInvoke();
}

TEST_F(OneDelegate, ShapesAreNotPropagatedWithoutTheFlag) {
  ASSERT_EQ(ClaimAll(kDynamic, Fake::kAutomaticShapePropagation), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_EQ(interpreter_->AllocateTensors(), kTfLiteError);
  EXPECT_THAT(interpreter_->last_error(), HasSubstr("was not propagated"));
}

TEST_F(OneDelegate, UnknownCustomOperatorNeedsADynamicOne) {
  options_.custom_kernels.clear();
  NewInterpreter();
  EXPECT_EQ(interpreter_->AllocateTensors(), kTfLiteUnresolvedOps);
  EXPECT_EQ(ClaimAll(kStatic), kTfLiteUnresolvedOps);
  ASSERT_EQ(ClaimAll(kDynamic), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
}

TEST_F(OneDelegate, EverySubgraphIsDelegated) {
  AddSubgraphs(1);
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}, /*subgraph=*/0));
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}, /*subgraph=*/1));
}

TEST_F(OneDelegate, ValidationSubgraphIsLeftAlone) {
  AddSubgraphs(1, "VALIDATION:main");
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}, /*subgraph=*/0));
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}, /*subgraph=*/1));
}

TEST_F(OneDelegate, OnlyTheMarkedSubgraphIsSkipped) {
  AddSubgraphs(2);
  ASSERT_EQ(interpreter_->MarkSubgraphAsDelegationSkippable(1), kTfLiteOk);
  EXPECT_EQ(interpreter_->MarkSubgraphAsDelegationSkippable(0), kTfLiteError);
  ASSERT_EQ(ClaimAll(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}, /*subgraph=*/1));
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}, /*subgraph=*/2));
}

TEST_F(OneDelegate, AcquiringGivesTheOtherSubgraphsContextUntilItIsReleased) {
  AddSubgraphs(1, "VALIDATION:main");
  MockDelegate& mock = MockAll();
  EXPECT_CALL(mock, DelegatePrepare(_)).WillOnce([&](TfLiteContext* context) {
    TfLiteContext* other = nullptr;
    TfLiteIntArray* plan = nullptr;
    if (context->AcquireSubgraphContext(context, 1, &other) != kTfLiteOk) return kTfLiteError;
    EXPECT_EQ(other, interpreter_->context(1));
    EXPECT_EQ(other->GetExecutionPlan(other, &plan), kTfLiteOk);
    EXPECT_EQ(context->ReleaseSubgraphContext(context, 1), kTfLiteOk);
    EXPECT_EQ(other->GetExecutionPlan(other, &plan), kTfLiteError);
    return kTfLiteOk;
  });
  EXPECT_EQ(Apply(mock), kTfLiteOk);
}

TEST_F(OneDelegate, AddedTensorIsBlankUntilItIsGivenATypeAndAShape) {
  TfLiteContext* context = interpreter_->context();
  int index = -1;
  ASSERT_EQ(context->AddTensors(context, 1, &index), kTfLiteOk);
  EXPECT_EQ(index, 5);
  TfLiteTensor& added = context->tensors[index];
  EXPECT_EQ(added.type, kTfLiteNoType);
  EXPECT_EQ(added.dims, nullptr);
  added.type = kTfLiteInt16;
  added.allocation_type = kTfLiteArenaRw;
  ASSERT_EQ(context->ResizeTensor(context, &added, MakeIntArray({3}).release()), kTfLiteOk);
  EXPECT_EQ(added.bytes, 6);
}

TEST_F(OneDelegate, DefaultDelegateWaitsForTheFirstAllocation) {
  NewInterpreterWithDefaultDelegates();
  ASSERT_EQ(Claim({1}), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 2, 3}));
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasPartition({0, 2}, {0, 1}, {4}));
  VerifyInvoke();
}

}  // namespace
}  // namespace delcheck
