
#include "interpreter_shim/delegation/delegator.h"
#include "interpreter_shim/runtime/host_calls.h"

namespace delcheck {
namespace {

using Kind = HostCall::Kind;

GraphEditor& EditorOf(Subgraph& graph) { return Delegator::Of(graph).editor(); }

// A slot that only passes its arguments on to a method of the editor.
template <Kind kKind, auto kMethod, typename... Arguments>
TfLiteStatus Forward(TfLiteContext* context, Arguments... arguments) {
  return ServeHostCall(context, kKind,
                       [&](Subgraph& graph) { return (EditorOf(graph).*kMethod)(arguments...); });
}

TfLiteStatus Preview(TfLiteContext* context, const TfLiteIntArray* claims,
                     TfLiteDelegateParams** partitions, int* count) {
  if (partitions != nullptr) *partitions = nullptr;
  if (count != nullptr) *count = 0;
  return Forward<Kind::kPreviewPartitioning, &GraphEditor::Preview>(context, claims, partitions,
                                                                    count);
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
  context.GetExecutionPlan = Forward<Kind::kGetExecutionPlan, &GraphEditor::GetExecutionPlan>;
  context.GetNodeAndRegistration =
      Forward<Kind::kGetNodeAndRegistration, &GraphEditor::GetNodeAndRegistration>;
  context.ReplaceNodeSubsetsWithDelegateKernels =
      Forward<Kind::kReplaceNodeSubsets, &GraphEditor::Replace>;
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
