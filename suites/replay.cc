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

namespace delcheck {
namespace {

absl::StatusOr<std::vector<PlannedCase>> PlanById(const std::string& id, SuiteRequest request,
                                                  RunnerOptions options) {
  request.level = Level::kDeep;  // It holds the other levels' cases too.
  const std::vector<std::string> parts = absl::StrSplit(id, '/');
  if (parts.size() > 1 && parts[0] == "numeric") {
    request.ops = ParseOperators({parts[1]}).value_or(request.ops);
  }
  Selection selection{request};
  selection.ids = {id};
  // The probe must neither stop at a breakpoint nor end this process.
  options.worker.in_process = false;
  Runner prober(std::move(options));
  DELCHECK_RETURN_IF_ERROR(prober.Start());
  absl::StatusOr<SelectedCases> selected = SelectCases(selection, &prober);
  if (selected.ok()) return std::move(selected->plan);
  return absl::NotFoundError(
      absl::StrCat(id, " is neither a folder nor the id of a case for this delegate"));
}

}  // namespace

absl::StatusOr<Report> Replay(const std::string& target, const SuiteRequest& request,
                              RunnerOptions options, const std::string& out_dir) {
  if (request.partner) options.worker.partners.push_back(*request.partner);
  std::error_code ignored;
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<PlannedCase> plan,
                            std::filesystem::exists(target, ignored)
                                ? PlanFolderCases(target)
                                : PlanById(target, request, options));
  if (options.worker.in_process) options.jobs = 1;
  Runner runner(std::move(options));
  DELCHECK_RETURN_IF_ERROR(runner.Start());
  const std::vector<CaseResult> results = runner.RunAll(plan);
  DELCHECK_ASSIGN_OR_RETURN(
      Report report, Triage(plan, results, runner, out_dir, {{out_dir}, /*as_they_are=*/true}));
  report.settings.seed = request.seed;
  report.partial = interrupted;
  DELCHECK_RETURN_IF_ERROR(RequireClaims(report));
  report.seconds = runner.seconds();
  return report;
}

absl::StatusOr<Selection> NarrowToFailures(Selection selection, const std::string& report_path) {
  DELCHECK_ASSIGN_OR_RETURN(const Report report, ReadReport(report_path));
  for (const ReportedFinding& reported : report.findings) {
    if (!IsError(reported.finding)) continue;
    selection.ids.insert(reported.cases.begin(), reported.cases.end());
  }
  if (selection.ids.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(report_path, ": no case failed in that run"));
  }
  selection.request.seed = report.settings.seed;
  // A replay has no level, and the deep one holds every id.
  DELCHECK_ASSIGN_OR_RETURN(selection.request.level, report.settings.level.empty()
                                                         ? Level::kDeep
                                                         : ParseLevel(report.settings.level));
  return selection;
}

}  // namespace delcheck
