#include "harness/host/call_log.h"

#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "harness/host/activity.h"
#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

constexpr size_t kKeptMessageBytes = 16 << 10;

const char* InCallback(DelegateCall::Kind kind) {
  switch (kind) {
    case DelegateCall::Kind::kDelegatePrepare:
      return "in the delegate's Prepare";
    case DelegateCall::Kind::kInit:
      return "in the kernel's init";
    case DelegateCall::Kind::kPrepare:
      return "in the kernel's prepare";
    case DelegateCall::Kind::kInvoke:
      return "in the kernel's invoke";
    case DelegateCall::Kind::kFree:
      return "in the kernel's free";
    case DelegateCall::Kind::kCopyFromBufferHandle:
      return "in CopyFromBufferHandle";
    case DelegateCall::Kind::kFreeBufferHandle:
      return "in FreeBufferHandle";
  }
  return "in a callback";
}

}  // namespace

StepResult CallLog::TakeStep() { return std::exchange(step_, {}); }

bool CallLog::BeforeHostCall(const HostCall& call) {
  if (!failure_ || failure_->call != call.kind || call.forbidden) return true;
  if (open_calls_.empty() || open_calls_.back().slot != kSubjectSlot) return true;
  if (--failure_->nth != 0) return true;
  failure_was_injected_ = true;
  // Without the answer to a query, a delegate may rightly go on and claim less. And `init` may
  // leave it to `prepare` to report a failure.
  open_calls_.back().must_fail = open_calls_.back().kind != DelegateCall::Kind::kInit &&
                                 (call.kind == HostCall::Kind::kReplaceNodeSubsets ||
                                  call.kind == HostCall::Kind::kResizeTensor);
  return false;
}

void CallLog::BeforeDelegateCall(const DelegateCall& call) {
  const int slot = SlotOf(call.delegate);
  open_calls_.push_back({call.kind, slot});
  errno = 0;
  PublishActivity();
  if (call.kind == DelegateCall::Kind::kInit) {
    step_.claims.push_back({slot, call.subgraph, ToVector(call.replaced_nodes)});
  }
}

void CallLog::AfterDelegateCall(const DelegateCall& call, TfLiteStatus status) {
  const bool failed = status != kTfLiteOk && status != kTfLiteOutputShapeNotKnown;
  if (failed || call.kind == DelegateCall::Kind::kInit) NoteFailure();
  if (failed && open_calls_.back().slot == kSubjectSlot && step_.failed_callback.empty()) {
    step_.failed_callback = std::string(absl::StripPrefix(InCallback(call.kind), "in "));
  }
  failure_was_ignored_ |= open_calls_.back().must_fail && !failed;
  open_calls_.pop_back();
  PublishActivity();
}

void CallLog::OnMessage(const std::string& message) {
  if (messages_.size() < kKeptMessageBytes) absl::StrAppend(&messages_, message, "\n");
}

int CallLog::SlotOf(const TfLiteDelegate* delegate) {
  const int enclosing = open_calls_.empty() ? kSubjectSlot : open_calls_.back().slot;
  return slots_.emplace(delegate, enclosing).first->second;
}

void CallLog::PublishActivity() const {
  if (open_calls_.empty()) return SetBetweenCalls();
  const OpenCall& call = open_calls_.back();
  if (call.slot == kSubjectSlot) return SetDoing(InCallback(call.kind));
  SetDoing(absl::StrCat(InCallback(call.kind), " of a neighbouring delegate").c_str());
}

}  // namespace delcheck
