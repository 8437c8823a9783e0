#include "harness/host/watch/watcher.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "harness/host/watch/memory_fault.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {

using Kind = DelegateCall::Kind;

Watcher::Watcher(const Case& test_case, Observer& next, IsSubject is_subject, OnFinding on_finding,
                 Observation& observation)
    : next_(next),
      is_subject_(std::move(is_subject)),
      on_finding_(std::move(on_finding)),
      observation_(observation),
      allocator_(test_case.poisons_dims) {}

bool Watcher::BeforeHostCall(const HostCall& call) {
  if (call.forbidden && !open_calls_.empty() && open_calls_.back().by_subject) {
    Report({{Rule::kForbiddenCallback,
             absl::StrCat(HostCallName(call.kind), " was called outside the delegate's Prepare")}});
  }
  return next_.BeforeHostCall(call);
}

void Watcher::AfterHostCall(const HostCall& call, TfLiteStatus status) {
  next_.AfterHostCall(call, status);
}

void Watcher::BeforeDelegateCall(const DelegateCall& call) {
  OpenCall& open = open_calls_.emplace_back();
  open.by_subject = is_subject_(call.delegate);
  if (open.by_subject) {
    if (call.kind == Kind::kDelegatePrepare) NoteAllocatedTensors(*call.context);
    if (call.kind == Kind::kDelegatePrepare || call.record != nullptr) open.records.emplace(call);
    if (call.kind == Kind::kInvoke) open.data.emplace(call, allocator_, OutdatedTensors(call));
  }
  SetNeighbourIsRunning(!open.by_subject);
  next_.BeforeDelegateCall(call);
}

void Watcher::AfterDelegateCall(const DelegateCall& call, TfLiteStatus status) {
  OpenCall& open = open_calls_.back();
  if (open.data) Report(open.data->Finish());
  if (open.records && status == kTfLiteOk) Report(open.records->Finish());
  if (open.data && status == kTfLiteOk && !observation_.unwritten_output) {
    observation_.unwritten_output = open.data->FindUnwrittenOutput();
    if (observation_.unwritten_output) {
      observation_.unwritten_output->step = static_cast<int>(observation_.steps.size());
    }
  }
  if (open.by_subject && allocator_.WrotePastTensors(*call.context)) {
    Report({{Rule::kTensorIndex, absl::StrCat("context->tensors has ", call.context->tensors_size,
                                              " rows, and a later one was written")}});
  }
  open_calls_.pop_back();
  SetNeighbourIsRunning(!open_calls_.empty() && !open_calls_.back().by_subject);
  next_.AfterDelegateCall(call, status);
}

void Watcher::NoteAllocatedTensors(const TfLiteContext& context) {
  std::set<int>& allocated = allocated_[&context] = {};
  for (size_t i = 0; i < context.tensors_size; ++i) {
    const TfLiteTensor& tensor = context.tensors[i];
    if (tensor.allocation_type == kTfLiteArenaRw && tensor.data.data != nullptr) {
      allocated.insert(static_cast<int>(i));
    }
  }
}

std::vector<int> Watcher::OutdatedTensors(const DelegateCall& invoke) {
  const std::set<int>& allocated = allocated_[invoke.context];
  if (allocated.empty()) return {};
  Subgraph& graph = Subgraph::Of(invoke.context);
  const std::vector<int> readers = graph.CountReaders();
  std::vector<int> outdated;
  for (const int tensor : allocated) {
    if (tensor < readers.size() && readers[tensor] == 0) outdated.push_back(tensor);
  }
  return outdated;
}

// The first under each rule stands for the rest.
void Watcher::Report(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    const auto same_rule = [&](const Finding& other) { return other.rule == finding.rule; };
    if (absl::c_any_of(observation_.findings, same_rule)) continue;
    observation_.findings.push_back(finding);
    on_finding_(finding);
  }
}

}  // namespace delcheck
