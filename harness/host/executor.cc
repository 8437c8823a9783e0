#include "harness/host/executor.h"

#include <map>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/findings/text.h"
#include "harness/host/activity.h"
#include "harness/host/call_log.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

// One case, from its first step to the teardown. An error is the host's, never the delegate's.
class Session {
 public:
  Session(const Case& test_case, const SlotFactory& create_delegate)
      : case_(test_case), create_delegate_(create_delegate) {}

  Observation Run() && {
    if (const absl::Status status = RunSteps(); !status.ok()) {
      observation_.not_run = std::string(status.message());
    }
    interpreter_.reset();
    SetDoing("while the delegate was destroyed");
    delegates_.clear();
    observation_.log = log_.messages();
    return std::move(observation_);
  }

 private:
  absl::Status RunSteps() {
    RuntimeOptions options;
    options.strict = case_.strict;
    options.observer = &log_;
    DELCHECK_ASSIGN_OR_RETURN(interpreter_, Interpreter::Create(case_.model, std::move(options)));

    for (const Step& step : case_.steps) {
      DELCHECK_ASSIGN_OR_RETURN(const TfLiteStatus status, Perform(step));
      StepResult& result = observation_.steps.emplace_back(log_.TakeStep());
      result.status = status;
      if (status != kTfLiteOk || Declined(step)) break;
      if (step.kind == Step::Kind::kInvoke) {
        DELCHECK_ASSIGN_OR_RETURN(result.outputs, ReadOutputs());
      }
    }
    return absl::OkStatus();
  }

  bool Declined(const Step& step) const {
    return step.kind == Step::Kind::kApply && step.slot == kSubjectSlot && !case_.focus.empty() &&
           !ClaimedFocus(case_, observation_);
  }

  absl::StatusOr<TfLiteStatus> Perform(const Step& step) {
    switch (step.kind) {
      case Step::Kind::kApply:
        return Apply(step.slot);
      case Step::Kind::kAllocate:
        return interpreter_->AllocateTensors();
      case Step::Kind::kResize:
        return Resize(case_.input_sets[step.input_set]);
      case Step::Kind::kInvoke:
        return Invoke(case_.input_sets[step.input_set]);
    }
    return absl::InternalError("unknown step");
  }

  absl::StatusOr<TfLiteStatus> Apply(int slot) {
    DelegatePtr& delegate = delegates_[slot];
    if (delegate == nullptr) {
      SetDoing("while the delegate was created");
      DELCHECK_ASSIGN_OR_RETURN(delegate, create_delegate_(slot));
      log_.NameDelegate(delegate.get(), slot);
    }
    if (slot == kSubjectSlot) observation_.delegate_flags = delegate->flags;
    return interpreter_->ModifyGraphWithDelegate(delegate.get());
  }

  TfLiteStatus Resize(const std::vector<Array>& inputs) {
    TfLiteStatus status = kTfLiteOk;
    for (size_t i = 0; i < inputs.size() && status == kTfLiteOk; ++i) {
      status = interpreter_->ResizeInputTensor(interpreter_->inputs()[i], inputs[i].shape);
    }
    return status;
  }

  absl::StatusOr<TfLiteStatus> Invoke(const std::vector<Array>& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      DELCHECK_RETURN_IF_ERROR(interpreter_->WriteTensor(interpreter_->inputs()[i], inputs[i]));
    }
    return interpreter_->Invoke();
  }

  absl::StatusOr<std::vector<Array>> ReadOutputs() {
    std::vector<Array> outputs;
    for (const int tensor : interpreter_->outputs()) {
      DELCHECK_ASSIGN_OR_RETURN(outputs.emplace_back(), interpreter_->ReadTensor(tensor));
    }
    return outputs;
  }

  const Case& case_;
  const SlotFactory& create_delegate_;
  Observation observation_;
  CallLog log_;
  std::map<int, DelegatePtr> delegates_;
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace

Observation Execute(const Case& test_case, const SlotFactory& create_delegate) {
  return Session(test_case, create_delegate).Run();
}

absl::StatusOr<std::vector<std::vector<Array>>> ReferenceOutputs(const Case& test_case) {
  Case plain;
  plain.model = test_case.model;
  plain.input_sets = test_case.input_sets;
  plain.strict = false;
  for (const Step& step : PlainSteps(plain.model, plain.input_sets)) {
    if (step.kind != Step::Kind::kApply) plain.steps.push_back(step);
  }

  Observation observation = Execute(plain, /*create_delegate=*/nullptr);
  if (!observation.not_run.empty()) return absl::InvalidArgumentError(observation.not_run);
  std::vector<std::vector<Array>> outputs;
  for (size_t i = 0; i < observation.steps.size(); ++i) {
    if (observation.steps[i].status != kTfLiteOk) {
      return absl::InvalidArgumentError(LastLines(observation.log, 1));
    }
    if (plain.steps[i].kind == Step::Kind::kInvoke) {
      outputs.push_back(std::move(observation.steps[i].outputs));
    }
  }
  return outputs;
}

}  // namespace delcheck
