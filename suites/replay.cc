#include "suites/replay.h"

#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "harness/cases/case_folder.h"
#include "harness/report/report_json.h"
#include "harness/report/verdict.h"
#include "harness/triage/triage.h"
#include "harness/worker/interruption.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/check.h"

namespace delcheck {
namespace {

// A probe must neither stop at a breakpoint nor end this process.
RunnerOptions ForProbe(RunnerOptions options) {
  options.worker.in_process = false;
  return options;
}

absl::StatusOr<std::vector<PlannedCase>> PlanById(const std::string& id, SuiteRequest request,
                                                  const RunnerOptions& options) {
  request.level = Level::kDeep;  // It holds the other levels' cases too.
  const std::vector<std::string> parts = absl::StrSplit(id, '/');
  if (parts.size() > 1 && parts[0] == "numeric") {
    request.ops = ParseOperators({parts[1]}).value_or(request.ops);
  }
  Selection selection{request};
  selection.ids = {id};
  Runner prober(ForProbe(options));
  DELCHECK_RETURN_IF_ERROR(prober.Start());
  absl::StatusOr<SelectedCases> selected = SelectCases(selection, &prober);
  if (selected.ok()) return std::move(selected->plan);
  return absl::NotFoundError(
      absl::StrCat(id, " is neither a folder nor the id of a case for this delegate"));
}

bool ClaimsOtherCases(Runner& runner) {
  runner.StopWorkers();
  Runner prober(ForProbe(runner.options()));
  return ClaimsAnything(Level::kQuick, prober);
}

std::vector<ModelRequest> ModelsOf(const Report& report) {
  std::vector<ModelRequest> models;
  for (const ModelResult& graph : report.models) {
    if (graph.subgraph == 0) models.push_back({graph.file});
  }
  return models;
}

// `target` is a folder, a file in one, or an id.
absl::StatusOr<std::vector<PlannedCase>> Plan(const std::string& target,
                                              const SuiteRequest& request,
                                              const RunnerOptions& options) {
  const std::filesystem::path path = target;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return PlanById(target, request, options);
  const bool is_part = path.filename() == "model.tflite" || path.filename() == "case.json";
  return PlanFolderCases(is_part ? std::filesystem::absolute(path, ignored).parent_path() : path);
}

}  // namespace

absl::StatusOr<Report> Replay(const std::string& target, const SuiteRequest& request,
                              RunnerOptions options, const std::string& out_dir) {
  if (request.partner) options.worker.partners.push_back(*request.partner);
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<PlannedCase> plan, Plan(target, request, options));
  if (options.worker.in_process) options.jobs = 1;
  Runner runner(std::move(options));
  DELCHECK_RETURN_IF_ERROR(runner.Start());
  const std::vector<CaseResult> results = runner.RunAll(plan);
  DELCHECK_ASSIGN_OR_RETURN(
      Report report, Triage(plan, results, runner, out_dir, {{out_dir}, /*as_they_are=*/true}));
  report.settings.seed = request.seed;
  report.partial = interrupted;
  // To decline a node is one way to fix it, but to decline every node is not.
  if (report.summary.declined < report.summary.cases() || !ClaimsOtherCases(runner)) {
    DELCHECK_RETURN_IF_ERROR(RequireClaims(report));
  }
  report.seconds = runner.seconds();
  return report;
}

absl::StatusOr<Selection> NarrowToFailures(Selection selection, const std::string& report_path) {
  DELCHECK_ASSIGN_OR_RETURN(const Report report, ReadReport(report_path));
  bool model_failed = false;
  for (const ReportedFinding& reported : report.findings) {
    if (!IsError(reported.finding)) continue;
    if (reported.holds_user_data.has_value()) {
      model_failed = true;
    } else {
      selection.ids.insert(reported.cases.begin(), reported.cases.end());
    }
  }
  if (selection.ids.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        report_path, model_failed
                         ? ": only a model failed in that run; check it with `delcheck model`"
                         : ": no case failed in that run"));
  }
  if (model_failed) selection.models = ModelsOf(report);
  selection.request.seed = report.settings.seed;
  // A replay has no level, and the deep one holds every id.
  DELCHECK_ASSIGN_OR_RETURN(selection.request.level, report.settings.level.empty()
                                                         ? Level::kDeep
                                                         : ParseLevel(report.settings.level));
  return selection;
}

}  // namespace delcheck
