#include "suites/check.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/cases/case_folder.h"
#include "harness/findings/text.h"
#include "harness/run/record.h"
#include "harness/run/triage.h"
#include "harness/worker/interruption.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

void AddNothingClaimed(const std::string& op, const std::string& message, Report& report) {
  report.findings.insert(report.findings.begin(), {{Rule::kNothingClaimed, message}, {"", op}});
}

std::string DeclinedAll(int64_t offered) {
  return absl::StrCat("the delegate declined all of ", Counted(offered, "case"));
}

// A run that checked nothing must not pass.
absl::Status RequireClaims(const Selection& selection, bool probe_found_nothing, Report& report) {
  const Tally& summary = report.summary;
  if (report.partial) return absl::OkStatus();
  if (probe_found_nothing && summary.claimed() == 0) {
    AddNothingClaimed("", "it declined, or died on, every operator that it was offered", report);
    return absl::OkStatus();
  }
  if (summary.not_run > 0 && summary.not_run == summary.cases()) {
    return absl::FailedPreconditionError(
        absl::StrCat("no case could be run: ", report.not_run_causes.begin()->first));
  }
  // A shard may well hold only what the delegate declines.
  if (selection.shard.count > 1) return absl::OkStatus();
  // Only the numeric suite counts by operator.
  const bool by_operator = !selection.request.ops.empty() && !report.operators.empty();
  if (summary.claimed() == 0 && !by_operator) {
    AddNothingClaimed("", DeclinedAll(summary.declined), report);
  }
  if (!by_operator) return absl::OkStatus();
  for (const TfLiteBuiltinOperator op : selection.request.ops) {
    int64_t claimed = 0;
    int64_t declined = 0;
    for (const auto& [type, tally] : report.operators[OperatorName(op)]) {
      claimed += tally.claimed();
      declined += tally.declined;
    }
    if (claimed == 0) AddNothingClaimed(OperatorName(op), DeclinedAll(declined), report);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> CheckDelegate(const Selection& selection, RunnerOptions options,
                                     const std::string& out_dir) {
  if (const std::optional<DelegateSpec>& partner = selection.request.partner) {
    options.worker.partners.push_back(*partner);
  }
  Runner runner(options);
  DELCHECK_RETURN_IF_ERROR(runner.Start());
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(selection, &runner));
  const std::vector<CaseResult> results = runner.RunAll(selected.plan);

  DELCHECK_ASSIGN_OR_RETURN(Report report, Triage(selected.plan, results, runner, out_dir));
  const Level level = selection.request.level;
  report.settings.level = LevelName(level);
  report.settings.seed = selection.request.seed;
  report.stale_entries = options.baseline.StaleEntries(results, selected.left_out, level);
  report.partial = interrupted;
  DELCHECK_RETURN_IF_ERROR(RequireClaims(selection, selected.probe_found_nothing, report));
  report.seconds = runner.seconds();
  return report;
}

absl::StatusOr<int> ExportCases(const Selection& selection, Runner* runner,
                                const std::string& out_dir) {
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(selection, runner));
  int saved = 0;
  for (const PlannedCase& planned : selected.plan) {
    if (interrupted) return absl::CancelledError("the export was interrupted");
    absl::StatusOr<Case> built = planned.build();
    if (!built.ok()) continue;  // It stands for what a suite could not make.
    Case& test_case = *built;
    test_case.label = planned.label;
    if (runner != nullptr) {
      absl::StatusOr<Recording> recording = Record(test_case, *runner);
      if (!recording.ok() || !recording->claimed || !recording->errors.empty()) continue;
      test_case.recorded_outputs = std::move(recording->outputs);
    }
    DELCHECK_RETURN_IF_ERROR(SaveReproducer(
        std::move(test_case), absl::StrCat(out_dir, "/", FolderNameFor(planned.label.id))));
    ++saved;
  }
  return saved;
}

}  // namespace delcheck
