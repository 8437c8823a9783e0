#include "workflows/run.h"

#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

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
#include "suites/sizes.h"
#include "suites/suite.h"
#include "workflows/claim_limits.h"
#include "workflows/selection.h"
#include "workflows/session.h"

namespace delcheck {
namespace {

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

// A partner that the user named may fail some cases by itself, but not all.
void RequirePartner(std::vector<CaseResult>& results) {
  std::vector<Gap*> gaps;
  for (CaseResult& result : results) {
    if (!MatchesGlob("pairwise/*-partner/*", result.label.id)) continue;
    if (result.outcome != Outcome::kNotRun && result.outcome != Outcome::kDeclined) return;
    if (result.gap && result.gap->cause == GapCause::kOthersFail) gaps.push_back(&*result.gap);
  }
  for (Gap* gap : gaps) gap->cause = GapCause::kHostFailed;
}

using IdsAtLevel = std::function<std::vector<std::string>(Level)>;

// A quick run nearly always needs the standard ones to read its baseline's claims, so they are
// listed while the delegate loads.
IdsAtLevel NumericIds(const RunConfig& config) {
  const auto list = [&config](Level level) {
    std::vector<std::string> ids;
    for (const PlannedCase& planned : PlanNumeric({config.seed, level, config.ops}, {}))
      ids.push_back(planned.label.id);
    return ids;
  };
  if (config.level != Level::kQuick || config.baseline.empty() || config.only_models) return list;
  const auto standard =
      std::async(std::launch::async | std::launch::deferred, list, Level::kStandard).share();
  return [list, standard](Level level) {
    return level == Level::kStandard ? standard.get() : list(level);
  };
}

Coverage CoverageOf(const RunConfig& config, const SelectedCases& selected,
                    const IdsAtLevel& ids_at) {
  return {config.level,
          selected.left_out,
          !config.only_models && config.suites.empty() && config.filters.empty() &&
              config.case_folders.empty() && config.ids.empty(),
          config.ops.empty(),
          config.warnings_are_errors,
          ids_at};
}

Observation RunOnRealRuntime(const Case& test_case, const std::string& python) {
  RunConfig config = {{kRealCpuKernels}};
  config.python = python;
  const absl::StatusOr<std::unique_ptr<Session>> session = Session::Open(config);
  return session.ok() ? (*session)->checker().Observe(test_case) : Observation();
}

absl::StatusOr<ModelCheck> CheckShareOf(std::vector<UserModel> models, Session& session,
                                        const ProgressFunction& on_progress,
                                        const std::string& python) {
  const RunConfig& config = session.config;
  TellApart(models, config.update_baseline, [&](const std::string& name) {
    return absl::c_any_of(session.baseline.entries(), [&](const BaselineEntry& entry) {
      return MatchesGlob("model*/" + name + ",*", entry.pattern + ",");
    });
  });
  std::vector<UserModel> share;
  for (size_t i = config.shard.index - 1; i < models.size(); i += config.shard.count)
    share.push_back(models[i]);
  ModelBench bench = {session.checker(), [&](const auto& plan) { return session.Check(plan); },
                      [&](CaseResult& result) { session.baseline.Excuse(result); }, config.jobs};
  if (on_progress) {
    bench.progress = [&](size_t done, size_t total, const char* things) {
      on_progress({done, total, 0, session.clock.seconds(), 0, 0, false, things});
    };
  }
  if (python != RunConfig().python)
    bench.on_real_runtime = [&](const Case& start) { return RunOnRealRuntime(start, python); };
  return CheckModels(share, bench);
}

// Each verdict joins the run as a case, whose graph is the evidence.
void AddVerdicts(const ModelCheck& check, const RunConfig& config, SelectedCases& selected,
                 std::vector<CaseResult>& results) {
  for (const NodeVerdict& verdict : check.verdicts) {
    if (IsExcluded(config, verdict.result.label.id)) {
      selected.left_out.push_back(verdict.result.label.id);
      continue;
    }
    const auto evidence = [&verdict]() -> absl::StatusOr<Case> {
      if (verdict.result.findings.empty()) return absl::NotFoundError("it shows nothing");
      return verdict.evidence;
    };
    results.emplace_back(verdict.result).label.origin = Origin::kUsersModel;
    selected.plan.push_back({results.back().label, evidence});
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
  // Somebody may have edited it during the run, or be updating it from another.
  const Descriptor lock = LockFile(path);
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) {
    DELCHECK_ASSIGN_OR_RETURN(session.baseline, ReadBaseline(path));
  }
  const BaselineUpdate update = UpdateBaseline(session.baseline, results, coverage);
  DELCHECK_ASSIGN_OR_RETURN(session.baseline, Baseline::Parse(update.text));
  DELCHECK_RETURN_IF_ERROR(WriteFile(path, update.text));
  for (CaseResult& result : results) session.baseline.Excuse(result);
  return absl::StrCat(path, ": ", Counted(update.added, "line"), " added, ", update.changed,
                      " changed, ", update.removed, " removed");
}

bool HasCountingGap(const Report& report) {
  return absl::c_any_of(report.gaps, [](const ReportedGap& each) {
    return each.gap.counts() && each.reason.empty();
  });
}

// An operator that was asked for by name must be claimed, whatever else is.
bool MayStayEmpty(const RunConfig& config, const Report& report) {
  const bool must_claim = !config.ops.empty() && !report.operators.empty();
  // To decline the cases that failed is one way to fix them.
  const bool all_fixed = !config.ids.empty() && report.summary.declined == report.summary.cases();
  return (WasSkipped(config, report) || all_fixed) && !must_claim;
}

}  // namespace

absl::StatusOr<Report> CheckDelegate(const RunConfig& config, const FrontEnd& front_end) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<UserModel> models,
                            LoadUserModels(config.models, config.seed));
  DELCHECK_ASSIGN_OR_RETURN(const auto session, Session::Open(config, front_end));
  DELCHECK_RETURN_IF_ERROR(session->ClaimOutFolder());
  Checker& checker = session->checker();
  const IdsAtLevel ids_at = NumericIds(config);
  const auto start = [&] {
    DELCHECK_RETURN_IF_ERROR(session->Start());
    return session->MakeRoom(/*keeps_journal=*/true);
  };
  DELCHECK_ASSIGN_OR_RETURN(SelectedCases selected, SelectCases(config, session.get(), start));
  DELCHECK_ASSIGN_OR_RETURN(const ModelCheck model_check,
                            CheckShareOf(models, *session, front_end.on_progress, config.python));
  std::vector<CaseResult> results = session->Check(selected.plan);
  SearchEdges(*session, selected, results);
  AddVerdicts(model_check, config, selected, results);
  if (const auto& batch = session->wrong_batch()) {
    results.push_back(batch->result);
    selected.plan.push_back({batch->result.label, [&batch] { return batch->test_case; }});
  }
  for (const CaseResult& gap : selected.probe_gaps) {
    results.push_back(gap);
    selected.plan.push_back(Unbuildable(gap.label, absl::NotFoundError("it did not run")));
  }
  NameUntouchedOperators(results);
  RequirePartner(results);

  Coverage coverage = CoverageOf(config, selected, ids_at);
  for (const ClaimEdge& edge : EdgesOf(results)) coverage.edges.insert(edge.label.id);
  std::string baseline_update;
  if (config.update_baseline) {
    DELCHECK_ASSIGN_OR_RETURN(baseline_update, AcceptResults(coverage, *session, results));
  }
  DELCHECK_ASSIGN_OR_RETURN(Report report, session->Conclude(selected.plan, results));
  DrawInPlace(model_check, report);
  for (const CaseResult& result : results) {
    const bool is_remark =
        result.gap && (result.outcome == Outcome::kPassed || result.outcome == Outcome::kDeclined);
    if (is_remark) report.notes.push_back(result.gap->why);
  }
  NoteOffers(results, report);
  FindClaimLimits(report);
  ReviewBaseline(session->baseline, results, coverage, report);
  report.baseline_update = baseline_update;
  report.partial = interrupted;
  if (selected.probe_found_nothing && report.summary.claimed() == 0 && !checker.OutOfTime() &&
      !HasCountingGap(report)) {
    AddNothingClaimed("", "it declined, or died on, every operator that it was offered", report);
  }
  if (!MayStayEmpty(config, report) || checker.OutOfTime()) {
    RequireClaims(report);
  } else if (!ClaimsAnything(config.level, checker)) {
    AddNothingClaimed("", "it declined every operator that it was offered", report);
  }
  return session->Publish(std::move(report));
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
  return config.may_skip && config.models.empty() && !report.partial && report.FoundNoError() &&
         report.summary.claimed() == 0 && !HasCountingGap(report);
}

}  // namespace delcheck
