#include "workflows/record.h"

#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/interruption.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/case.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"
#include "harness/cases/reference_outputs.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/checker.h"
#include "harness/model/model_inputs.h"
#include "harness/triage/reproducers.h"
#include "interpreter_shim/memory/heap.h"
#include "workflows/selection.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

// One run of a whole model gives no pace to follow.
constexpr double kModelTimeoutSeconds = 600;

absl::StatusOr<Recording> Record(const Case& test_case, Checker& checker) {
  Observation observation = checker.Observe(test_case);
  Recording recording;
  recording.claimed = ClaimedFocus(test_case, observation);
  recording.outputs.resize(test_case.input_sets.size());

  const auto failed = [](const StepResult& step) { return step.status != kTfLiteOk; };
  if (observation.worker_died || observation.gap || absl::c_any_of(observation.steps, failed)) {
    CaseResult result = JudgeCase(test_case, observation, checker.acceptance());
    if (result.outcome == Outcome::kNotRun)
      return absl::FailedPreconditionError(result.gap->Text());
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

}  // namespace

bool AsksForDelegate(const RunConfig& config) {
  return !config.delegate.name.empty() || !config.delegate.options.empty() ||
         !config.compile_command.empty() || !absl::EqualsIgnoreCase(config.host, RunConfig().host);
}

absl::StatusOr<Recording> ExecModel(RunConfig config) {
  const ModelRequest& model = config.models.front();
  DELCHECK_ASSIGN_OR_RETURN(Case test_case,
                            CaseFromModelFile(model.path, model.input_files, config.seed));
  test_case.strict = false;
  if (!AsksForDelegate(config)) {
    KeepFreedMemory();
    DELCHECK_ASSIGN_OR_RETURN(auto outputs, ReferenceOutputs(test_case));
    return Recording{std::move(outputs)};
  }
  config.timeout_seconds = config.timeout_seconds.value_or(kModelTimeoutSeconds);
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config));
  DELCHECK_RETURN_IF_ERROR(session->Start());
  return Record(test_case, session->checker());
}

absl::StatusOr<int> ExportCases(const RunConfig& config) {
  std::unique_ptr<Session> session;
  if (AsksForDelegate(config)) {
    DELCHECK_ASSIGN_OR_RETURN(session, Session::Open(config));
    DELCHECK_RETURN_IF_ERROR(session->Start());
  }
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(config, session.get()));
  int saved = 0;
  for (const PlannedCase& planned : selected.plan) {
    if (interrupted) return absl::CancelledError("the export was interrupted");
    absl::StatusOr<Case> test_case = planned.Build();
    if (!test_case.ok()) continue;  // It stands for what a suite could not make.
    if (session != nullptr) {
      absl::StatusOr<Recording> recording = Record(*test_case, session->checker());
      if (!recording.ok() || !recording->claimed || !recording->errors.empty()) continue;
      test_case->recorded_outputs = std::move(recording->outputs);
    }
    DELCHECK_RETURN_IF_ERROR(SaveReproducer(
        *std::move(test_case), absl::StrCat(config.out_dir, "/", FolderNameFor(planned.label.id))));
    ++saved;
  }
  return saved;
}

}  // namespace delcheck
