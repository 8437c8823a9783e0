
#include "workflows/selection.h"

#include <algorithm>
#include <future>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "graphs/catalog.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/variants.h"
#include "harness/report/report_json.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/fuzz_cases.h"
#include "suites/priority.h"
#include "suites/profile.h"
#include "suites/sizes.h"
#include "workflows/setting_values.h"

namespace delcheck {
namespace {

constexpr char kLoadingId[] = "load/library";

absl::StatusOr<std::vector<Suite>> ChosenSuites(const RunConfig& config) {
  const std::vector<Suite>& all = AllSuites();
  if (config.suites.empty())
    return config.case_folders.empty() || !config.ids.empty() ? all : std::vector<Suite>();

  std::vector<std::string> unknown = config.suites;
  std::vector<std::string> names;
  std::vector<Suite> chosen;
  for (const Suite& suite : all) {
    names.emplace_back(suite.name);
    const auto rest = std::remove_if(unknown.begin(), unknown.end(), [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, suite.name);
    });
    if (rest != unknown.end()) chosen.push_back(suite);
    unknown.erase(rest, unknown.end());
  }
  if (unknown.empty()) return chosen;
  return absl::InvalidArgumentError(absl::StrCat("there is no suite '", unknown.front(),
                                                 "'; choose from ", absl::StrJoin(names, ", ")));
}

// Whether a filter's fixed beginning leaves room for an id of this suite.
bool MayPassFilters(const std::vector<std::string>& filters, const Suite& suite) {
  const std::string start = absl::StrCat(suite.name, "/");
  return filters.empty() || std::any_of(filters.begin(), filters.end(), [&](const auto& glob) {
           const size_t fixed = std::min(glob.find_first_of("*?[\\"), start.size());
           return absl::StartsWithIgnoreCase(start, glob.substr(0, fixed));
         });
}

bool MayHoldIds(const std::set<std::string>& ids, const Suite& suite) {
  return ids.empty() || std::any_of(ids.begin(), ids.end(), [&suite](const std::string& id) {
           return SuiteOf(id) == suite.name;
         });
}

std::vector<PlannedCase> PlanFuzzed(const std::set<std::string>& ids, Session* session) {
  std::optional<FuzzCases> cases;
  std::vector<PlannedCase> plan;
  for (const std::string& id : ids) {
    const std::optional<FuzzId> parsed = FuzzId::Parse(id);
    if (!parsed) continue;
    if (!cases)
      cases.emplace(Probe({}, session, ProbeKeeps::kAllClaimed),
                    session == nullptr ? Abilities() : session->host.can);
    plan.push_back(cases->Plan(*parsed).planned);
  }
  return plan;
}

// A size may have any value, so a filter, a report or a baseline can name a case that no level has.
void AddNamedSizes(const RunConfig& config, const Session* session,
                   std::vector<PlannedCase>& plan) {
  std::set<std::string> ids = config.ids;
  ids.insert(config.filters.begin(), config.filters.end());
  std::set<std::string> ladders;
  for (const PlannedCase& planned : plan) ladders.insert(LadderOf(planned.label.id));
  for (const BaselineEntry& entry :
       session == nullptr ? std::vector<BaselineEntry>() : session->baseline.entries()) {
    if (ladders.count(LadderOf(entry.pattern)) > 0) ids.insert(entry.pattern);
  }
  for (const PlannedCase& planned : plan) ids.erase(planned.label.id);
  for (const std::string& id : ids) {
    if (std::optional<PlannedCase> planned = SizeCase(id, config.seed))
      plan.push_back(*std::move(planned));
  }
}

// An id that was asked for and is gone must not look as if it had passed.
void AddMissingIds(std::set<std::string> ids, SelectedCases& selected) {
  for (const PlannedCase& planned : selected.plan) ids.erase(planned.label.id);
  for (const std::string& id : selected.left_out) ids.erase(id);
  for (const std::string& id : ids) {
    selected.plan.push_back(Unbuildable(
        {id}, absl::NotFoundError("it is not among the cases for this delegate and these flags")));
  }
}

// The chosen suites that may have a selected case.
absl::StatusOr<std::vector<Suite>> SuitesToPlan(const RunConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Suite> suites, ChosenSuites(config));

  const auto is_idle = [&](const Suite& suite) {
    return !MayPassFilters(config.filters, suite) || !MayHoldIds(config.ids, suite);
  };
  suites.erase(std::remove_if(suites.begin(), suites.end(), is_idle), suites.end());
  return suites;
}

bool MatchesAny(const std::vector<std::string>& globs, const std::string& id) {
  return absl::c_any_of(globs, [&id](const std::string& glob) { return MatchesGlob(glob, id); });
}

absl::StatusOr<Case> LoadingCase() {
  Case test_case = UpToApplying(SmallestCase());
  test_case.inspects_loading = true;
  return test_case;
}

// Folders come first, so that a malformed one ends the run before the delegate is loaded.
absl::StatusOr<std::vector<PlannedCase>> PlanAll(const RunConfig& config, Session* session,
                                                 const std::function<absl::Status()>& start,
                                                 Profile& profile) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Suite> suites, SuitesToPlan(config));
  const auto is_taken = [&](const std::string& id) {
    // A suite that is planned, or its probe, may have a case of that id.
    const bool has_suites = config.ids.empty()
                                ? !config.suites.empty()
                                : absl::c_any_of(config.ids, [&](const std::string& failed) {
                                    return absl::StartsWith(failed, id + ",folder=");
                                  });
    return (has_suites &&
            absl::c_any_of(AllSuites(),
                           [&](const Suite& suite) { return SuiteOf(id) == suite.name; })) ||
           (!config.models.empty() && SuiteOf(id) == "model");
  };
  DELCHECK_ASSIGN_OR_RETURN(FolderCases own, PlanFolderCases(config, is_taken));
  if (session != nullptr) session->inventory.Add("the case folders", own.digest);

  const SuiteRequest request = RequestOf(config);
  std::vector<std::vector<PlannedCase>> plans = {std::move(own.plan)};
  std::vector<std::future<std::vector<PlannedCase>>> pending;
  bool needs_profile = false;
  for (const Suite& suite : suites) {
    if (suite.needs_delegate && session != nullptr && session->host.can.built_in &&
        config.suites.empty()) {
      plans.push_back({Unbuildable(
          {absl::StrCat(suite.name, "/none")},
          absl::UnimplementedError(absl::StrCat(
              "the ", suite.name, " suite needs a delegate that can be applied and removed")))});
      continue;
    }
    // A suite that needs no profile is planned while the delegate loads, which takes as long.
    const std::launch when =
        suite.needs_profile ? std::launch::deferred : std::launch::async | std::launch::deferred;
    pending.push_back(std::async(when, suite.plan, std::cref(request), std::cref(profile)));
    needs_profile |= suite.needs_profile;
  }
  DELCHECK_RETURN_IF_ERROR(start());

  if (needs_profile) profile = Probe(request, session, ProbeKeeps::kWhatIsRight);
  for (auto& plan : pending) {
    plans.push_back(plan.get());
    if (!plans.back().empty() && SuiteOf(plans.back().front().label.id) == "sizes")
      AddNamedSizes(config, session, plans.back());
  }
  plans.push_back(PlanFuzzed(config.ids, session));
  return MergeByValue(std::move(plans), profile.results);
}

std::vector<ModelRequest> ModelsOf(const Report& report) {
  std::vector<ModelRequest> models;
  for (const ModelResult& graph : report.models) {
    if (graph.subgraph == 0) models.push_back({graph.file});
  }
  return models;
}

// By id, not by position, so that every machine agrees whatever else its plan holds.
bool InShard(const Shard& shard, const std::string& id) {
  return shard.count == 1 || Random(0, LadderOf(id)).Int(1, shard.count) == shard.index;
}

// What the graph suites lack: whatever the probe could not try, or found wrong. For an operator
// that was asked for by name that leaves the run incomplete, unless another test has its numeric
// cases.
std::vector<CaseResult> GapsOf(const Profile& profile, const RunConfig& config,
                               const std::set<std::string>& planned_ops) {
  std::vector<CaseResult> gaps = profile.gaps;
  const std::vector<std::string> named =
      config.may_skip ? std::vector<std::string>() : PrintValue(config.ops);
  std::set<std::string> declined;
  std::set<std::string> others = planned_ops;
  for (const CaseResult& result : profile.gaps) others.insert(result.label.op);
  for (const CaseResult& result : profile.results) {
    const CaseLabel& label = result.label;
    (result.outcome == Outcome::kDeclined ? declined : others).insert(label.op);
    if (result.outcome != Outcome::kFailed) continue;
    gaps.push_back(NotRun(
        {label.id},
        {absl::c_linear_search(named, label.op) ? GapCause::kNotPlanned : GapCause::kCannotApply,
         "an operator fails by itself, so the graphs may lack it", label.id}));
  }
  for (const std::string& op : named) {
    if (declined.count(op) == 0 || others.count(op) > 0 || profile.is_empty()) continue;
    gaps.push_back(NotRun({"probe/" + op}, {GapCause::kNotPlanned,
                                            "no graph holds " + op + ", since it was declined"}));
  }
  return gaps;
}

}  // namespace

absl::StatusOr<SelectedCases> SelectCases(const RunConfig& config, Session* session,
                                          const std::function<absl::Status()>& start) {
  SelectedCases selected;
  Profile profile;
  std::vector<PlannedCase> all;
  if (config.only_models) {
    DELCHECK_RETURN_IF_ERROR(start());
  } else {
    DELCHECK_ASSIGN_OR_RETURN(all, PlanAll(config, session, start, profile));
  }
  selected.probe_found_nothing = !profile.results.empty() && profile.is_empty();

  const auto is_wanted = [&config](const std::string& id) {
    return InShard(config.shard, id) && !IsExcluded(config, id);
  };
  // Filters choose among the cases of a library, whose loading matters to them all.
  if (session != nullptr && session->needs_inspection && is_wanted(kLoadingId))
    selected.plan.push_back({{kLoadingId}, LoadingCase});

  bool any_matched = config.only_models;
  std::set<std::string> matched_ops;
  std::set<std::string> folder_ids;
  for (const PlannedCase& planned : all) {
    if (planned.label.origin == Origin::kCaseFolder) folder_ids.insert(planned.label.id);
  }
  for (PlannedCase& planned : all) {
    const std::string id = planned.label.id;
    // Among the failures of an earlier run, a folder stands for the case that it was saved from.
    if (planned.label.origin == Origin::kSuite && folder_ids.count(id) > 0) continue;
    const bool matched = (config.filters.empty() || MatchesAny(config.filters, id)) &&
                         (config.ids.empty() || config.ids.count(id) > 0);
    any_matched |= matched && (config.may_skip || !IsExcluded(config, id));
    if (matched) matched_ops.insert(planned.label.op);
    if (matched && is_wanted(id)) {
      selected.plan.push_back(std::move(planned));
    } else {
      selected.left_out.push_back(id);
    }
  }
  AddMissingIds(config.ids, selected);

  for (CaseResult& gap : GapsOf(profile, config, matched_ops)) {
    const auto is_it = [&gap](const PlannedCase& planned) {
      return planned.label.id == gap.label.id;
    };
    if (is_wanted(gap.label.id) && absl::c_none_of(selected.plan, is_it))
      selected.probe_gaps.push_back(std::move(gap));
  }
  if (any_matched || config.ids.count(kLoadingId) > 0) return selected;
  return absl::InvalidArgumentError(absl::StrCat(
      "no case at level ", LevelName(config.level), " matches ",
      config.filters.empty() ? "the selection" : absl::StrJoin(config.filters, " or "),
      config.excludes.empty() ? "" : " and is not excluded", "; see `delcheck list cases`"));
}

void SearchEdges(Session& session, SelectedCases& selected, std::vector<CaseResult>& results) {
  const RunConfig& config = session.config;
  while (config.ids.empty()) {
    std::vector<PlannedCase> more;
    for (PlannedCase& planned : PlanTowardsEdges(results, config.seed)) {
      const std::string& id = planned.label.id;
      if (!IsExcluded(config, id) && (config.filters.empty() || MatchesAny(config.filters, id)))
        more.push_back(std::move(planned));
    }
    if (more.empty()) return;
    absl::c_move(session.Check(more), std::back_inserter(results));
    absl::c_move(more, std::back_inserter(selected.plan));
  }
}

bool IsExcluded(const RunConfig& config, const std::string& case_id) {
  return MatchesAny(config.excludes, case_id);
}

Profile Probe(const SuiteRequest& request, Session* session, ProbeKeeps keeps) {
  if (session == nullptr) return FullProfile(request);
  Profile profile;
  session->Check(*MakeProbe(request, keeps, profile));
  return profile;
}

absl::Status NarrowToFailures(const std::string& report_path, RunConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(const Report report, ReadReport(report_path));
  bool model_failed = false;
  for (const ReportedFinding& reported : report.findings) {
    if (!IsError(reported.finding) && !report.settings.warnings_are_errors) continue;
    if (reported.is_of_users_model()) {
      model_failed = true;
    } else {
      config.ids.insert(reported.cases.begin(), reported.cases.end());
    }
  }
  if (config.ids.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        report_path, model_failed
                         ? ": only a model failed in that run; check it with `delcheck model`"
                         : ": no case failed in that run"));
  }
  if (model_failed) config.models = ModelsOf(report);
  // These name data. What names code, such as --with, is never taken from a report.
  const bool names_folders = !config.case_folders.empty();
  for (absl::string_view flag : report.settings.selection) {
    if (!names_folders && absl::ConsumePrefix(&flag, "--cases "))
      config.case_folders.emplace_back(flag);

    config.acceptance.exact |= flag == "--exact";
  }
  config.seed = report.settings.seed;
  // A replay has no level, and the deep one holds every id.
  DELCHECK_ASSIGN_OR_RETURN(config.level, report.settings.level.empty()
                                              ? Level::kDeep
                                              : ParseLevel(report.settings.level));
  return absl::OkStatus();
}

}  // namespace delcheck
