#include "workflows/record.h"

#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/interruption.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/cases/case.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"
#include "harness/cases/reference_outputs.h"
#include "harness/model/user_model.h"
#include "harness/triage/reproducers.h"
#include "interpreter_shim/memory/heap.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/npy.h"
#include "workflows/selection.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

// One run of a whole model gives no pace to follow.
constexpr double kModelTimeoutSeconds = 600;

// By input set. Empty unless every step went well.
std::vector<std::vector<Array>> OutputsOf(const Case& test_case, const Observation& observation) {
  const auto failed = [](const StepResult& step) { return step.status != kTfLiteOk; };
  if (observation.steps.size() != test_case.steps.size() ||
      absl::c_any_of(observation.steps, failed))
    return {};
  std::vector<std::vector<Array>> outputs(test_case.input_sets.size());
  for (size_t i = 0; i < observation.steps.size(); ++i) {
    const Step& step = test_case.steps[i];
    if (step.invokes() && outputs[step.input_set].empty())
      outputs[step.input_set] = observation.steps[i].outputs;
  }
  return outputs;
}

absl::StatusOr<int> FindTensor(const Graph& graph, const std::string& name) {
  for (int i = 0; i < graph.tensors.size(); ++i) {
    if (name == absl::StrCat(i) || name == graph.tensors[i].name) return i;
  }
  return InvalidInput("--keep: the graph has no tensor '", name, "'");
}

}  // namespace

bool AsksForDelegate(const RunConfig& config) {
  return !config.delegate.name.empty() || !config.delegate.options.empty() ||
         !config.compile_command.empty() || !absl::EqualsIgnoreCase(config.host, RunConfig().host);
}

absl::StatusOr<Recording> ExecModel(RunConfig config) {
  const ModelRequest& request = config.models.front();
  DELCHECK_ASSIGN_OR_RETURN(Case test_case, LoadPlainRuns(request, {config.seed}));
  Graph& graph = test_case.model.graphs.front();
  std::vector<int> kept;
  for (const std::string& name : request.kept_tensors) {
    DELCHECK_ASSIGN_OR_RETURN(kept.emplace_back(), FindTensor(graph, name));
    graph.outputs.push_back(kept.back());
  }
  test_case.strict = false;
  if (!AsksForDelegate(config)) {
    KeepFreedMemory();
    DELCHECK_ASSIGN_OR_RETURN(auto outputs, ReferenceOutputs(test_case));
    return Recording{std::move(outputs), {}, false, kept};
  }
  config.timeout_seconds = config.timeout_seconds.value_or(kModelTimeoutSeconds);
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config));
  DELCHECK_RETURN_IF_ERROR(session->Start());
  const Observation observation = session->checker().Observe(test_case);
  Recording recording{
      OutputsOf(test_case, observation), {}, ClaimedFocus(test_case, observation), kept};
  if (!recording.outputs.empty() && !observation.gap) return recording;

  CaseResult result = session->checker().Conclude(test_case, observation);
  if (result.outcome == Outcome::kNotRun) return absl::FailedPreconditionError(result.gap->Text());
  recording.errors = std::move(result.findings);
  if (recording.errors.empty())
    recording.errors = {{Rule::kNothingClaimed, LastLines(observation.log, 1)}};
  return recording;
}

absl::StatusOr<std::vector<std::string>> SaveOutputs(const Recording& recording,
                                                     const std::string& out_dir) {
  DELCHECK_ASSIGN_OR_RETURN(const auto folder, OutFolder::Claim(out_dir, {}));
  DELCHECK_RETURN_IF_ERROR(folder->MoveAside({"output_[0-9]*.npy", "tensor_[0-9]*.npy"}));
  const std::vector<Array>& outputs = recording.outputs.front();
  const size_t own = outputs.size() - recording.kept.size();
  std::vector<std::string> paths;
  for (const Array& output : outputs) {
    const size_t i = paths.size();
    paths.push_back(i < own ? absl::StrCat(out_dir, "/output_", i, ".npy")
                            : absl::StrCat(out_dir, "/tensor_", recording.kept[i - own], ".npy"));
    DELCHECK_ASSIGN_OR_RETURN(const Bytes file, SerializeNpy(output));
    DELCHECK_RETURN_IF_ERROR(WriteFile(paths.back(), file));
  }
  return paths;
}

absl::StatusOr<Export> ExportCases(const RunConfig& config) {
  std::unique_ptr<Session> session;
  if (AsksForDelegate(config)) {
    DELCHECK_ASSIGN_OR_RETURN(session, Session::Open(config));
    DELCHECK_RETURN_IF_ERROR(session->Start());
  }
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(config, session.get()));
  DELCHECK_ASSIGN_OR_RETURN(const auto folder,
                            OutFolder::Claim(config.out_dir, config.case_folders));
  DELCHECK_RETURN_IF_ERROR(folder->MoveAside(
      {kCaseFolderNames, absl::StrCat(kCaseFolderNames, "-[0-9]*")}, "case.json"));

  Export done;
  done.report.settings.warnings_are_errors = config.warnings_are_errors;
  done.report.settings.shards = config.shard.count;
  for (const PlannedCase& planned : selected.plan) {
    if (interrupted) return absl::CancelledError("the export was interrupted");
    absl::StatusOr<Case> test_case = planned.Build();
    CaseResult result = test_case.ok() ? CaseResult{planned.label, Outcome::kPassed}
                                       : NotBuilt(planned.label, test_case.status());
    std::string reason;
    if (session != nullptr && test_case.ok()) {
      const Observation observation = session->checker().Observe(*test_case);
      result = session->checker().Conclude(*test_case, observation);
      session->baseline.Excuse(result);
      if (auto outputs = OutputsOf(*test_case, observation); !outputs.empty())
        test_case->recorded_outputs = std::move(outputs);
      if (const BaselineEntry* entry = session->baseline.FindGap(result)) reason = entry->reason;
    }
    done.report.Count(result, reason);
    for (const Finding& finding : result.findings) {
      if (session->baseline.Find(finding.rule, result.label.id) == nullptr)
        done.report.findings.push_back({finding, result.label, {result.label.id}});
    }
    if (result.outcome == Outcome::kDeclined || result.outcome == Outcome::kNotRun) continue;
    DELCHECK_RETURN_IF_ERROR(
        SaveReproducer(*std::move(test_case), config.out_dir, FolderNameFor(planned.label.id))
            .status());
    ++done.saved;
  }
  return done;
}

}  // namespace delcheck
