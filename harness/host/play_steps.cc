#include "harness/host/play_steps.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "harness/cases/application.h"
#include "harness/host/accelerator.h"
#include "harness/host/activity.h"
#include "harness/host/bystander.h"
#include "harness/host/call_log.h"
#include "harness/host/loaded_libraries.h"
#include "harness/host/step_cost.h"
#include "harness/host/watch/graph_change.h"
#include "harness/host/watch/leaks.h"
#include "harness/host/watch/watcher.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/runtime/delegate_calls.h"

namespace delcheck {
namespace {

// A user's application registers its custom operators, or else the runtime would show the graph to
// no delegate that needs static shapes. Ours keep the shapes in the file, and cannot run. They also
// stand in for the builtin operators that we lack.
void RegisterCustomOperators(const Model& model, RuntimeOptions& options) {
  TfLiteRegistration stand_in = {};
  stand_in.invoke = [](TfLiteContext* context, TfLiteNode* /*node*/) {
    context->ReportError(context, "no delegate has claimed this operator, which the shim lacks");
    return kTfLiteError;
  };
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (HasReference(node)) continue;
      (node.op == kTfLiteBuiltinCustom ? options.custom_kernels[node.custom_name]
                                       : options.builtin_kernels[node.op]) = stand_in;
    }
  }
}

absl::Status RunOn(bool other_thread, const std::function<void()>& task) {
  if (!other_thread) {
    task();
    return absl::OkStatus();
  }
  try {
    std::thread(task).join();
    return absl::OkStatus();
  } catch (const std::system_error&) {
    return absl::ResourceExhaustedError("the system grants no second thread");
  }
}

struct Accelerated {
  DelegatePtr delegate;
  std::shared_ptr<TfLiteExternalContext> buffers;
};

// One case, from its first step to the teardown. An error is the host's, never the delegate's.
class Player {
 public:
  Player(const Case& test_case, const SlotFactory& create_delegate)
      : case_(test_case), create_delegate_(create_delegate), log_(test_case.injected_failure) {
    if (case_.timed) resident_before_ = ResidentBytes();
    // What the watcher holds back would look like a leak.
    if (!case_.strict || case_.loop_start) return;
    watcher_.emplace(
        case_, log_, [this](const TfLiteDelegate* delegate) { return IsSubject(delegate); },
        NoteFinding, observation_);
  }

  Observation Run(double leak_seconds) && {
    if (const absl::Status status = RunSteps(leak_seconds); !status.ok()) {
      observation_.gap = {GapCause::kHostFailed, std::string(status.message())};
    }
    if (watcher_) watcher_->allocator().StopRetiring();
    TearDown();
    observation_.failure_was_injected = log_.failure_was_injected();
    if (log_.failure_was_ignored()) {
      observation_.findings.push_back(
          {Rule::kIgnoredFailure,
           absl::StrCat("the delegate reported success although ",
                        HostCallName(case_.injected_failure->call), " had failed")});
    }
    observation_.log += log_.messages();
    return std::move(observation_);
  }

 private:
  absl::Status RunSteps(double leak_seconds) {
    for (const Step& step : case_.steps) {
      DELCHECK_ASSIGN_OR_RETURN(StepResult result, RunStep(step));
      if (step.invokes()) ++CurrentActivity().signs_of_life;
      const bool stop = result.status != kTfLiteOk && !step.may_fail;
      observation_.steps.push_back(std::move(result));
      NoteLibraries();
      if (stop || Declined(step)) return absl::OkStatus();
    }
    if (case_.loop_start && ClaimedFocus(case_, observation_)) LookForLeaks(leak_seconds);
    return absl::OkStatus();
  }

  // While the delegate lives, since it may unload a driver as it goes.
  void NoteLibraries() { absl::c_move(NewLibraries(), std::back_inserter(observation_.libraries)); }

  void LookForLeaks(double seconds) {
    observation_.log = log_.messages();
    const auto succeeds = [this](const Step& step) {
      const absl::StatusOr<StepResult> result = RunStep(step);
      log_.ForgetMessages();
      return result.ok() && result->status == kTfLiteOk;
    };
    const auto round = [&] {
      ++CurrentActivity().signs_of_life;
      return std::all_of(case_.steps.begin() + *case_.loop_start, case_.steps.end(), succeeds);
    };
    for (Finding& leak : FindLeaks(round, seconds))
      observation_.findings.push_back(std::move(leak));
  }

  void StartTimer() {
    if (case_.timed) timer_.emplace();
  }

  bool IsSubject(const TfLiteDelegate* delegate) { return log_.SlotOf(delegate) == kSubjectSlot; }

  bool Declined(const Step& step) const {
    return step.applies_subject() && !case_.focus.empty() && !ClaimedFocus(case_, observation_);
  }

  absl::StatusOr<StepResult> RunStep(const Step& step) {
    if (step.kind == Step::Kind::kRestart) {
      TearDown();
      layout_ = step.layout;
      return log_.TakeStep();
    }
    if (step.starts_bystander()) {
      SetDoing("while another instance of the delegate was set up and run");
      DELCHECK_ASSIGN_OR_RETURN(const bool ran, bystander_.Play(step));
      StepResult result = log_.TakeStep();
      // A delegate may have only one instance at a time. It then declines the case.
      result.status = ran ? kTfLiteOk : kTfLiteApplicationError;
      return result;
    }
    if (step.kind == Step::Kind::kClose) {
      applications_.erase(step.interpreter);
      for (const auto& [slot, own] : accelerated_[step.interpreter])
        log_.ForgetDelegate(own.delegate.get());
      accelerated_.erase(step.interpreter);
      return log_.TakeStep();
    }

    DELCHECK_ASSIGN_OR_RETURN(Application* const application, Open(step.interpreter));
    absl::StatusOr<TfLiteStatus> status;
    std::optional<double> seconds;
    const auto perform = [&] {
      StartTimer();
      status = Perform(step, *application);
      if (timer_) seconds = timer_->Seconds();
    };
    DELCHECK_RETURN_IF_ERROR(RunOn(step.on_other_thread, perform));
    DELCHECK_RETURN_IF_ERROR(status.status());

    std::optional<double> memory_bytes;
    if (step.invokes() && resident_before_)
      memory_bytes = ResidentBytes() - *std::exchange(resident_before_, std::nullopt);
    std::vector<Array> outputs;
    if (step.invokes() && *status == kTfLiteOk) {
      DELCHECK_ASSIGN_OR_RETURN(status, application->ReadOutputs(outputs));
    }
    StepResult result = log_.TakeStep();
    result.status = *status;
    result.outputs = std::move(outputs);
    result.seconds = seconds;
    result.memory_bytes = memory_bytes;
    result.delegated =
        application->Uses([this](const TfLiteDelegate* delegate) { return IsSubject(delegate); });
    result.left_on_device = application->HasOutputHandle();
    CheckRestoration(step, result, *application);
    return result;
  }

  absl::StatusOr<TfLiteStatus> Perform(const Step& step, Application& application) {
    Interpreter& interpreter = application.interpreter();
    const std::vector<Array>& inputs = case_.input_sets[step.input_set];
    switch (step.kind) {
      case Step::Kind::kApply: {
        DELCHECK_ASSIGN_OR_RETURN(TfLiteDelegate* const delegate, DelegateFor(step, interpreter));
        return interpreter.ModifyGraphWithDelegate(delegate);
      }
      case Step::Kind::kAllocate:
        return interpreter.AllocateTensors();
      case Step::Kind::kResize:
        return application.Resize(inputs);
      case Step::Kind::kInvoke:
      case Step::Kind::kInvokeWithFallback:
        return application.Invoke(inputs, step.kind == Step::Kind::kInvokeWithFallback,
                                  [this] { StartTimer(); });
      case Step::Kind::kRemoveDelegates:
        return interpreter.RemoveAllDelegates();
      case Step::Kind::kReleaseMemory:
        return interpreter.ReleaseNonPersistentMemory();
      case Step::Kind::kSwapBuffers:
        return application.SwapBuffers();
      case Step::Kind::kKeepOnDevice:
        interpreter.SetAllowBufferHandleOutput(true);
        return kTfLiteOk;
      case Step::Kind::kClose:
      case Step::Kind::kRestart:
      case Step::Kind::kRunOtherWeights:
      case Step::Kind::kRunAlongside:
        break;
    }
    return absl::InternalError("the step acts on no interpreter");
  }

  // LiteRT 2 has an accelerator make a delegate for each interpreter. Any other is shared by all.
  absl::StatusOr<TfLiteDelegate*> DelegateFor(const Step& step, Interpreter& interpreter) {
    Accelerated& own = accelerated_[step.interpreter][step.slot];
    if (own.delegate != nullptr) return own.delegate.get();
    DELCHECK_ASSIGN_OR_RETURN(TfLiteDelegate* const delegate, DelegateIn(step.slot));
    own.buffers = AttachBufferContext(delegate, interpreter);
    if (own.buffers != nullptr) own.delegate = std::move(delegates_[step.slot]);
    return delegate;
  }

  // After a step that was meant to take the delegates away, the graph must be as it was.
  void CheckRestoration(const Step& step, const StepResult& result, Application& application) {
    const bool undoes = step.kind == Step::Kind::kRemoveDelegates ||
                        step.kind == Step::Kind::kInvokeWithFallback ||
                        (step.may_fail && result.status != kTfLiteOk);
    if (!undoes || application.interpreter().HasDelegates() || reported_change_) return;
    if (std::optional<Finding> change = FindGraphChange(application.interpreter())) {
      observation_.findings.push_back(*std::move(change));
      reported_change_ = true;
    }
  }

  absl::StatusOr<Application*> Open(int index) {
    std::unique_ptr<Application>& application = applications_[index];
    if (application == nullptr) {
      RuntimeOptions options;
      options.strict = case_.strict;
      options.layout = layout_;
      if (case_.label.origin != Origin::kSuite) RegisterCustomOperators(case_.model, options);
      options.allocator = watcher_ ? &watcher_->allocator() : &allocator_;
      options.observer = watcher_ ? static_cast<Observer*>(&*watcher_) : &log_;
      DELCHECK_ASSIGN_OR_RETURN(application, Application::Open(case_.model, std::move(options)));
    }
    return application.get();
  }

  absl::StatusOr<TfLiteDelegate*> DelegateIn(int slot) {
    DelegatePtr& delegate = delegates_[slot];
    if (delegate == nullptr) {
      SetDoing("while the delegate was created");
      DELCHECK_ASSIGN_OR_RETURN(delegate, create_delegate_(slot));
      log_.NameDelegate(delegate.get(), slot);
      if (slot == kSubjectSlot) observation_.delegate_flags = DelegateCaller::Flags(*delegate);
    }
    return delegate.get();
  }

  void TearDown() {
    bystander_.Stop();
    applications_.clear();
    SetDoing("while the delegate was destroyed");
    accelerated_.clear();
    delegates_.clear();
    log_.ForgetDelegates();
  }

  const Case& case_;
  const SlotFactory& create_delegate_;
  Bystander bystander_{case_, create_delegate_};
  Observation observation_;
  CallLog log_;
  Allocator allocator_;
  std::optional<Watcher> watcher_;
  TensorLayout layout_ = case_.strict ? TensorLayout::kApart : TensorLayout::kReuse;
  bool reported_change_ = false;
  std::optional<StepTimer> timer_;
  std::optional<double> resident_before_;
  std::map<int, DelegatePtr> delegates_;
  std::map<int, std::map<int, Accelerated>> accelerated_;  // By interpreter and slot.
  std::map<int, std::unique_ptr<Application>> applications_;
};

}  // namespace

Observation PlaySteps(const Case& test_case, const SlotFactory& create_delegate,
                      double leak_seconds) {
  return Player(test_case, create_delegate).Run(leak_seconds);
}

}  // namespace delcheck
