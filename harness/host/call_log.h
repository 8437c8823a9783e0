// Follows the calls between the shim and the delegates, and notes what a step's result needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/cases/observation.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

class CallLog : public Observer {
 public:
  // Tells which slot a delegate is in. One that is not named belongs to the slot that is being
  // applied, as the inner delegate of a wrapper does.
  void NameDelegate(const TfLiteDelegate* delegate, int slot) { slots_[delegate] = slot; }

  // The claims and the failed callback since the previous call.
  StepResult TakeStep();
  const std::string& messages() const { return messages_; }

  void BeforeDelegateCall(const DelegateCall& call) override;
  void AfterDelegateCall(const DelegateCall& call, TfLiteStatus status) override;
  void OnMessage(const std::string& message) override;

 private:
  int SlotOf(const TfLiteDelegate* delegate);
  void PublishActivity() const;

  struct OpenCall {
    DelegateCall::Kind kind;
    int slot;
  };

  std::map<const TfLiteDelegate*, int> slots_;
  std::vector<OpenCall> open_calls_;
  StepResult step_;
  std::string messages_;
};

}  // namespace delcheck
