#include "harness/judge/case_judge.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/findings/text.h"
#include "harness/judge/numeric_judge.h"
#include "harness/judge/recorded_outputs.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

constexpr int kShownLogLines = 6;

bool ClaimedAnything(const Observation& observation) {
  return std::any_of(observation.steps.begin(), observation.steps.end(), [](const auto& step) {
    return std::any_of(step.claims.begin(), step.claims.end(),
                       [](const Claim& claim) { return claim.slot == kSubjectSlot; });
  });
}

bool ConcernsValues(Rule rule) {
  return rule == Rule::kWrongValue || rule == Rule::kPrecisionLoss || rule == Rule::kBias;
}

// Walks the steps of one case. An error means that the case could not be judged.
class StepJudge {
 public:
  StepJudge(const Case& test_case, const Observation& observation, const Standard& standard)
      : case_(test_case),
        observation_(observation),
        standard_(standard),
        numeric_(test_case.model, standard.arithmetic) {}

  absl::StatusOr<std::vector<Finding>> Judge() && {
    const size_t count = std::min(case_.steps.size(), observation_.steps.size());
    for (size_t i = 0; i < count && findings_.empty(); ++i) {
      DELCHECK_RETURN_IF_ERROR(JudgeStep(case_.steps[i], observation_.steps[i]));
    }
    if (findings_.empty()) findings_ = numeric_.JudgeStatistics();
    return std::move(findings_);
  }

 private:
  absl::Status JudgeStep(const Step& step, const StepResult& result) {
    if (result.status != kTfLiteOk) return JudgeFailure(step, result);
    if (step.kind == Step::Kind::kResize) numeric_.ResetVariables();
    if (step.kind != Step::Kind::kInvoke || !ClaimedFocus(case_, observation_)) {
      return absl::OkStatus();
    }
    DELCHECK_ASSIGN_OR_RETURN(findings_, JudgeOutputs(step.input_set, result.outputs));
    return absl::OkStatus();
  }

  absl::Status JudgeFailure(const Step& step, const StepResult& result) {
    const std::string& culprit = result.failed_callback;
    const bool claimed = ClaimedAnything(observation_);
    // The runtime offers no graph with dynamic tensors to a delegate that cannot take them.
    const bool never_offered =
        step.kind == Step::Kind::kApply && result.status == kTfLiteApplicationError;
    if (claimed && !never_offered) {
      findings_.push_back({Rule::kFailedAfterClaim,
                           absl::StrCat("it claimed nodes, and then ",
                                        culprit.empty() ? "the runtime" : culprit, " failed")});
    } else if (!culprit.empty()) {
      findings_.push_back(
          {Rule::kPrepareFailed, absl::StrCat(culprit, " failed on a valid graph")});
    } else if (!never_offered) {
      return absl::FailedPreconditionError(
          absl::StrCat("the CPU cannot run it: ", LastLines(observation_.log, 1)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Finding>> JudgeOutputs(size_t set, const std::vector<Array>& outputs) {
    const auto& recorded = case_.recorded_outputs;
    const bool has_record = set < recorded.size() && !recorded[set].empty();
    if (has_record && standard_.exact) return JudgeBitExact(recorded[set], outputs);
    absl::StatusOr<std::vector<Finding>> judged = numeric_.Judge(case_.input_sets[set], outputs);
    if (judged.ok()) return judged;
    if (has_record)
      return JudgeNearRecorded(recorded[set], outputs, case_.model, standard_.arithmetic);
    return absl::FailedPreconditionError(
        absl::StrCat("the reference cannot run it: ", judged.status().message()));
  }

  const Case& case_;
  const Observation& observation_;
  const Standard& standard_;
  NumericJudge numeric_;
  std::vector<Finding> findings_;
};

// With extreme data, a wrong value or a late refusal is only a warning.
void Soften(Finding& finding) {
  if (ConcernsValues(finding.rule)) finding.rule = Rule::kExtremeValue;
  finding.severity = Severity::kWarning;
}

Outcome OutcomeOf(const CaseResult& result, bool claimed) {
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::kError; };
  if (std::any_of(result.findings.begin(), result.findings.end(), is_error))
    return Outcome::kFailed;
  if (!result.not_run.empty()) return Outcome::kNotRun;
  return claimed ? Outcome::kPassed : Outcome::kDeclined;
}

}  // namespace

CaseResult JudgeCase(const Case& test_case, const Observation& observation,
                     const Standard& standard) {
  CaseResult result{test_case.label, Outcome::kNotRun, observation.findings, observation.not_run,
                    observation.worker_died};
  // What the host saw is the cause, and wrong values would only be its symptom.
  if (OutcomeOf(result, /*claimed=*/true) == Outcome::kPassed) {
    auto judged = StepJudge(test_case, observation, standard).Judge();
    if (!judged.ok()) result.not_run = std::string(judged.status().message());
    for (Finding& finding : std::move(judged).value_or(std::vector<Finding>())) {
      if (test_case.extreme) Soften(finding);
      result.findings.push_back(std::move(finding));
    }
  }
  for (Finding& finding : result.findings) {
    if (!finding.node && test_case.focus.size() == 1) finding.node = test_case.focus.front();
    finding.log = LastLines(observation.log, kShownLogLines);
  }
  result.outcome = OutcomeOf(result, ClaimedFocus(test_case, observation));
  return result;
}

}  // namespace delcheck
