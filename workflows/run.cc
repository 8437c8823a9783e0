#include "workflows/run.h"

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/model/model_check.h"
#include "harness/model/raw_run.h"
#include "harness/model/user_model.h"
#include "harness/report/baseline.h"
#include "harness/report/baseline_review.h"
#include "harness/report/verdict.h"
#include "suites/suite.h"
#include "workflows/selection.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

absl::Status StartWithJournal(Session& session) {
  DELCHECK_RETURN_IF_ERROR(session.Start());
  const RunConfig& config = session.config;
  std::vector<std::string> settings = session.Settings().Lines();
  settings.push_back(absl::StrCat("shard ", config.shard.index));
  // A library that was built anew is another delegate.
  settings.push_back("a library" + FileStamp(config.delegate.name));
  return session.journal.Open(config.out_dir + "/journal.txt", settings, config.resume);
}

// Among the cases that the budget left out, sets apart those of whose operator and type nothing
// at all is known, and names these.
void NameUntouchedOperators(std::vector<CaseResult>& results) {
  const auto name_of = [](const CaseResult& result) {
    return result.label.op + "/" + result.label.type;
  };
  const auto was_cut = [](const CaseResult& result) {
    return !result.label.op.empty() && result.gap && result.gap->cause == GapCause::kBudget;
  };
  std::set<std::string> names;
  for (const CaseResult& result : results) {
    if (was_cut(result)) names.insert(name_of(result));
  }
  for (const CaseResult& result : results) {
    if (result.outcome != Outcome::kNotRun && !names.empty()) names.erase(name_of(result));
  }
  const std::string why = absl::StrCat(BudgetSpent().why, " before any case of ", names.size(),
                                       " operator types: ", absl::StrJoin(names, ", "));
  for (CaseResult& result : results) {
    if (was_cut(result) && names.count(name_of(result)) > 0) result.gap->why = why;
  }
}

Coverage CoverageOf(const RunConfig& config, const SelectedCases& selected) {
  return {config.level, selected.left_out,
          !config.only_models && config.suites.empty() && config.filters.empty() &&
              config.case_folders.empty() && config.ids.empty(),
          config.ops.empty()};
}

absl::StatusOr<ModelCheck> CheckShareOf(const std::vector<UserModel>& models, Session& session) {
  const RunConfig& config = session.config;
  std::vector<UserModel> share;
  for (size_t i = config.shard.index - 1; i < models.size(); i += config.shard.count)
    share.push_back(models[i]);
  return CheckModels(share, config.seed,
                     {session.checker(), [&](const auto& plan) { return session.Check(plan); },
                      [&](CaseResult& result) { session.baseline.Excuse(result); }, config.jobs});
}

// Each verdict joins the run as a case, whose graph is the evidence.
void AddVerdicts(const ModelCheck& check, std::vector<PlannedCase>& plan,
                 std::vector<CaseResult>& results) {
  for (const NodeVerdict& verdict : check.verdicts) {
    const auto evidence = [&verdict]() -> absl::StatusOr<Case> {
      if (verdict.result.findings.empty()) return absl::NotFoundError("it shows nothing");
      return verdict.evidence;
    };
    plan.push_back({verdict.result.label, evidence, /*is_of_users_model=*/true});
    results.push_back(verdict.result);
  }
}

void DrawInPlace(const ModelCheck& check, Report& report) {
  std::map<std::string, const NodeVerdict*> verdicts;
  for (const NodeVerdict& verdict : check.verdicts) verdicts[verdict.result.label.id] = &verdict;
  for (ReportedFinding& reported : report.findings) {
    const auto verdict = verdicts.find(reported.label.id);
    if (verdict != verdicts.end()) reported.graph = verdict->second->sketch;
  }
  report.models = check.graphs;
}

// Rewrites the baseline's file, and lets the new entries excuse the results. Returns a note for
// the report, which is empty if the run is no basis for a baseline.
absl::StatusOr<std::string> AcceptResults(const Coverage& coverage, Session& session,
                                          std::vector<CaseResult>& results) {
  Tally tally;
  bool cut_short = interrupted || session.clock.WasStopped();
  for (const CaseResult& result : results) {
    tally.Count(result.outcome);
    cut_short |= result.gap && result.gap->cause == GapCause::kBudget;
  }
  if (cut_short || tally.claimed() == 0) return "";

  const std::string& path = session.config.baseline;
  const BaselineUpdate update = UpdateBaseline(session.baseline, results, coverage);
  DELCHECK_ASSIGN_OR_RETURN(session.baseline, Baseline::Parse(update.text));
  DELCHECK_RETURN_IF_ERROR(WriteFile(path, update.text));
  for (CaseResult& result : results) session.baseline.Excuse(result);
  return absl::StrCat(path, ": ", Counted(update.added, "line"), " added, ", update.changed,
                      " changed, ", update.removed, " removed");
}

// A delegate that needs what this host lacks dies without blame, and so seems to claim nothing.
// The probe may have used up its deaths, so the case that shows the cause is run once more.
absl::Status RequireFitHost(const std::vector<PlannedCase>& plan,
                            const std::vector<CaseResult>& results, Checker& checker) {
  for (size_t i = 0; i < plan.size() && !checker.OutOfTime(); ++i) {
    if (results[i].outcome != Outcome::kNotRun) continue;
    const absl::StatusOr<Case> test_case = plan[i].build();
    if (!test_case.ok()) continue;
    const CaseResult result = checker.Check(*test_case);
    if (result.outcome == Outcome::kNotRun && result.worker_died) {
      return absl::FailedPreconditionError("no case could be run: " + result.gap->Text());
    }
    if (result.outcome != Outcome::kDeclined) break;
  }
  return absl::OkStatus();
}

// An operator that was asked for by name must be claimed, whatever else is.
bool MayStayEmpty(const RunConfig& config, const Report& report) {
  const bool must_claim = !config.ops.empty() && !report.operators.empty();
  // To decline the cases that failed is one way to fix them.
  const bool all_fixed = !config.ids.empty() && report.summary.declined == report.summary.cases();
  return (WasSkipped(config, report) || all_fixed) && !must_claim;
}

}  // namespace

absl::StatusOr<Report> CheckDelegate(const RunConfig& config, ProgressFunction on_progress) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<UserModel> models,
                            LoadUserModels(config.models, config.seed));
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config, std::move(on_progress)));
  Checker& checker = session->checker();
  DELCHECK_ASSIGN_OR_RETURN(SelectedCases selected, SelectCases(config, session.get(), [&] {
                              return StartWithJournal(*session);
                            }));
  DELCHECK_ASSIGN_OR_RETURN(const ModelCheck model_check, CheckShareOf(models, *session));
  std::vector<CaseResult> results = session->Check(selected.plan);
  AddVerdicts(model_check, selected.plan, results);
  NameUntouchedOperators(results);

  const Coverage coverage = CoverageOf(config, selected);
  std::string baseline_update;
  if (config.update_baseline) {
    DELCHECK_ASSIGN_OR_RETURN(baseline_update, AcceptResults(coverage, *session, results));
  }
  DELCHECK_ASSIGN_OR_RETURN(Report report,
                            session->Conclude(selected.plan, results, {"", config.case_folders}));
  DrawInPlace(model_check, report);
  ReviewBaseline(session->baseline, results, coverage, report);
  report.baseline_update = baseline_update;
  // A crash that the baseline excuses must not make a pass of a run that it cut short.
  report.partial = interrupted || (session->clock.WasStopped() && report.Passed());

  if (report.summary.claimed() == 0)
    DELCHECK_RETURN_IF_ERROR(RequireFitHost(selected.plan, results, checker));
  if (selected.probe_found_nothing && report.summary.claimed() == 0 && !checker.OutOfTime()) {
    AddNothingClaimed("", "it declined, or died on, every operator that it was offered", report);
  }
  if (!MayStayEmpty(config, report) || checker.OutOfTime()) {
    DELCHECK_RETURN_IF_ERROR(RequireClaims(report));
  } else if (!ClaimsAnything(config.level, checker)) {
    AddNothingClaimed("", "it declined every operator that it was offered", report);
  }
  report.seconds = session->clock.seconds();
  return report;
}

// Stops at the first claim, which comes early: the plan takes each operator and type in turn.
bool ClaimsAnything(Level level, Checker& checker) {
  for (const PlannedCase& planned : PlanNumeric({kDefaultSeed, level}, {})) {
    const absl::StatusOr<Case> test_case = planned.build();
    if (!test_case.ok()) continue;
    const Outcome outcome = checker.Check(*test_case).outcome;
    if (outcome != Outcome::kDeclined) return outcome != Outcome::kNotRun;
  }
  return false;
}

bool WasSkipped(const RunConfig& config, const Report& report) {
  return config.may_skip && !report.partial && report.Passed() && report.summary.claimed() == 0;
}

}  // namespace delcheck
