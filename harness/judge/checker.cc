#include "harness/judge/checker.h"

#include <optional>
#include <utility>

#include "harness/cases/variants.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/diagnosis.h"

namespace delcheck {

Observation Checker::Observe(const Case& test_case, Patience patience) {
  std::optional<Gap> gap = clock_.Halt();
  if (!gap) gap = WhyNot(executor_.abilities(), test_case);
  if (gap) return NotObserved(*std::move(gap));
  Observation observation = executor_.Run(test_case, clock_.DeadlineFor(test_case, patience));
  clock_.Learn(test_case, observation);
  return observation;
}

CaseResult Checker::Check(const Case& test_case, Patience patience) {
  const Observation observation = Observe(test_case, patience);
  CaseResult result = JudgeCase(test_case, observation, acceptance_);
  if (result.outcome != Outcome::kFailed) return result;

  std::optional<Gap> gap;  // Why a variant did not run.
  const auto run = [&](const Case& variant) {
    const Observation seen = Observe(variant);
    if (!gap) gap = seen.gap;
    return JudgeCase(variant, seen, acceptance_);
  };
  const Abilities& abilities = executor_.abilities();
  // Where a built-in delegate took no node, a wrong result is that of the runtime's kernels.
  const bool ran = !result.worker_died && !observation.steps.empty() &&
                   observation.steps.back().status == kTfLiteOk;
  if (abilities.built_in && ran && !ClaimedFocus(test_case, observation)) {
    return {test_case.label, Outcome::kDeclined};
  }
  // The real runtime has defects of its own, such as a crash in a hybrid kernel after an undo.
  if (!abilities.cpu_is_trusted &&
      run(WithStandIn(test_case, observation)).outcome == Outcome::kFailed) {
    return NotRun(test_case.label,
                  {GapCause::kOthersFail, "the real runtime fails it with a correct delegate too"});
  }
  CaseResult diagnosed = Diagnose(test_case, observation, result, run);
  if (!gap) return diagnosed;
  // Half a diagnosis would mislead, and without one the fault may be another's.
  return test_case.involves_others() && !result.worker_died ? NotRun(test_case.label, *gap)
                                                            : result;
}

}  // namespace delcheck
