#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "harness/cases/run_config.h"
#include "harness/report/console.h"
#include "harness/report/report.h"
#include "workflows/fuzz.h"
#include "workflows/merge.h"
#include "workflows/replay.h"
#include "workflows/run.h"
#include "workflows/settings.h"

namespace delcheck::cli {
namespace {

absl::StatusOr<Verdict> CheckAndConclude(const RunConfig& config) {
  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const Report report,
                            CheckDelegate(config, {ProgressLine(config.budget_seconds)}));
  absl::StatusOr<Verdict> verdict = Conclude(report, config.out_dir);
  if (config.update_baseline && report.baseline_update.empty() && !report.partial) {
    return absl::FailedPreconditionError(
        "the baseline was left as it is, because the run was cut short or nothing was claimed");
  }
  if (!WasSkipped(config, report)) return verdict;
  std::cout << "SKIPPED: the delegate claims none of these cases, so nothing was checked.\n";
  return Verdict::kSkipped;
}

absl::StatusOr<Verdict> RunCommand(const Invocation& call) {
  if (call.config.acceptance.exact && call.config.case_folders.empty()) {
    return InvalidInput("--exact needs --cases, which `delcheck export` records");
  }
  return CheckAndConclude(call.config);
}

absl::StatusOr<Verdict> ModelCommand(const Invocation& call) {
  RunConfig config = call.config;
  config.only_models = true;
  return CheckAndConclude(config);
}

absl::StatusOr<Verdict> FuzzCommand(const Invocation& call) {
  std::optional<double> seconds;
  DELCHECK_RETURN_IF_ERROR(call.Read("--seconds", seconds));
  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const Report report, Fuzz(call.config, seconds.value_or(60)));
  return Conclude(report, call.config.out_dir);
}

absl::StatusOr<Verdict> ReplayCommand(const Invocation& call) {
  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const Report report, Replay(call.Value("REPRODUCER"), call.config));
  for (const ReportedFinding& reported : report.findings)
    std::cout << RenderFinding(reported.finding) << "\n";
  return Conclude(report, call.config.out_dir);
}

absl::StatusOr<Verdict> ReportCommand(const Invocation& call) {
  std::vector<std::string> paths;
  DELCHECK_RETURN_IF_ERROR(call.Read("REPORT", paths));
  std::string against;
  DELCHECK_RETURN_IF_ERROR(call.Read("--against", against));
  bool statement = false;
  DELCHECK_RETURN_IF_ERROR(call.Read("--statement", statement));
  const std::string& out_dir = call.config.out_dir;
  DELCHECK_ASSIGN_OR_RETURN(const Report report, MergeReports(paths, against, out_dir, statement));
  if (statement) std::cout << "Wrote statement.html and statement.md in " << out_dir << "\n";
  if (report.comparison) std::cout << RenderComparison(*report.comparison) << "\n";
  return Conclude(report, call.config.out_dir);
}

}  // namespace

std::vector<Subcommand> CheckingCommands() {
  return {
      {"run",
       "Check a delegate with the conformance suites",
       RunCommand,
       {},
       {"DELEGATE", "--baseline", "--update-baseline", "--model", "--only-models", "--resume",
        "--exact"},
       kOfDelegate | kOfNumericCases | kOfAllCases},
      {"model",
       "Show how a model is partitioned, and find the nodes that compute wrongly",
       ModelCommand,
       {},
       {"MODEL", "DELEGATE", "--input", "--shape", "--signature", "--steps", "--dataset",
        "--keep-on-cpu", "--exclude", "--seed", "--baseline", "--update-baseline"},
       kOfDelegate},
      {"fuzz",
       "Check a delegate with random graphs until the time is up",
       FuzzCommand,
       {{"--seconds", "N", "How long to go on; 60 by default"}},
       {"DELEGATE", "--seed", "--baseline"},
       kOfDelegate},
      {"replay",
       "Run a reproducer, or one case by its id",
       ReplayCommand,
       {{"REPRODUCER", "", "A reproducer's folder, a folder of them, or a case's id"}},
       {"DELEGATE", "--seed", "--in-process", "--exact", "--with", "--with-option"},
       kOfDelegate},
      {"report",
       "Merge the reports of shards, compare two runs, or write a statement",
       ReportCommand,
       {{"REPORT", "", "The report.json or --out folder of a run, or of each of its shards",
         Flag::kMany},
        {"--against", "OLD.json", "Show what changed since this report"},
        {"--statement", "", "Also write a conformance statement, in HTML and Markdown",
         Flag::kSwitch}},
       {"--out"}},
  };
}

}  // namespace delcheck::cli
