// The second seam: every call across the boundary between the host and a delegate.
#pragma once

#include <string>

#include "interpreter_shim/abi/context.h"

namespace delcheck {

// A delegate calls the host, through its context.
struct HostCall {
  enum class Kind {
    kGetExecutionPlan,
    kGetNodeAndRegistration,
    kReplaceNodeSubsets,
    kPreviewPartitioning,
    kAcquireSubgraphContext,
    kReleaseSubgraphContext,
    kResizeTensor,
    kAddTensors,
    kGetModelMetadata,
  };

  Kind kind = Kind::kGetExecutionPlan;
  TfLiteContext* context = nullptr;
  int subgraph = 0;
  bool forbidden = false;  // Not available in this phase: the call reaches a stub that fails.
};

// The host calls a delegate.
struct DelegateCall {
  enum class Kind {
    kDelegatePrepare,
    kInit,
    kPrepare,
    kInvoke,
    kFree,
    kCopyFromBufferHandle,
    kFreeBufferHandle,
  };

  Kind kind = Kind::kDelegatePrepare;
  TfLiteDelegate* delegate = nullptr;
  TfLiteContext* context = nullptr;
  int subgraph = 0;
  int node = -1;  // The delegate node, for the four kernel callbacks.
  // That node's record, for `prepare` and `invoke`. It stays in place until the call has ended.
  const TfLiteNode* record = nullptr;
  const TfLiteIntArray* replaced_nodes = nullptr;  // For `init`.
};

// Calls nest: `init` runs inside a host call, which runs inside `Prepare`.
class Observer {
 public:
  virtual ~Observer() = default;

  // Only for calls that a delegate makes. False fails the call, as the real runtime would fail it.
  virtual bool BeforeHostCall(const HostCall& /*call*/) { return true; }
  virtual void AfterHostCall(const HostCall& /*call*/, TfLiteStatus /*status*/) {}

  virtual void BeforeDelegateCall(const DelegateCall& /*call*/) {}
  // For `init`, the status is an error if it returned the failure value.
  virtual void AfterDelegateCall(const DelegateCall& /*call*/, TfLiteStatus /*status*/) {}

  // What the delegate or the host passed to ReportError.
  virtual void OnMessage(const std::string& /*message*/) {}
};

}  // namespace delcheck
