#include "harness/run/record.h"

#include <algorithm>
#include <utility>

#include "harness/findings/text.h"

namespace delcheck {

absl::StatusOr<Recording> Record(const Case& test_case, Runner& runner) {
  Observation observation = runner.Observe(test_case);
  Recording recording;
  recording.claimed = ClaimedFocus(test_case, observation);
  recording.outputs.resize(test_case.input_sets.size());

  const auto failed = [](const StepResult& step) { return step.status != kTfLiteOk; };
  if (observation.worker_died || !observation.not_run.empty() ||
      std::any_of(observation.steps.begin(), observation.steps.end(), failed)) {
    CaseResult result = JudgeCase(test_case, observation, runner.options().standard);
    if (result.outcome == Outcome::kNotRun) return absl::FailedPreconditionError(result.not_run);
    recording.errors = std::move(result.findings);
    if (recording.errors.empty()) {
      recording.errors.push_back({Rule::kNothingClaimed, LastLines(observation.log, 1)});
    }
    return recording;
  }

  for (size_t i = 0; i < observation.steps.size(); ++i) {
    const Step& step = test_case.steps[i];
    if (step.kind == Step::Kind::kInvoke && recording.outputs[step.input_set].empty()) {
      recording.outputs[step.input_set] = std::move(observation.steps[i].outputs);
    }
  }
  return recording;
}

}  // namespace delcheck
