#include "suites/check.h"

#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/baseline/review.h"
#include "harness/cases/case_folder.h"
#include "harness/findings/text.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/model/model_report.h"
#include "harness/report/verdict.h"
#include "harness/run/record.h"
#include "harness/triage/reproducers.h"
#include "harness/triage/triage.h"
#include "harness/worker/interruption.h"
#include "interpreter_shim/model/files.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/profile.h"

namespace delcheck {
namespace {

void DescribeSelection(const Selection& selection, bool exact, RunSettings& settings) {
  const SuiteRequest& request = selection.request;
  if (!selection.only_models) settings.level = LevelName(request.level);
  settings.seed = request.seed;
  settings.shard = selection.shard.index;
  settings.shards = selection.shard.count;
  for (const TfLiteBuiltinOperator op : request.ops) settings.ops.push_back(OperatorName(op));

  std::vector<std::string>& flags = settings.selection;
  for (const std::string& suite : selection.suites) flags.push_back("--suite " + suite);
  for (const std::string& filter : selection.filters) flags.push_back("--filter " + filter);
  for (const std::string& folder : selection.case_folders) flags.push_back("--cases " + folder);
  for (const ModelRequest& model : selection.models) flags.push_back("--model " + model.path);
  if (request.partner) flags.push_back("--with " + request.partner->name);
  if (exact) flags.emplace_back("--exact");
}

// A library that was built anew is another delegate.
void DescribeDelegate(const DelegateSpec& delegate, std::vector<std::string>& lines) {
  lines.push_back(absl::StrCat("the delegate ", delegate.name, FileStamp(delegate.name)));
  for (const auto& [key, value] : delegate.options) {
    lines.push_back(absl::StrCat("the option ", key, "=", value));
  }
}

// All that decides which cases there are, and how they are judged. The budget does not.
std::vector<std::string> JournalSettings(const Selection& selection, const RunnerOptions& options) {
  RunSettings settings;
  DescribeSelection(selection, options.standard.exact, settings);
  const Arithmetic& arithmetic = options.standard.arithmetic;
  std::vector<std::string> lines = {
      HostOf(options.worker) == HostKind::kShim ? "--host shim" : "--host litert",
      absl::StrCat("--precision ", PrecisionName(arithmetic.precision)),
      absl::StrCat("--level ", settings.level), absl::StrCat("--seed ", settings.seed),
      absl::StrCat("--shard ", settings.shard, "/", settings.shards)};
  for (const std::string& spec : AllowSpecs(arithmetic)) lines.push_back("--allow " + spec);
  for (const std::string& op : settings.ops) lines.push_back("--op " + op);
  lines.insert(lines.end(), settings.selection.begin(), settings.selection.end());
  if (options.compiler)
    lines.push_back("--compile " + absl::StrJoin(options.compiler->command, " "));
  DescribeDelegate(options.worker.delegate, lines);
  for (const DelegateSpec& partner : options.worker.partners) DescribeDelegate(partner, lines);
  return lines;
}

absl::Status StartWithJournal(const Selection& selection, const std::string& out_dir,
                              Runner& runner) {
  DELCHECK_RETURN_IF_ERROR(runner.Start());
  const RunnerOptions& options = runner.options();
  DELCHECK_ASSIGN_OR_RETURN(
      std::unique_ptr<Journal> journal,
      Journal::Open(out_dir + "/journal.txt", JournalSettings(selection, options), options.resume));
  runner.KeepJournal(std::move(journal));
  return absl::OkStatus();
}

// Among the cases that the budget left out, sets apart those of whose operator and type nothing
// at all is known, and names these.
void NameUntouchedOperators(const std::vector<CaseResult>& results, Report& report) {
  const auto is_untouched = [&report](const CaseResult& result) {
    if (result.label.op.empty() || result.not_run != kBudgetSpent) return false;
    const Tally& tally = report.operators[result.label.op][result.label.type];
    return tally.not_run == tally.cases();
  };
  std::set<std::string> names;
  int64_t cases = 0;
  for (const CaseResult& result : results) {
    if (!is_untouched(result)) continue;
    names.insert(absl::StrCat(result.label.op, "/", result.label.type));
    ++cases;
  }
  if (cases == 0) return;
  report.not_run_causes[kBudgetSpent] -= cases;
  if (report.not_run_causes[kBudgetSpent] == 0) report.not_run_causes.erase(kBudgetSpent);
  report.not_run_causes[absl::StrCat(kBudgetSpent, " before any case of ", names.size(),
                                     " operator types: ", absl::StrJoin(names, ", "))] = cases;
}

Reach ReachOf(const Selection& selection, const SelectedCases& selected) {
  return {selection.request.level, selected.left_out,
          !selection.only_models && selection.suites.empty() && selection.filters.empty() &&
              selection.case_folders.empty() && selection.ids.empty(),
          selection.request.ops.empty()};
}

std::vector<UserModel> ShareOf(const Shard& shard, const std::vector<UserModel>& models) {
  std::vector<UserModel> share;
  for (size_t i = shard.index - 1; i < models.size(); i += shard.count) share.push_back(models[i]);
  return share;
}

// Rewrites the baseline's file, and lets the new entries excuse the results. Returns a note for
// the report, which is empty if the run is no basis for a baseline.
absl::StatusOr<std::string> AcceptResults(const Reach& reach, Runner& runner,
                                          std::vector<CaseResult>& results) {
  Tally tally;
  bool cut_short = interrupted || runner.DeviceIsDead();
  for (const CaseResult& result : results) {
    tally.Count(result.outcome);
    cut_short |= absl::StartsWith(result.not_run, kBudgetSpent);
  }
  if (cut_short || tally.claimed() == 0) return "";

  const std::string& path = runner.options().baseline_to_update;
  const BaselineUpdate update = UpdateBaseline(runner.options().baseline, results, reach);
  DELCHECK_ASSIGN_OR_RETURN(Baseline updated, Baseline::Parse(update.text));
  DELCHECK_RETURN_IF_ERROR(WriteFile(path, update.text));
  for (CaseResult& result : results) {
    if (updated.Excuses(result)) result.outcome = Outcome::kKnown;
  }
  runner.set_baseline(std::move(updated));
  return absl::StrCat(path, ": ", Counted(update.added, "line"), " added, ", update.changed,
                      " changed, ", update.removed, " removed");
}

// A delegate that needs what this host lacks dies without blame, and so seems to claim nothing.
// The probe may have used up its deaths, so the case that shows the cause is run once more.
absl::Status RequireFitHost(const std::vector<PlannedCase>& plan,
                            const std::vector<CaseResult>& results, Runner& runner) {
  for (size_t i = 0; i < plan.size() && !runner.OutOfTime() && !runner.DeviceIsDead(); ++i) {
    if (results[i].outcome != Outcome::kNotRun) continue;
    const absl::StatusOr<Case> test_case = plan[i].build();
    if (!test_case.ok()) continue;
    const CaseResult result = runner.Run(*test_case);
    if (result.outcome == Outcome::kNotRun && result.worker_died) {
      return absl::FailedPreconditionError(absl::StrCat("no case could be run: ", result.not_run));
    }
    if (result.outcome != Outcome::kDeclined) break;
  }
  return absl::OkStatus();
}

// An operator that was asked for by name must be claimed, whatever else is.
bool MayStayEmpty(const Selection& selection, const Report& report, const Runner& runner) {
  const bool must_claim = !selection.request.ops.empty() && !report.operators.empty();
  // To decline the cases that failed is one way to fix them.
  const bool all_fixed =
      !selection.ids.empty() && report.summary.declined == report.summary.cases();
  return (WasSkipped(selection, report) || all_fixed) && !must_claim && !runner.OutOfTime();
}

}  // namespace

absl::StatusOr<Report> CheckDelegate(const Selection& selection, RunnerOptions options,
                                     const std::string& out_dir) {
  if (const std::optional<DelegateSpec>& partner = selection.request.partner) {
    options.worker.partners.push_back(*partner);
  }
  const uint64_t seed = selection.request.seed;
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<UserModel> models,
                            LoadUserModels(selection.models, seed));
  Runner runner(options);
  const auto start = [&] { return StartWithJournal(selection, out_dir, runner); };
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(selection, &runner, start));
  DELCHECK_ASSIGN_OR_RETURN(ModelCheck model_check,
                            CheckModels(ShareOf(selection.shard, models), seed, runner));
  std::vector<CaseResult> results = runner.RunAll(selected.plan);
  for (const Judgement& judgement : model_check.judgements) results.push_back(judgement.result);
  const Reach reach = ReachOf(selection, selected);
  std::string baseline_update;
  if (!options.baseline_to_update.empty()) {
    DELCHECK_ASSIGN_OR_RETURN(baseline_update, AcceptResults(reach, runner, results));
  }

  const std::vector<CaseResult> planned(results.begin(),
                                        results.begin() + static_cast<int>(selected.plan.size()));
  DELCHECK_ASSIGN_OR_RETURN(
      Report report, Triage(selected.plan, planned, runner, out_dir, {selection.case_folders}));
  DELCHECK_RETURN_IF_ERROR(ReportModels(std::move(model_check), runner, out_dir, report));
  DescribeSelection(selection, options.standard.exact, report.settings);
  ReviewBaseline(runner.options().baseline, results, reach, report);
  report.baseline_update = baseline_update;
  NameUntouchedOperators(results, report);
  // A crash that the baseline excuses must not make a pass of a run that it cut short.
  report.partial = interrupted || (runner.DeviceIsDead() && report.Passed());
  if (report.summary.claimed() == 0) {
    DELCHECK_RETURN_IF_ERROR(RequireFitHost(selected.plan, results, runner));
  }
  if (selected.probe_found_nothing && report.summary.claimed() == 0 && !runner.OutOfTime()) {
    AddNothingClaimed("", "it declined, or died on, every operator that it was offered", report);
  }
  if (!MayStayEmpty(selection, report, runner)) {
    DELCHECK_RETURN_IF_ERROR(RequireClaims(report));
  } else if (!ClaimsAnything(selection.request.level, runner)) {
    AddNothingClaimed("", "it declined every operator that it was offered", report);
  }
  report.seconds = runner.seconds();
  return report;
}

// Stops at the first claim, which comes early: the plan takes each operator and type in turn.
bool ClaimsAnything(Level level, Runner& runner) {
  for (const PlannedCase& planned : PlanNumeric({kDefaultSeed, level}, {})) {
    const absl::StatusOr<Case> test_case = planned.build();
    if (!test_case.ok()) continue;
    const Outcome outcome = runner.Run(*test_case).outcome;
    if (outcome != Outcome::kDeclined) return outcome != Outcome::kNotRun;
  }
  return false;
}

bool WasSkipped(const Selection& selection, const Report& report) {
  return selection.may_skip && !report.partial && report.Passed() && report.summary.claimed() == 0;
}

absl::StatusOr<Report> FillCompileCache(const Selection& selection, RunnerOptions options) {
  options.only_compiles = true;
  options.judge = [](const Case& test_case, const Observation& observation) -> CaseResult {
    if (!observation.not_run.empty()) {
      return {test_case.label, Outcome::kNotRun, {}, observation.not_run};
    }
    return {test_case.label,
            ClaimedFocus(test_case, observation) ? Outcome::kPassed : Outcome::kDeclined};
  };
  Runner runner(std::move(options));
  DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(selection, &runner));
  const std::vector<CaseResult> results = runner.RunAll(selected.plan);
  if (interrupted) return absl::CancelledError("interrupted; what was compiled is in the cache");
  DELCHECK_RETURN_IF_ERROR(RequireOneRun(results));
  Report report;
  for (const CaseResult& result : results) report.Count(result);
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
