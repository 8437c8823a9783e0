// What a delegate finds in its context, phase by phase.
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#include "interpreter_shim/runtime/runtime_test_util.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// How many of the six graph callbacks succeed.
int WorkingGraphCallbacks(TfLiteContext* context) {
  TfLiteIntArray* plan = nullptr;
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  TfLiteDelegateParams* partitions = nullptr;
  TfLiteContext* other = nullptr;
  TfLiteDelegate delegate = {};
  int count = 0;
  const auto none = MakeIntArray({});
  int working = 0;
  for (const TfLiteStatus status :
       {context->GetExecutionPlan(context, &plan),
        context->GetNodeAndRegistration(context, 0, &node, &registration),
        context->PreviewDelegatePartitioning(context, none.get(), &partitions, &count),
        context->ReplaceNodeSubsetsWithDelegateKernels(context, {}, none.get(), &delegate),
        context->AcquireSubgraphContext(context, 0, &other),
        context->ReleaseSubgraphContext(context, 0)}) {
    working += status == kTfLiteOk ? 1 : 0;
  }
  return working;
}

Model TwoSubgraphs() {
  Model model = NegationChain(1);
  model.graphs.push_back(NegationChain(2).graphs[0]);
  return model;
}

TEST(HostCallsTest, GraphCallbacksWorkOnlyInPrepareAndInit) {
  std::vector<int> working;
  ScriptedDelegate delegate({0});
  delegate.before_replacing = delegate.on_init = delegate.on_prepare = delegate.on_invoke =
      delegate.on_free =
          [&](TfLiteContext* context) { working.push_back(WorkingGraphCallbacks(context)); };
  auto interpreter = Load(NegationChain(1));
  EXPECT_EQ(WorkingGraphCallbacks(interpreter->context()), 0);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("only during a delegate's Prepare"));
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  ASSERT_EQ(interpreter->Invoke(), kTfLiteOk);
  interpreter.reset();
  EXPECT_THAT(working, ElementsAre(6, 6, 0, 0, 0));
}

TEST(HostCallsTest, ACallbackSavedInPrepareKeepsWorking) {
  decltype(TfLiteContext::GetExecutionPlan) saved = nullptr;
  ScriptedDelegate delegate({0});
  delegate.before_replacing = [&](TfLiteContext* context) { saved = context->GetExecutionPlan; };
  const auto interpreter = Load(NegationChain(2));
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  TfLiteIntArray* plan = nullptr;
  ASSERT_EQ(saved(interpreter->context(), &plan), kTfLiteOk);
  EXPECT_THAT(ToVector(plan), ElementsAre(2, 1));
}

TEST(HostCallsTest, AcquiringAnotherContextNests) {
  ScriptedDelegate delegate({});
  delegate.before_replacing = [](TfLiteContext* context) {
    TfLiteContext* other = nullptr;
    EXPECT_EQ(context->AcquireSubgraphContext(context, 2, &other), kTfLiteError);
    for (int i = 0; i < 2; ++i)
      ASSERT_EQ(context->AcquireSubgraphContext(context, 1, &other), kTfLiteOk);
    EXPECT_EQ(other->tensors_size, 3);
    for (const int working : {6, 0}) {
      EXPECT_EQ(context->ReleaseSubgraphContext(context, 1), kTfLiteOk);
      EXPECT_EQ(WorkingGraphCallbacks(other), working);
    }
    EXPECT_EQ(context->ReleaseSubgraphContext(context, 1), kTfLiteError);
  };
  EXPECT_EQ(Load(TwoSubgraphs())->ModifyGraphWithDelegate(&delegate, {0}), kTfLiteOk);
}

TEST(HostCallsTest, SubgraphsAreOfferedByListAndByMark) {
  std::vector<int> offered;
  ScriptedDelegate delegate({});
  delegate.before_replacing = [&](TfLiteContext* context) {
    for (const int offset : {0x248, 0x250}) {
      std::memcpy(&offered.emplace_back(), static_cast<char*>(context->impl_) + offset,
                  sizeof(int));
    }
  };
  const auto interpreter = Load(TwoSubgraphs());
  EXPECT_EQ(interpreter->ModifyGraphWithDelegate(&delegate, {}), kTfLiteApplicationError);
  EXPECT_EQ(interpreter->ModifyGraphWithDelegate(&delegate, {0, 2}), kTfLiteApplicationError);
  EXPECT_EQ(interpreter->ModifyGraphWithDelegate(&delegate, {1}), kTfLiteOk);
  EXPECT_EQ(interpreter->MarkSubgraphAsDelegationSkippable(0), kTfLiteError);
  EXPECT_EQ(interpreter->MarkSubgraphAsDelegationSkippable(1), kTfLiteOk);
  EXPECT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  EXPECT_THAT(offered, ElementsAre(1, 1, 0, 0));
  EXPECT_EQ(interpreter->RemoveAllDelegates(), kTfLiteOk);
  EXPECT_FALSE(interpreter->IsDelegationSkippable(1));
}

TEST(HostCallsTest, AClaimOutsideTheNodeTableFailsTheDelegate) {
  ScriptedDelegate delegate({1});
  const auto interpreter = Load(NegationChain(1));
  EXPECT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteDelegateError);
  EXPECT_THAT(interpreter->last_error(), HasSubstr("claims node 1, which does not exist"));
  EXPECT_THAT(RunOn(*interpreter, {{1, 2}}), ElementsAre(-1, -2));
}

TEST(HostCallsTest, ResizeKeepsDataOnlyForTheSameShape) {
  Model model = NegationChain(1);
  model.graphs[0].tensors.push_back(Filled({2}, {1, 2}));
  const auto interpreter = Load(model);
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk);
  TfLiteContext* context = interpreter->context();
  const auto resize = [&](int tensor, const Shape& shape) {
    return context->ResizeTensor(context, &context->tensors[tensor], MakeIntArray(shape).release());
  };
  TfLiteTensor& output = context->tensors[1];
  EXPECT_EQ(resize(1, {2}), kTfLiteOk);
  EXPECT_EQ(context->ResizeTensor(context, &output, output.dims), kTfLiteOk);
  EXPECT_NE(output.data.raw, nullptr);
  EXPECT_EQ(resize(1, {3}), kTfLiteOk);
  EXPECT_EQ(output.data.raw, nullptr);
  EXPECT_EQ(output.bytes, 12);
  EXPECT_EQ(resize(1, {-1}), kTfLiteError);
  EXPECT_EQ(resize(1, {1 << 20, 1 << 20}), kTfLiteError);
  EXPECT_EQ(resize(2, {2}), kTfLiteOk);
  EXPECT_EQ(resize(2, {3}), kTfLiteError);
}

TEST(HostCallsTest, MetadataMessagesAndExternalContexts) {
  Model model = NegationChain(1);
  model.metadata["note"] = {'h', 'i'};
  const auto interpreter = Load(model);
  TfLiteContext* context = interpreter->context();
  const char* data = nullptr;
  size_t bytes = 0;
  ASSERT_EQ(context->GetModelMetadata(context, "note", &data, &bytes), kTfLiteOk);
  EXPECT_EQ(std::string(data, bytes), "hi");
  EXPECT_EQ(context->GetModelMetadata(context, "other", &data, &bytes), kTfLiteError);
  EXPECT_EQ(data, nullptr);
  EXPECT_EQ(interpreter->last_error(), "");

  context->ReportError(context, "%s %d", "node", 7);
  EXPECT_EQ(interpreter->last_error(), "node 7");

  TfLiteExternalContext external = {kTfLiteEdgeTpuContext, [](TfLiteContext* host) {
                                      host->ReportError(host, "%d threads",
                                                        host->recommended_num_threads);
                                      return kTfLiteOk;
                                    }};
  EXPECT_NE(context->GetExternalContext(context, kTfLiteCpuBackendContext), nullptr);
  EXPECT_EQ(context->GetExternalContext(context, kTfLiteMaxExternalContexts), nullptr);
  context->SetExternalContext(context, kTfLiteEdgeTpuContext, &external);
  EXPECT_EQ(interpreter->SetNumThreads(0), kTfLiteOk);
  EXPECT_EQ(interpreter->last_error(), "1 threads");
  EXPECT_EQ(interpreter->SetNumThreads(-2), kTfLiteError);
}

TEST(HostCallsTest, TheContextSaysWhetherFp16IsAllowed) {
  const auto interpreter = Load(NegationChain(1));
  EXPECT_FALSE(interpreter->context()->allow_fp32_relax_to_fp16);
  interpreter->SetAllowFp16PrecisionForFp32(true);
  EXPECT_TRUE(interpreter->context()->allow_fp32_relax_to_fp16);
}

TEST(HostCallsTest, TheObserverSeesNestedCallsAndMayFailThem) {
  struct Recorder : Observer {
    bool BeforeHostCall(const HostCall& call) override {
      calls += call.forbidden ? "(forbidden" : "(host";
      return call.kind != HostCall::Kind::kAddTensors;
    }
    void AfterHostCall(const HostCall&, TfLiteStatus status) override {
      calls += status == kTfLiteOk ? ")" : "!)";
    }
    void BeforeDelegateCall(const DelegateCall& call) override {
      calls += "[" + std::to_string(call.node);
    }
    void AfterDelegateCall(const DelegateCall&, TfLiteStatus) override { calls += "]"; }
    std::string calls;
  } recorder;
  ScriptedDelegate delegate({0});
  delegate.on_prepare = [](TfLiteContext* context) {
    context->AddTensors(context, 1, nullptr);
    context->GetExecutionPlan(context, nullptr);
  };
  RuntimeOptions options;
  options.observer = &recorder;
  const auto interpreter = Load(NegationChain(2), options);
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  EXPECT_EQ(recorder.calls, "[-1(host[2])][2(host!)(forbidden!)]");
  EXPECT_EQ(interpreter->context()->tensors_size, 3);
}

#if defined(__x86_64__) || defined(__aarch64__)
TEST(HostCallsTest, SubnormalsAreFlushedOnlyOnRequestAndOnlyInInvoke) {
  const auto keeps_subnormals = [] {
    const volatile float smallest_normal = std::numeric_limits<float>::min();
    const volatile float half = smallest_normal / 2;
    return half != 0;
  };
  for (const bool suppress : {false, true}) {
    bool kept = suppress;
    ScriptedDelegate delegate({0});
    delegate.on_invoke = [&](TfLiteContext*) { kept = keeps_subnormals(); };
    RuntimeOptions options;
    options.suppress_denormals = suppress;
    const auto interpreter = Load(NegationChain(1), options);
    ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
    ASSERT_EQ(interpreter->Invoke(), kTfLiteOk);
    EXPECT_EQ(kept, !suppress);
    EXPECT_TRUE(keeps_subnormals());
  }
}
#endif

}  // namespace
}  // namespace delcheck
