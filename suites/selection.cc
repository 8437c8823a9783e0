#include "suites/selection.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graphs/catalog.h"
#include "graphs/random.h"
#include "harness/cases/case_folder.h"
#include "harness/run/batch.h"
#include "harness/run/runner.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/fuzz_cases.h"
#include "suites/priority.h"
#include "suites/profile.h"

namespace delcheck {
namespace {

absl::StatusOr<std::vector<Suite>> ChosenSuites(const Selection& selection) {
  const std::vector<Suite>& all = AllSuites();
  if (selection.suites.empty()) return selection.case_folders.empty() ? all : std::vector<Suite>();

  std::vector<std::string> unknown = selection.suites;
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

std::vector<PlannedCase> PlanFuzzed(const std::set<std::string>& ids, Runner* runner) {
  std::optional<FuzzCases> cases;
  std::vector<PlannedCase> plan;
  for (const std::string& id : ids) {
    const std::optional<FuzzId> parsed = FuzzId::Parse(id);
    if (!parsed) continue;
    if (!cases) cases.emplace(runner);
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
absl::StatusOr<std::vector<Suite>> SuitesToPlan(const Selection& selection, const Runner* runner) {
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Suite> suites, ChosenSuites(selection));
  const bool is_built_in =
      runner != nullptr && IsBuiltIntoLiteRt(runner->options().worker.delegate);
  const auto is_idle = [&](const Suite& suite) {
    return !MayPassFilters(selection.filters, suite) || !MayHoldIds(selection.ids, suite) ||
           (suite.needs_delegate && is_built_in && selection.suites.empty());
  };
  suites.erase(std::remove_if(suites.begin(), suites.end(), is_idle), suites.end());
  return suites;
}

absl::StatusOr<std::vector<PlannedCase>> PlanAll(const Selection& selection, Runner* runner,
                                                 const std::function<absl::Status()>& start_runner,
                                                 bool& probe_found_nothing) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Suite> suites, SuitesToPlan(selection, runner));
  Profile profile;
  std::vector<std::future<std::vector<PlannedCase>>> pending;
  bool needs_profile = false;
  for (const Suite& suite : suites) {
    // A suite that needs no profile is planned while the delegate loads, which takes as long.
    const std::launch when = suite.needs_profile ? std::launch::deferred : std::launch::async;
    pending.push_back(
        std::async(when, suite.plan, std::cref(selection.request), std::cref(profile)));
    needs_profile |= suite.needs_profile;
  }
  DELCHECK_RETURN_IF_ERROR(start_runner());

  std::vector<std::vector<PlannedCase>> plans;
  for (const std::string& folder : selection.case_folders) {
    DELCHECK_ASSIGN_OR_RETURN(plans.emplace_back(), PlanFolderCases(folder));
  }
  if (needs_profile) {
    profile = Probe(selection.request, runner);
    probe_found_nothing =
        !profile.results.empty() && profile.specimens.empty() && profile.dialects.empty();
  }
  for (auto& plan : pending) plans.push_back(plan.get());
  plans.push_back(PlanFuzzed(selection.ids, runner));
  const bool batches = runner != nullptr && runner->CanBatch();
  return MergeByValue(std::move(plans), profile.results, batches ? Batch::kCapacity : 1);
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

absl::StatusOr<SelectedCases> SelectCases(const Selection& selection, Runner* runner,
                                          const std::function<absl::Status()>& start_runner) {
  SelectedCases selected;
  if (selection.only_models) {
    DELCHECK_RETURN_IF_ERROR(start_runner());
    return selected;
  }
  DELCHECK_ASSIGN_OR_RETURN(std::vector<PlannedCase> all,
                            PlanAll(selection, runner, start_runner, selected.probe_found_nothing));
  bool any_matched = false;
  for (PlannedCase& planned : all) {
    const bool matched = PassesFilters(selection.filters, planned.label.id) &&
                         (selection.ids.empty() || selection.ids.count(planned.label.id) > 0);
    any_matched |= matched;
    if (matched && InShard(selection.shard, planned.label.id)) {
      selected.plan.push_back(std::move(planned));
    } else {
      selected.left_out.push_back(std::move(planned.label.id));
    }
  }
  AddMissingIds(selection.ids, selected);
  if (any_matched) return selected;
  return absl::InvalidArgumentError(absl::StrCat(
      "no case at level ", LevelName(selection.request.level), " matches ",
      selection.filters.empty() ? "the selection" : absl::StrJoin(selection.filters, " or "),
      "; see `delcheck list cases`"));
}

absl::StatusOr<Shard> ParseShard(const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (absl::SimpleAtoi(parts.first, &shard.index) && absl::SimpleAtoi(parts.second, &shard.count) &&
      shard.index >= 1 && shard.index <= shard.count) {
    return shard;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("a shard is I/N with I from 1 to N, not '", text, "'"));
}

absl::StatusOr<std::vector<TfLiteBuiltinOperator>> ParseOperators(
    const std::vector<std::string>& names) {
  const std::vector<TfLiteBuiltinOperator> known = OperatorsWithCases();
  std::vector<TfLiteBuiltinOperator> ops;
  for (const std::string& name : names) {
    const std::optional<TfLiteBuiltinOperator> op = ParseOperatorName(name);
    if (!op || std::count(known.begin(), known.end(), *op) == 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("there are no cases for '", name,
                       "'; see `delcheck list operators`, or bring your own with --cases"));
    }
    if (std::count(ops.begin(), ops.end(), *op) == 0) ops.push_back(*op);
  }
  return ops;
}

}  // namespace delcheck
