#include "harness/judge/case_judge.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/clues.h"
#include "harness/judge/numeric_judge.h"
#include "harness/judge/recorded_outputs.h"

namespace delcheck {
namespace {

// A delegate may pass such a tensor from one of its partitions to the next without the host.
bool OnlySubjectReads(int tensor, const Graph& graph, const Observation& observation) {
  const std::set<int> claimed = ClaimedNodes(observation, /*subgraph=*/0);
  for (int node = 0; node < static_cast<int>(graph.nodes.size()); ++node) {
    if (claimed.count(node) == 0 && absl::c_linear_search(graph.nodes[node].inputs, tensor))
      return false;
  }
  return !absl::c_linear_search(graph.outputs, tensor);
}

// Walks the steps of one case, up to the first with an error. An error status means that the case
// could not be judged.
class StepJudge {
 public:
  StepJudge(const Case& test_case, const Observation& observation, const Acceptance& acceptance)
      : case_(test_case), observation_(observation), acceptance_(acceptance) {}

  // An output that no run could have found plainly wrong, if there is one.
  std::optional<size_t> BlindOutput() const {
    const auto blind = absl::c_find(judged_, false);
    return blind == judged_.end() ? std::nullopt : std::optional(blind - judged_.begin());
  }

  absl::StatusOr<std::vector<Finding>> Judge() {
    const int count = static_cast<int>(std::min(case_.steps.size(), observation_.steps.size()));
    for (int i = 0; i < count && findings_.empty(); ++i) {
      DELCHECK_RETURN_IF_ERROR(JudgeStep(case_.steps[i], observation_.steps[i]));
      for (Finding& finding : findings_) finding.step = i;
    }
    if (findings_.empty() && !judges_.empty())
      findings_ = judges_.begin()->second.JudgeStatistics();
    if (findings_.empty() && unsteady_) findings_.push_back(*unsteady_);
    return std::move(findings_);
  }

 private:
  absl::Status JudgeStep(const Step& step, const StepResult& result) {
    if (step.kind == Step::Kind::kRestart) judges_.clear();
    if (step.kind == Step::Kind::kClose) judges_.erase(step.interpreter);
    if (step.kind == Step::Kind::kRestart || step.kind == Step::Kind::kClose)
      judged_outputs_.clear();

    const auto judge = judges_.find(step.interpreter);
    if (judge != judges_.end() && ResetsVariables(step, result)) {
      judge->second.ResetVariables();
    }
    if (result.status != kTfLiteOk) {
      return step.may_fail ? absl::OkStatus() : JudgeFailure(step, result);
    }
    if (!step.invokes()) return absl::OkStatus();

    // A repeated result tells nothing new.
    const std::vector<Array>*& last = judged_outputs_[{step.interpreter, step.input_set}];
    if (judge == judges_.end() || last == nullptr || !(*last == result.outputs) ||
        HasState(case_.model)) {
      DELCHECK_ASSIGN_OR_RETURN(findings_, JudgeOutputs(step, result.outputs));
    }
    last = &result.outputs;
    if (result.delegated) BlameUnwrittenOutput(static_cast<int>(&step - case_.steps.data()));
    if (findings_.empty() && result.delegated) CompareWithEarlierRun(step, result.outputs);
    return absl::OkStatus();
  }

  void BlameUnwrittenOutput(int step) {
    const std::optional<Finding>& unwritten = observation_.unwritten_output;
    if (!unwritten || unwritten->step > step) return;
    const Graph& graph = case_.model.graphs.front();
    if (unwritten->tensor && OnlySubjectReads(*unwritten->tensor, graph, observation_)) return;
    if (!findings_.empty() && IsOf(findings_.front().rule, kAboutValues)) findings_ = {*unwritten};
  }

  absl::Status JudgeFailure(const Step& step, const StepResult& result) {
    // The runtime turned the graph down because of the delegate's flags, and the CPU runs it.
    if ((step.kind == Step::Kind::kApply || step.starts_bystander()) &&
        result.status == kTfLiteApplicationError) {
      return absl::OkStatus();
    }
    const std::string& culprit = result.failed_callback;
    if (!ClaimedNodes(observation_).empty() || (culprit.empty() && !case_.neighbours.empty())) {
      findings_.push_back({Rule::kFailedAfterClaim,
                           absl::StrCat("after the nodes were claimed, ",
                                        culprit.empty() ? "the runtime" : culprit, " failed")});
    } else if (!culprit.empty()) {
      findings_.push_back(
          {Rule::kPrepareFailed, absl::StrCat(culprit, " failed on a valid graph")});
    } else {
      return absl::FailedPreconditionError(
          absl::StrCat("the CPU cannot run it: ", LastLines(observation_.log, 1)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Finding>> JudgeOutputs(const Step& step,
                                                    const std::vector<Array>& outputs) {
    const size_t set = step.input_set;
    const auto& recorded = case_.recorded_outputs;
    const bool has_record = set < recorded.size() && !recorded[set].empty();
    if (has_record && acceptance_.exact) return JudgeBitExact(recorded[set], outputs);

    NumericJudge& judge =
        judges_.try_emplace(step.interpreter, case_.model, acceptance_.arithmetic).first->second;
    absl::StatusOr<std::vector<Finding>> judged = judge.Judge(case_.input_sets[set], outputs);
    if (judged.ok()) {
      judged_.resize(outputs.size());
      for (size_t i = 0; i < outputs.size(); ++i) judged_[i] = judged_[i] || judge.judged()[i];
      return judged;
    }
    if (has_record) {
      return JudgeNearRecorded(recorded[set], outputs, case_.model, acceptance_.arithmetic);
    }
    return absl::FailedPreconditionError(
        absl::StrCat("the reference cannot run it: ", judged.status().message()));
  }

  void CompareWithEarlierRun(const Step& step, const std::vector<Array>& outputs) {
    // Beside another delegate, or after a failed call, the partitions may differ from run to run.
    if (case_.involves_others()) return;
    const auto [earlier, is_first] = first_outputs_.emplace(step.input_set, &outputs);
    if (is_first || unsteady_ || HasState(case_.model)) return;
    if (!JudgeBitExact(*earlier->second, outputs).empty()) {
      unsteady_ = {Rule::kNondeterministic, "two runs on the same inputs gave different outputs"};
    }
  }

  const Case& case_;
  const Observation& observation_;
  const Acceptance& acceptance_;
  std::map<int, NumericJudge> judges_;                                       // By interpreter.
  std::map<int, const std::vector<Array>*> first_outputs_;                   // By input set.
  std::map<std::pair<int, int>, const std::vector<Array>*> judged_outputs_;  // By both.
  std::vector<bool> judged_;                                                 // By output.
  std::optional<Finding> unsteady_;
  std::vector<Finding> findings_;
};

// A case is checked only if the delegate took part in all that the case is about.
bool TookPart(const Case& test_case, const Observation& observation) {
  if (test_case.inspects_loading) return false;
  if (test_case.injected_failure) return observation.failure_was_injected;
  return ClaimedFocus(test_case, observation) &&
         (observation.steps.size() == test_case.steps.size() ||
          observation.steps.back().status != kTfLiteApplicationError);
}

// With extreme data, a wrong value or a late refusal is only a warning.
void Soften(Finding& finding) {
  if (IsOf(finding.rule, kAboutValues)) finding.rule = Rule::kExtremeValue;
  finding.severity = Severity::kWarning;
}

Outcome OutcomeOf(const CaseResult& result, bool claimed) {
  if (FirstError(result.findings) != nullptr) return Outcome::kFailed;
  if (result.gap) return Outcome::kNotRun;
  return claimed ? Outcome::kPassed : Outcome::kDeclined;
}

}  // namespace

CaseResult JudgeCase(const Case& test_case, const Observation& observation,
                     const Acceptance& acceptance) {
  CaseResult result{test_case.label, Outcome::kNotRun, observation.findings, observation.gap,
                    observation.worker_died};
  std::optional<Gap> blindness;
  // What the host saw is the cause, and wrong values would only be its symptom.
  if (OutcomeOf(result, /*claimed=*/true) == Outcome::kPassed) {
    StepJudge judge(test_case, observation, acceptance);
    auto judged = judge.Judge();
    if (const std::optional<size_t> output = judge.BlindOutput()) {
      // Extreme data is meant to overflow, which leaves nothing to judge.
      blindness = {test_case.extreme ? GapCause::kCannotApply : GapCause::kLooseBounds,
                   test_case.extreme ? "on extreme data, any result may be legal"
                                     : "legal rounding could explain a plainly wrong output",
                   absl::StrCat("output ", *output, " of ", test_case.label.id)};
    }
    if (!judged.ok()) result.gap = {GapCause::kNoReference, std::string(judged.status().message())};
    for (Finding& finding : std::move(judged).value_or(std::vector<Finding>())) {
      if (test_case.extreme && IsError(finding)) {
        blindness = {GapCause::kCannotApply, "on extreme data, a wrong result is only a warning"};
      }
      if (test_case.extreme) Soften(finding);
      result.findings.push_back(std::move(finding));
    }
  }
  for (Finding& finding : result.findings) {
    if (!finding.node && test_case.focus.size() == 1) finding.node = test_case.focus.front();
    finding.log = LogExcerpt(observation.unusual_log.value_or(observation.log));
  }
  result.outcome = OutcomeOf(result, TookPart(test_case, observation));
  if (result.outcome == Outcome::kPassed && blindness) {
    result.outcome = Outcome::kUnjudged;
    result.gap = std::move(blindness);
  }
  return result;
}

bool HasState(const Model& model) {
  return std::any_of(model.graphs.begin(), model.graphs.end(), [](const Graph& graph) {
    return std::any_of(graph.tensors.begin(), graph.tensors.end(), [](const Tensor& tensor) {
      return tensor.is_variable || tensor.type == kTfLiteResource;
    });
  });
}

bool ResetsVariables(const Step& step, const StepResult& result) {
  return step.kind == Step::Kind::kApply || step.kind == Step::Kind::kResize ||
         step.kind == Step::Kind::kRemoveDelegates || step.kind == Step::Kind::kReleaseMemory ||
         (step.kind == Step::Kind::kInvokeWithFallback && !result.delegated);
}

}  // namespace delcheck
