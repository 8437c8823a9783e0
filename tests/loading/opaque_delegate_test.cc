// What the runtime does with an opaque delegate, and what the opaque functions tell it.
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/abi/int_array.h"
#include "testing/delegation_fixtures.h"
#include "testing/delegation_matchers.h"
#include "tests/loading/opaque_interface.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kDynamic = kTfLiteDelegateFlagsAllowDynamicTensors;
constexpr int64_t kShapes = kTfLiteDelegateFlagsRequirePropagatedShapes;
constexpr float kDeviceValues[] = {7, 8, 9};

// A delegate that claims every node, writes down each call, and copies its first input to each
// output.
class OpaqueDelegateTest : public TestDelegate {
 protected:
  using Test = OpaqueDelegateTest;

  ~OpaqueDelegateTest() override {
    interpreter_.reset();
    TfLiteOpaqueDelegateDelete(opaque_);
  }

  TfLiteStatus ApplyOpaque(int64_t flags = kTfLiteDelegateFlagsNone) {
    TfLiteOpaqueDelegateBuilder builder = {this};
    builder.flags = flags;
    builder.Prepare = [](TfLiteContext* context, TfLiteDelegate*, void* test) {
      return static_cast<Test*>(test)->prepare_(context);
    };
    builder.CopyFromBufferHandle = [](TfLiteContext*, TfLiteDelegate*, void* test,
                                      TfLiteBufferHandle handle, TfLiteTensor* tensor) {
      Note(test, "copy " + std::to_string(handle));
      return TfLiteOpaqueTensorCopyFromBuffer(tensor, kDeviceValues, sizeof(kDeviceValues));
    };
    builder.FreeBufferHandle = [](TfLiteContext*, TfLiteDelegate*, void* test,
                                  TfLiteBufferHandle* handle) {
      Note(test, "release " + std::to_string(*handle));
    };
    opaque_ = TfLiteOpaqueDelegateCreate(&builder);
    return interpreter_->ModifyGraphWithDelegate(opaque_);
  }

  static Test& Note(void* test, const std::string& call) {
    static_cast<Test*>(test)->calls_.push_back(call);
    return *static_cast<Test*>(test);
  }

  TfLiteOperator* NewKernel() {
    TfLiteOperator* op = TfLiteOperatorCreate(kTfLiteBuiltinAdd, nullptr, 1, this);
    TfLiteOperatorSetInitWithData(op, [](void* test, TfLiteContext*, const char* params, size_t) {
      Note(test, "init");
      return reinterpret_cast<const TfLiteOpaqueDelegateParams*>(params)->delegate_data;
    });
    TfLiteOperatorSetPrepareWithData(op, Prepare);
    TfLiteOperatorSetInvokeWithData(op, Invoke);
    TfLiteOperatorSetFreeWithData(op,
                                  [](void*, TfLiteContext*, void* test) { Note(test, "free"); });
    return op;
  }

  // Relies on the host for the shape of its output.
  static TfLiteStatus Prepare(void* test, TfLiteContext* context, TfLiteNode* node) {
    Note(test, "prepare");
    const size_t in = TfLiteOpaqueTensorByteSize(TfLiteOpaqueNodeGetInput(context, node, 0));
    const size_t out = TfLiteOpaqueTensorByteSize(TfLiteOpaqueNodeGetOutput(context, node, 0));
    return in == out ? kTfLiteOk : kTfLiteError;
  }

  static TfLiteStatus Invoke(void* test, TfLiteContext* context, TfLiteNode* node) {
    Note(test, "invoke");
    const TfLiteTensor* input = TfLiteOpaqueNodeGetInput(context, node, 0);
    for (int i = 0; TfLiteTensor* output = TfLiteOpaqueNodeGetOutput(context, node, i); ++i) {
      TfLiteOpaqueTensorCopyToBuffer(input, output->data.data, output->bytes);
    }
    return kTfLiteOk;
  }

  TfLiteStatus Replace(TfLiteContext* context, TfLiteOperator* op, const std::vector<int>& nodes) {
    return TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(
        context, op, MakeIntArray(nodes).get(), opaque_);
  }

  // Node 2 then leaves the shape of its output until it runs.
  void MakeAnOutputDynamic() {
    TfLiteOpaqueTensorSetAllocationTypeToDynamic(interpreter_->tensor(4));
  }

  static std::vector<int> List(TfLiteStatus (*lend)(const TfLiteContext*, const int**, int*),
                               const TfLiteContext* context) {
    const int* values = nullptr;
    int count = 0;
    EXPECT_EQ(lend(context, &values, &count), kTfLiteOk);
    return {values, values + count};
  }

  std::function<TfLiteStatus(TfLiteContext*)> prepare_ = [this](TfLiteContext* context) {
    return Replace(context, NewKernel(), {0, 1, 2});
  };
  TfLiteDelegate* opaque_ = nullptr;
  std::vector<std::string> calls_;
};

TEST_F(OpaqueDelegateTest, ANamelessOperatorReplacesTheWholeGraph) {
  ASSERT_EQ(ApplyOpaque(), kTfLiteOk);
  EXPECT_EQ(TfLiteOpaqueDelegateGetData(opaque_), static_cast<Test*>(this));
  EXPECT_THAT(interpreter_, HasPartition({0, 1, 2}, {0, 1}, {3, 4}));
  EXPECT_EQ(TfLiteOperatorGetBuiltInCode(interpreter_->registration(3)->registration_external),
            kTfLiteBuiltinDelegate);
  FillInputs({1, 2, 3});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(4, {1, 2, 3}));
  interpreter_.reset();
  EXPECT_THAT(calls_, ElementsAre("init", "prepare", "invoke", "free"));
}

TEST_F(OpaqueDelegateTest, AKernelWithoutAnOperatorIsADelegateError) {
  prepare_ = [this](TfLiteContext* context) { return Replace(context, nullptr, {0}); };
  EXPECT_EQ(ApplyOpaque(), kTfLiteDelegateError);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
}

TEST_F(OpaqueDelegateTest, TheCallbackWithDataComesBeforeThePlainOne) {
  prepare_ = [this](TfLiteContext* context) {
    TfLiteOperator* op = NewKernel();
    TfLiteOperatorSetInit(op,
                          [](TfLiteContext*, const char*, size_t) { return KernelInitFailed(); });
    return Replace(context, op, {0});
  };
  EXPECT_EQ(ApplyOpaque(), kTfLiteOk);
}

TEST_F(OpaqueDelegateTest, AnEarlierOperatorOfTheSameNameStandsIn) {
  prepare_ = [this](TfLiteContext* context) {
    Replace(context, NewKernel(), {});
    return Replace(context, TfLiteOperatorCreate(kTfLiteBuiltinAdd, nullptr, 1, nullptr), {0});
  };
  ASSERT_EQ(ApplyOpaque(), kTfLiteOk);
  EXPECT_THAT(calls_, ElementsAre("init", "prepare"));
}

TEST_F(OpaqueDelegateTest, StaleOutputsAreCopiedAndHandlesFreed) {
  ASSERT_EQ(ApplyOpaque(), kTfLiteOk);
  calls_.clear();
  ASSERT_EQ(interpreter_->SetBufferHandle(3, 5, opaque_), kTfLiteOk);
  ASSERT_EQ(interpreter_->SetBufferHandle(3, 6, opaque_), kTfLiteOk);
  interpreter_->tensor(3)->data_is_stale = true;
  FillInputs({1, 2, 3});
  ASSERT_EQ(interpreter_->Invoke(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasTensorValues(3, {7, 8, 9}));
  interpreter_.reset();
  EXPECT_THAT(calls_, ElementsAre("release 5", "invoke", "copy 6", "free", "release 6"));
}

TEST_F(OpaqueDelegateTest, ADynamicTensorKeepsAStaticOneOut) {
  MakeAnOutputDynamic();
  EXPECT_EQ(ApplyOpaque(), kTfLiteApplicationError);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}));
}

TEST_F(OpaqueDelegateTest, ADynamicOneIsAppliedEvenAfterAllocation) {
  MakeAnOutputDynamic();
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  EXPECT_EQ(ApplyOpaque(kDynamic), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
}

TEST_F(OpaqueDelegateTest, ShapesArePropagatedWithTheFlag) {
  ASSERT_EQ(ApplyOpaque(kDynamic | kShapes), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
}

TEST_F(OpaqueDelegateTest, ShapesAreNotPropagatedWithoutTheFlag) {
  ASSERT_EQ(ApplyOpaque(kDynamic), kTfLiteOk);
  ASSERT_EQ(ResizeInputs({4}), kTfLiteOk);
  EXPECT_EQ(interpreter_->AllocateTensors(), kTfLiteError);
}

TEST_F(OpaqueDelegateTest, AFailedCheckIsLoggedAndRollsBack) {
  prepare_ = [](TfLiteContext* context) {
    TfLiteOpaqueContextReportError(context, "%s != %d (100%%)", "%s", 4);
    return kTfLiteError;
  };
  struct Log : Observer {
    void OnMessage(const std::string& message) override { text += message + "\n"; }
    std::string text;
  } log;
  options_.observer = &log;
  NewInterpreter();
  EXPECT_EQ(ApplyOpaque(), kTfLiteDelegateError);
  interpreter_.reset();
  EXPECT_THAT(log.text, HasSubstr("%s != 4 (100%)\n"));
}

TEST_F(OpaqueDelegateTest, EveryNodeHasAnOperatorEvenThatOfAClassicDelegate) {
  delegate_ = std::make_unique<SimpleDelegate>(std::vector<int>{2}, kDynamic);
  ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
  prepare_ = [](TfLiteContext* context) {
    TfLiteNode* node = nullptr;
    TfLiteOperator* op = nullptr;
    EXPECT_EQ(TfLiteOpaqueContextGetNodeAndRegistration(context, 0, &node, &op), kTfLiteOk);
    EXPECT_EQ(TfLiteOperatorGetBuiltInCode(op), kTfLiteBuiltinCustom);
    EXPECT_STREQ(TfLiteOperatorGetCustomName(op), "my_add");
    EXPECT_EQ(TfLiteOperatorGetVersion(op), 1);
    EXPECT_EQ(TfLiteOpaqueContextGetNodeAndRegistration(context, 3, &node, &op), kTfLiteOk);
    EXPECT_EQ(TfLiteRegistrationExternalGetBuiltInCode(op), kTfLiteBuiltinDelegate);
    EXPECT_EQ(TfLiteOpaqueContextGetNodeAndRegistration(context, 4, &node, &op), kTfLiteError);
    return kTfLiteOk;
  };
  ASSERT_EQ(ApplyOpaque(kDynamic), kTfLiteOk);
  ASSERT_EQ(interpreter_->AllocateTensors(), kTfLiteOk);
  VerifyInvoke();
}

TEST_F(OpaqueDelegateTest, TheContextDescribesItsSubgraph) {
  model_.graphs[0].name = "main";
  model_.graphs[0].tensors.push_back(model_.graphs[0].tensors[0]);
  model_.graphs[0].tensors[5].is_variable = true;
  NewInterpreter();
  const TfLiteContext* context = interpreter_->context();
  EXPECT_STREQ(TfLiteOpaqueContextGetName(context), "main");
  EXPECT_EQ(TfLiteOpaqueContextGetNumNodes(context), 3);
  EXPECT_EQ(TfLiteOpaqueContextGetNumTensors(context), 6);
  EXPECT_THAT(List(TfLiteOpaqueContextGetInputs, context), ElementsAre(0, 1));
  EXPECT_THAT(List(TfLiteOpaqueContextGetOutputs, context), ElementsAre(3, 4));
  EXPECT_THAT(List(TfLiteOpaqueContextGetVariables, context), ElementsAre(5));

  int file = 0;
  int64_t place = 0;
  EXPECT_EQ(TfLiteOpaqueContextGetNodeInitDataMmapInfo(context, interpreter_->node(0), &file,
                                                       &place, &place),
            kTfLiteError);
}

TEST_F(OpaqueDelegateTest, ItMayMarkASubgraphAsSkippable) {
  AddSubgraphs(1);
  prepare_ = [this](TfLiteContext* context) {
    EXPECT_EQ(TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(context, 0), kTfLiteError);
    EXPECT_EQ(TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(context, 1), kTfLiteOk);
    return Replace(context, NewKernel(), {0, 1, 2});
  };
  ASSERT_EQ(ApplyOpaque(), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({3}));
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 1, 2}, 1));
}

TEST_F(OpaqueDelegateTest, ABuiltTensorCanBeATemporary) {
  TfLiteContext* context = interpreter_->context();
  TfLiteOpaqueTensorBuilder* builder =
      TfLiteOpaqueTensorBuilderSetType(TfLiteOpaqueTensorBuilderCreate(), kTfLiteInt16);
  int index = 0;
  TfLiteOpaqueTensorBuilderSetAllocationType(builder, kTfLiteDynamic);
  EXPECT_EQ(TfLiteOpaqueContextAddTensor(context, builder, &index), kTfLiteError);
  TfLiteOpaqueTensorBuilderSetAllocationType(builder, kTfLiteArenaRw);
  EXPECT_EQ(TfLiteOpaqueContextAddTensor(context, builder, &index), kTfLiteOk);
  TfLiteOpaqueTensorBuilderDelete(builder);

  const TfLiteTensor* added = TfLiteOpaqueContextGetOpaqueTensor(context, index);
  size_t bytes = 0;
  EXPECT_EQ(TfLiteOpaqueContextGetSizeOfType(context, added->type, &bytes), kTfLiteOk);
  EXPECT_EQ(bytes, 2);
  EXPECT_EQ(TfLiteOpaqueContextGetSizeOfType(context, kTfLiteString, &bytes), kTfLiteError);
  EXPECT_EQ(TfLiteOpaqueTensorGetDataKnownStep(added), 3);  // kTfLiteRunStepEval

  const int* temporaries = nullptr;
  int count = 0;
  EXPECT_EQ(TfLiteOpaqueNodeSetTemporaries(interpreter_->node(0), &index, 1), kTfLiteOk);
  TfLiteOpaqueNodeTemporaries(interpreter_->node(0), &temporaries, &count);
  EXPECT_THAT(std::vector<int>(temporaries, temporaries + count), ElementsAre(5));
}

TEST(OpaqueTensorTest, StringsArePackedAsTfliteDoes) {
  TfLiteTensor tensor = {};
  const char* const strings[] = {"ab", "", "cde"};
  const int lengths[] = {2, 0, 3};
  ASSERT_EQ(TfLiteOpaqueTensorWriteStrings(&tensor, strings, 3, lengths), kTfLiteOk);
  const MallocPtr<TfLiteIntArray> dims(tensor.dims);
  const MallocPtr<int32_t> data(tensor.data.i32);
  EXPECT_THAT(ToVector(dims.get()), ElementsAre(3));
  EXPECT_THAT(std::vector<int>(data.get(), data.get() + 5), ElementsAre(3, 20, 22, 22, 25));
  EXPECT_EQ(TfLiteOpaqueTensorGetStringCount(&tensor), 3);
  const char* text = nullptr;
  int length = 0;
  TfLiteOpaqueTensorGetString(&tensor, 2, &text, &length);
  EXPECT_EQ(std::string(text, length), "cde");
}

}  // namespace
}  // namespace delcheck
