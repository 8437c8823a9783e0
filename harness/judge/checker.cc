#include "harness/judge/checker.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "base/text.h"
#include "harness/cases/clues.h"
#include "harness/cases/variants.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/deep_judge.h"
#include "harness/judge/diagnosis.h"
#include "harness/judge/meanings.h"
#include "harness/judge/recorded_outputs.h"

namespace delcheck {

namespace {

bool GaveTheSame(const Observation& a, const Observation& b) {
  return a.findings.empty() && b.findings.empty() && !a.gap &&
         absl::c_equal(a.steps, b.steps, [](const StepResult& x, const StepResult& y) {
           return x.status == kTfLiteOk && y.status == kTfLiteOk && x.outputs == y.outputs;
         });
}

// The input set on which the last step failed, if that was an invocation.
std::optional<int> RefusedInputs(const Case& test_case, const Observation& observation) {
  if (observation.steps.empty() || observation.steps.back().status == kTfLiteOk)
    return std::nullopt;
  const Step& step = test_case.steps[observation.steps.size() - 1];
  return step.invokes() ? std::optional(step.input_set) : std::nullopt;
}

}  // namespace

Observation Checker::Observe(const Case& test_case, Patience patience) {
  Observation observation = ObserveOnce(test_case, patience);
  DropChanceLeaks(test_case, observation, patience);
  return observation;
}

Observation Checker::ObserveOnce(const Case& test_case, Patience patience) {
  std::optional<Gap> gap = clock_.Halt();
  if (!gap) gap = WhyNot(executor_.abilities(), test_case);
  if (gap) return NotObserved(*std::move(gap));
  Observation observation = executor_.Run(test_case, clock_.DeadlineFor(test_case, patience));
  clock_.Learn(test_case, observation);
  if (banner_ != nullptr) observation.unusual_log = banner_->RemoveFrom(observation.log);
  return observation;
}

void Checker::NoteHarmless(const Observation& observation) {
  // A step that may fail prints what a real failure would.
  const auto succeeded = [](const StepResult& step) { return step.status == kTfLiteOk; };
  if (banner_ != nullptr && !observation.failure_was_injected &&
      absl::c_all_of(observation.steps, succeeded))
    banner_->Learn(observation.unusual_log.value_or(observation.log));
}

void Checker::DropChanceLeaks(const Case& test_case, Observation& observation, Patience patience) {
  const auto is_doubtful = [this](const Finding& finding) {
    return IsOf(finding.rule, kLeak) && repeated_leaks_.count(finding.rule) == 0;
  };
  std::vector<Finding>& findings = observation.findings;
  if (absl::c_none_of(findings, is_doubtful)) return;
  executor_.Restart();
  const Observation again = ObserveOnce(test_case, patience);
  if (again.gap || again.worker_died) return;
  for (const Finding& finding : findings) {
    const auto is_same = [&finding](const Finding& other) { return other.rule == finding.rule; };
    if (absl::c_any_of(again.findings, is_same)) repeated_leaks_.insert(finding.rule);
  }
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_doubtful), findings.end());
}

CaseResult Checker::Check(const Case& test_case, Patience patience) {
  return Conclude(test_case, Observe(test_case, patience), patience);
}

CaseResult Checker::Conclude(const Case& test_case, const Observation& observation,
                             Patience patience, std::optional<Rule> expected) {
  CaseResult result = JudgeCase(test_case, observation, acceptance_);
  if (result.findings.empty() && !result.gap) NoteHarmless(observation);
  const bool ran_well = result.outcome == Outcome::kPassed || result.outcome == Outcome::kUnjudged;
  const bool needs_more =
      test_case.label.origin != Origin::kSuite || result.outcome == Outcome::kUnjudged;
  if (ran_well && needs_more && !test_case.extreme && !acceptance_.exact)
    return JudgeFurther(test_case, observation, std::move(result));
  if (result.outcome != Outcome::kFailed) return result;
  if (const std::optional<Case> meant =
          test_case.label.origin == Origin::kSuite || acceptance_.exact
              ? std::nullopt
              : AsMeant(test_case, observation)) {
    CaseResult other = JudgeCase(*meant, observation, acceptance_);
    if (other.outcome == Outcome::kPassed)
      other.gap = OddDecomposition("a node in " + test_case.label.id);
    if (other.outcome != Outcome::kFailed) return other;
  }
  if (std::optional<CaseResult> excused = Excuse(test_case, observation, result, patience))
    return *std::move(excused);

  std::optional<Gap> gap;  // Why a variant did not run.
  // What another instance leaves in a cache would spoil each variant, and theirs the next case.
  const bool spoils = absl::c_any_of(
      test_case.steps, [](const Step& step) { return step.kind == Step::Kind::kRunOtherWeights; });
  const bool tries_poison = executor_.abilities().has_watcher &&
                            !(result.worker_died && FirstError(result.findings)->rule == expected);
  const auto run = [&](const Case& variant) {
    const bool differs_in_poison = variant.poisons_dims != test_case.poisons_dims;
    if (differs_in_poison && !tries_poison) return result;
    if (spoils) executor_.Restart();
    const Observation seen = Observe(variant, patience);
    if (!gap) gap = seen.gap;
    // Judging a whole network again takes far longer than running it.
    if (differs_in_poison && GaveTheSame(seen, observation)) return result;
    return JudgeCase(variant, seen, acceptance_);
  };
  CaseResult diagnosed = Diagnose(test_case, observation, result, run);
  if (spoils) executor_.Restart();
  if (!gap) return diagnosed;
  // Half a diagnosis would mislead, and without one the fault may be another's.
  return test_case.involves_others() && !result.worker_died ? NotRun(test_case.label, *gap)
                                                            : result;
}

CaseResult Checker::JudgeFurther(const Case& test_case, const Observation& observation,
                                 CaseResult result) {
  if (IsDeep(test_case.model) && !test_case.involves_others()) {
    CaseResult deep = JudgeDeeply(test_case, observation, *this).result;
    if (deep.outcome == Outcome::kFailed) return deep;
    if (result.outcome == Outcome::kUnjudged) {
      result.outcome = deep.outcome;
      result.gap = std::move(deep.gap);
    }
  }
  if (const auto contradiction = ContradictRecord(test_case, acceptance_.arithmetic)) {
    result.outcome = Outcome::kNotRun;
    result.gap = {GapCause::kNoReference, "the reference contradicts its recorded outputs",
                  test_case.label.id + ": " + *contradiction};
  }
  return result;
}

std::optional<CaseResult> Checker::Excuse(const Case& test_case, const Observation& observation,
                                          const CaseResult& failure, Patience patience) {
  const CaseLabel& label = test_case.label;
  const Abilities& abilities = executor_.abilities();
  const StepResult* last = observation.steps.empty() ? nullptr : &observation.steps.back();
  // Where a built-in delegate took no node, a wrong result is that of the runtime's kernels.
  if (abilities.built_in && last != nullptr && last->status == kTfLiteOk &&
      !ClaimedFocus(test_case, observation)) {
    return CaseResult{label, Outcome::kDeclined};
  }

  // No callback of the delegate failed, so it may be the model or its inputs that the CPU refuses.
  if (last != nullptr && last->status != kTfLiteOk && last->failed_callback.empty() &&
      IsOf(FirstError(failure.findings)->rule, kRefusal) && test_case.neighbours.empty()) {
    const Case alone = WithoutSubject(test_case);
    const Observation on_cpu = Observe(alone, patience);
    const std::string complaint = LastLines(on_cpu.log, 1);
    // Where the delegate's node goes on with values that the CPU's refuses, a later node complains.
    const std::optional<int> refused = RefusedInputs(alone, on_cpu);
    const bool refuses_values = refused && refused == RefusedInputs(test_case, observation);
    if (!on_cpu.steps.empty() && on_cpu.steps.back().status != kTfLiteOk &&
        (refuses_values || absl::StrContains(observation.log, complaint))) {
      return NotRun(label, {GapCause::kNoReference, "the CPU cannot run it: " + complaint});
    }
  }
  if (abilities.cpu_is_trusted) return std::nullopt;

  // The real runtime has defects of its own, such as a crash in a hybrid kernel after an undo. A
  // worker that died took its claims with it.
  const Observation claims =
      observation.worker_died ? Observe(UpToApplying(test_case), patience) : observation;
  const bool claims_none = !claims.worker_died && ClaimedNodes(claims).empty();
  const Case innocent = claims_none ? WithoutSubject(test_case) : WithStandIn(test_case, claims);
  const Observation seen = Observe(innocent, patience);
  if (seen.gap && seen.gap->cause == GapCause::kBudget) return NotRun(label, *seen.gap);
  const CaseResult other = JudgeCase(innocent, seen, acceptance_);
  if (other.outcome != Outcome::kFailed || other.worker_died < failure.worker_died)
    return std::nullopt;
  return NotRun(label,
                {GapCause::kOthersFail, "the real runtime fails it with a correct delegate too"});
}

}  // namespace delcheck
