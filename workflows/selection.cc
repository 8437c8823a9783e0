
#include "workflows/selection.h"

#include <algorithm>
#include <future>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "base/status_macros.h"
#include "graphs/catalog.h"
#include "harness/cases/case_folder.h"
#include "harness/report/report_json.h"
#include "harness/schedule/batch.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/fuzz_cases.h"
#include "suites/priority.h"
#include "suites/profile.h"

namespace delcheck {
namespace {

absl::StatusOr<std::vector<Suite>> ChosenSuites(const RunConfig& config) {
  const std::vector<Suite>& all = AllSuites();
  if (config.suites.empty()) return config.case_folders.empty() ? all : std::vector<Suite>();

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

// An id that was asked for and is gone must not look as if it had passed.
void AddMissingIds(std::set<std::string> ids, SelectedCases& selected) {
  for (const PlannedCase& planned : selected.plan) ids.erase(planned.label.id);
  for (const std::string& id : selected.left_out) ids.erase(id);
  const auto refuse = []() -> absl::StatusOr<Case> {
    return absl::NotFoundError("it is not among the cases for this delegate and these flags");
  };
  for (const std::string& id : ids) selected.plan.push_back({{id}, refuse});
}

// The chosen suites that may have a selected case.
absl::StatusOr<std::vector<Suite>> SuitesToPlan(const RunConfig& config, const Session* session) {
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Suite> suites, ChosenSuites(config));
  const bool is_built_in = session != nullptr && session->host.can.built_in;
  const auto is_idle = [&](const Suite& suite) {
    return !MayPassFilters(config.filters, suite) || !MayHoldIds(config.ids, suite) ||
           (suite.needs_delegate && is_built_in && config.suites.empty());
  };
  suites.erase(std::remove_if(suites.begin(), suites.end(), is_idle), suites.end());
  return suites;
}

absl::StatusOr<std::vector<PlannedCase>> PlanAll(const RunConfig& config, Session* session,
                                                 const std::function<absl::Status()>& start,
                                                 bool& probe_found_nothing) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Suite> suites, SuitesToPlan(config, session));
  const SuiteRequest request = RequestOf(config);
  Profile profile;
  std::vector<std::future<std::vector<PlannedCase>>> pending;
  bool needs_profile = false;
  for (const Suite& suite : suites) {
    // A suite that needs no profile is planned while the delegate loads, which takes as long.
    const std::launch when =
        suite.needs_profile ? std::launch::deferred : std::launch::async | std::launch::deferred;
    pending.push_back(std::async(when, suite.plan, std::cref(request), std::cref(profile)));
    needs_profile |= suite.needs_profile;
  }
  DELCHECK_RETURN_IF_ERROR(start());

  std::vector<std::vector<PlannedCase>> plans;
  for (const std::string& folder : config.case_folders) {
    DELCHECK_ASSIGN_OR_RETURN(plans.emplace_back(), PlanFolderCases(folder));
  }
  if (needs_profile) {
    profile = Probe(request, session, ProbeKeeps::kWhatIsRight);
    probe_found_nothing =
        !profile.results.empty() && profile.claimed_cases.empty() && profile.layer_sets.empty();
  }
  for (auto& plan : pending) plans.push_back(plan.get());
  plans.push_back(PlanFuzzed(config.ids, session));
  const bool batches = session != nullptr && session->CanBatch();
  return MergeByValue(std::move(plans), profile.results, batches ? Batch::kCapacity : 1);
}

std::vector<ModelRequest> ModelsOf(const Report& report) {
  std::vector<ModelRequest> models;
  for (const ModelResult& graph : report.models) {
    if (graph.subgraph == 0) models.push_back({graph.file});
  }
  return models;
}

bool PassesFilters(const std::vector<std::string>& filters, const std::string& id) {
  return filters.empty() || std::any_of(filters.begin(), filters.end(),
                                        [&id](const auto& glob) { return MatchesGlob(glob, id); });
}

// By id, not by position, so that every machine agrees whatever else its plan holds.
bool InShard(const Shard& shard, const std::string& id) {
  return shard.count == 1 || Random(0, id).Int(1, shard.count) == shard.index;
}

}  // namespace

absl::StatusOr<SelectedCases> SelectCases(const RunConfig& config, Session* session,
                                          const std::function<absl::Status()>& start) {
  SelectedCases selected;
  if (config.only_models) {
    DELCHECK_RETURN_IF_ERROR(start());
    return selected;
  }
  DELCHECK_ASSIGN_OR_RETURN(std::vector<PlannedCase> all,
                            PlanAll(config, session, start, selected.probe_found_nothing));
  bool any_matched = false;
  for (PlannedCase& planned : all) {
    const bool matched = PassesFilters(config.filters, planned.label.id) &&
                         (config.ids.empty() || config.ids.count(planned.label.id) > 0);
    any_matched |= matched;
    if (matched && InShard(config.shard, planned.label.id)) {
      selected.plan.push_back(std::move(planned));
    } else {
      selected.left_out.push_back(std::move(planned.label.id));
    }
  }
  AddMissingIds(config.ids, selected);
  if (any_matched) return selected;
  return absl::InvalidArgumentError(
      absl::StrCat("no case at level ", LevelName(config.level), " matches ",
                   config.filters.empty() ? "the selection" : absl::StrJoin(config.filters, " or "),
                   "; see `delcheck list cases`"));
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
    if (!IsError(reported.finding)) continue;
    if (reported.holds_user_data.has_value()) {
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
  config.seed = report.settings.seed;
  // A replay has no level, and the deep one holds every id.
  DELCHECK_ASSIGN_OR_RETURN(config.level, report.settings.level.empty()
                                              ? Level::kDeep
                                              : ParseLevel(report.settings.level));
  return absl::OkStatus();
}

}  // namespace delcheck
