#include "interpreter_shim/delegation/graph_callbacks.h"

#include "interpreter_shim/delegation/delegator.h"
#include "interpreter_shim/runtime/host_calls.h"

namespace delcheck {
namespace {

using Kind = HostCall::Kind;

GraphEditor& EditorOf(Subgraph& graph) { return Delegator::Of(graph).editor(); }

TfLiteStatus GetExecutionPlan(TfLiteContext* context, TfLiteIntArray** plan) {
  return ServeHostCall(context, Kind::kGetExecutionPlan,
                       [&](Subgraph& graph) { return EditorOf(graph).GetExecutionPlan(plan); });
}

TfLiteStatus GetNodeAndRegistration(TfLiteContext* context, int index, TfLiteNode** node,
                                    TfLiteRegistration** registration) {
  return ServeHostCall(context, Kind::kGetNodeAndRegistration, [&](Subgraph& graph) {
    return EditorOf(graph).GetNodeAndRegistration(index, node, registration);
  });
}

TfLiteStatus Replace(TfLiteContext* context, TfLiteRegistration kernel,
                     const TfLiteIntArray* claims, TfLiteDelegate* delegate) {
  return ServeHostCall(context, Kind::kReplaceNodeSubsets, [&](Subgraph& graph) {
    return EditorOf(graph).Replace(kernel, claims, delegate);
  });
}

TfLiteStatus Preview(TfLiteContext* context, const TfLiteIntArray* claims,
                     TfLiteDelegateParams** partitions, int* count) {
  if (partitions != nullptr) *partitions = nullptr;
  if (count != nullptr) *count = 0;
  return ServeHostCall(context, Kind::kPreviewPartitioning, [&](Subgraph& graph) {
    return EditorOf(graph).Preview(claims, partitions, count);
  });
}

TfLiteStatus Acquire(TfLiteContext* context, int index, TfLiteContext** acquired) {
  return ServeHostCall(context, Kind::kAcquireSubgraphContext, [&](Subgraph& graph) {
    if (acquired == nullptr) return graph.host().Fail("AcquireSubgraphContext got null");
    Subgraph* other = graph.host().FindSubgraph(index);
    if (other == nullptr) return kTfLiteError;
    EditorOf(*other).Open();
    *acquired = &other->context();
    return kTfLiteOk;
  });
}

TfLiteStatus Release(TfLiteContext* context, int index) {
  return ServeHostCall(context, Kind::kReleaseSubgraphContext, [&](Subgraph& graph) {
    Subgraph* other = graph.host().FindSubgraph(index);
    return other != nullptr ? EditorOf(*other).Close() : kTfLiteError;
  });
}

template <Kind kKind, typename... Arguments>
TfLiteStatus Stub(TfLiteContext* context, Arguments... /*untouched*/) {
  return RefuseHostCall(context, kKind);
}

}  // namespace

void InstallGraphCallbacks(TfLiteContext& context) {
  context.GetExecutionPlan = GetExecutionPlan;
  context.GetNodeAndRegistration = GetNodeAndRegistration;
  context.ReplaceNodeSubsetsWithDelegateKernels = Replace;
  context.PreviewDelegatePartitioning = Preview;
  context.AcquireSubgraphContext = Acquire;
  context.ReleaseSubgraphContext = Release;
}

void InstallGraphStubs(TfLiteContext& context) {
  context.GetExecutionPlan = Stub<Kind::kGetExecutionPlan>;
  context.GetNodeAndRegistration = Stub<Kind::kGetNodeAndRegistration>;
  context.ReplaceNodeSubsetsWithDelegateKernels = Stub<Kind::kReplaceNodeSubsets>;
  context.PreviewDelegatePartitioning = Stub<Kind::kPreviewPartitioning>;
  context.AcquireSubgraphContext = Stub<Kind::kAcquireSubgraphContext>;
  context.ReleaseSubgraphContext = Stub<Kind::kReleaseSubgraphContext>;
}

}  // namespace delcheck
