// Follows the calls between the shim and the delegates, notes what a step's result needs, and
// fails the call that the case says.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/observation.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

class CallLog : public Observer {
 public:
  explicit CallLog(std::optional<InjectedFailure> failure) : failure_(failure) {}

  // Tells which slot a delegate is in. One that is not named belongs to the slot that is being
  // applied, as the inner delegate of a wrapper does.
  void NameDelegate(const TfLiteDelegate* delegate, int slot) { slots_[delegate] = slot; }

  // The claims and the failed callback since the previous call.
  StepResult TakeStep();
  const std::string& messages() const { return messages_; }

  // Gives back the memory that grows with use, lest it be taken for a delegate's leak.
  void ForgetMessages() { std::string().swap(messages_); }
  void ForgetDelegate(const TfLiteDelegate* delegate) { slots_.erase(delegate); }
  void ForgetDelegates() { slots_.clear(); }

  bool failure_was_injected() const { return failure_was_injected_; }
  // The delegate's callback went on to succeed, although it cannot do without the failed call.
  bool failure_was_ignored() const { return failure_was_ignored_; }

  int SlotOf(const TfLiteDelegate* delegate);

  bool BeforeHostCall(const HostCall& call) override;
  void BeforeDelegateCall(const DelegateCall& call) override;
  void AfterDelegateCall(const DelegateCall& call, TfLiteStatus status) override;
  void OnMessage(const std::string& message) override;

 private:
  void PublishActivity() const;

  struct OpenCall {
    DelegateCall::Kind kind;
    int slot;
    bool must_fail = false;
  };

  std::map<const TfLiteDelegate*, int> slots_;
  std::vector<OpenCall> open_calls_;
  std::optional<InjectedFailure> failure_;  // Counts down.
  bool failure_was_injected_ = false;
  bool failure_was_ignored_ = false;
  StepResult step_;
  std::string messages_;
};

}  // namespace delcheck
