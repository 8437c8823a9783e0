#include "workflows/session.h"

#include <filesystem>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/functional/bind_front.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/execute/compiled_case.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/judge/case_judge.h"
#include "suites/suite.h"
#include "workflows/setting_values.h"
#include "workflows/settings.h"

namespace delcheck {
namespace {

CompilerOptions CompilerOf(const RunConfig& config) {
  if (!config.compile_cache.empty()) return {config.compile_command, config.compile_cache};
  // This cache stays here, so it can notice a compiler, script or setting that has changed.
  CompilerOptions options{config.compile_command, config.out_dir + "/compile-cache"};
  for (const std::string& word : options.command) options.cache_tag += word + FileStamp(word);
  return options;
}

// The shell command that runs a reproducer under the same conditions.
std::string ReplayCommand(const std::string& folder, const RunConfig& config) {
  std::string command =
      absl::StrCat("delcheck replay ", ShellWord(folder), " ", ShellWord(config.delegate.name));
  for (const auto& [flag, value] : PrintSettings(config, kReplayed)) {
    absl::StrAppend(&command, " ", flag, value.empty() ? "" : " " + ShellWord(value));
  }
  return command +
         " --out delcheck-out/replay";  // Or it would replace the report that it comes from.
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Open(RunConfig config,
                                                       ProgressFunction on_progress,
                                                       std::optional<HostInfo> host) {
  if (!host) {
    if (config.delegate.name.empty())
      return InvalidInput("name one delegate, such as a library's path or `example`");
    DELCHECK_ASSIGN_OR_RETURN(host, ChooseHost(config));
  }
  if (config.in_process) config.jobs = 1;
  // A host that has no use for it should not have it in its replay commands.
  if (!host->needs_python) config.python = RunConfig().python;

  Baseline baseline;
  if (config.update_baseline) {
    DELCHECK_RETURN_IF_ERROR(
        CheckWritableFolder(std::filesystem::path(config.baseline).parent_path()));
  }
  if (!config.baseline.empty() &&
      (!config.update_baseline || std::filesystem::exists(config.baseline))) {
    DELCHECK_ASSIGN_OR_RETURN(baseline, ReadBaseline(config.baseline));
  }
  std::unique_ptr<Session> session(
      new Session(std::move(config), *std::move(host), std::move(on_progress)));
  session->baseline = std::move(baseline);
  return session;
}

Session::Session(RunConfig given, HostInfo chosen, ProgressFunction on_progress)
    : config(std::move(given)),
      host(std::move(chosen)),
      device_(config.reset_command, clock, [this](const Case& test_case, const Observation& seen) {
        return (judge_ ? judge_(test_case, seen) : JudgeCase(test_case, seen, config.acceptance))
                   .outcome == Outcome::kPassed;
      }) {
  if (!config.compile_command.empty()) compiler_.emplace(CompilerOf(config));
  std::vector<Checker> pool;
  for (int i = 0; i < config.jobs; ++i) {
    std::unique_ptr<Executor> executor = host.open(config, host.can);
    if (compiler_) executor = WithCompiler(*compiler_, std::move(executor));
    pool.emplace_back(*executors_.emplace_back(device_.Guard(std::move(executor))), clock,
                      config.acceptance);
  }
  noting_ = journal.Noting(executors_.front(), clock);
  checker_.emplace(*noting_, clock, config.acceptance);
  // A compiler's cache is filled beforehand with single cases.
  scheduler_.emplace(std::move(pool), clock, journal,
                     Scheduler::Options{!compiler_, std::move(on_progress)});
}

absl::Status Session::Start() {
  absl::Status started = executors_.front()->Start(clock.SecondsLeft());
  if (started.ok() || clock.SecondsLeft() > 0) return started;
  return absl::DeadlineExceededError(BudgetSpent().why + " before the delegate had loaded");
}

CaseResult Session::CheckOne(const Case& test_case, Checker& checker) {
  CaseResult result =
      judge_ ? judge_(test_case, checker.Observe(test_case)) : checker.Check(test_case);
  baseline.Excuse(result);
  // A case that is known to crash may this time have left the damage for a later one to meet.
  if (baseline.Find(Rule::kCrash, test_case.label.id) != nullptr) checker.executor().Restart();
  if (result.outcome == Outcome::kPassed && !test_case.involves_others())
    device_.OfferKnownGood(test_case);
  return result;
}

std::vector<CaseResult> Session::Check(std::vector<PlannedCase> plan) {
  std::vector<CaseResult> results =
      scheduler_->Run({std::move(plan)}, absl::bind_front(&Session::CheckOne, this));
  // The journal may be of a sitting that had another baseline.
  for (CaseResult& result : results) baseline.Excuse(result);
  return results;
}

void Session::Check(CaseStream& stream) {
  scheduler_->Run(stream, absl::bind_front(&Session::CheckOne, this));
}

absl::StatusOr<std::vector<CaseResult>> Session::Survey(std::vector<PlannedCase> plan) {
  DELCHECK_RETURN_IF_ERROR(Start());
  std::vector<CaseResult> results = Check(std::move(plan));
  if (interrupted) return absl::CancelledError(Interrupted().why);
  const auto has_run = [](const CaseResult& result) { return result.outcome != Outcome::kNotRun; };
  if (results.empty() || absl::c_any_of(results, has_run)) return results;
  return absl::FailedPreconditionError("no case could be run: " + results.front().gap->Text());
}

absl::StatusOr<Report> Session::Conclude(const std::vector<PlannedCase>& plan,
                                         const std::vector<CaseResult>& results,
                                         TriageOptions options) {
  for (size_t i = 1; i < executors_.size(); ++i) executors_[i]->Restart();
  options.out_dir = config.out_dir;
  DELCHECK_ASSIGN_OR_RETURN(Report report, Triage(plan, results, checker(), baseline, options));
  report.settings = Settings();
  for (ReportedFinding& reported : report.findings) {
    reported.replay = ReplayCommand(absl::StrCat(config.out_dir, "/", reported.reproducer), config);
  }
  return report;
}

RunSettings Session::Settings() const {
  const Arithmetic& arithmetic = config.acceptance.arithmetic;
  RunSettings settings{config.delegate,
                       host.runtime,
                       PrecisionName(arithmetic.precision),
                       AllowSpecs(arithmetic),
                       config.only_models ? "" : LevelName(config.level),
                       config.seed,
                       PrintValue(config.ops),
                       /*selection=*/{},
                       config.shard.index,
                       config.shard.count};
  // Whatever else decides, and has no field of its own.
  const std::vector<std::string> named = settings.Lines();
  for (const auto& [flag, value] : PrintSettings(config, kDecides)) {
    std::string line = absl::StrCat(flag, value.empty() ? "" : " ", value);
    if (!absl::c_linear_search(named, line)) settings.selection.push_back(std::move(line));
  }
  return settings;
}

}  // namespace delcheck
