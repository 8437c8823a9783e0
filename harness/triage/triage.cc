#include "harness/triage/triage.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/base/config.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "harness/cases/variants.h"
#include "harness/reduce/reducer.h"
#include "harness/triage/causes.h"
#include "harness/triage/illustrate.h"
#include "harness/triage/pattern.h"
#include "harness/triage/reproducers.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

// A fresh worker can take a second to open its library, so only the first few causes get one.
constexpr int kConfirmedCauses = 8;
constexpr size_t kReplayedPredecessors = 64;

// When so many findings differ only in their operators, one more shows that those do not matter.
constexpr size_t kMostAlike = 3;

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
constexpr double kReductionSecondsEach = 25;  // Such a build is five times slower.
#else
constexpr double kReductionSecondsEach = 5;
#endif
constexpr double kReductionSecondsInAll = 4 * kReductionSecondsEach;

std::vector<std::string> CaseIds(const std::vector<Failure>& failures,
                                 const std::vector<CaseResult>& results) {
  std::set<size_t> positions;
  for (const Failure& failure : failures) positions.insert(failure.result);
  std::vector<std::string> ids;
  ids.reserve(positions.size());
  for (const size_t position : positions) ids.push_back(results[position].label.id);
  return ids;
}

void NameOperator(const Cause& cause, const Graph& graph, ReportedFinding& reported) {
  const std::vector<int> nodes = WorkingNodes(graph);
  if (nodes.size() == 1 && !reported.finding.node) reported.finding.node = nodes.front();
  if (cause.spans_operators) {
    reported.label.op.clear();
    reported.operators.assign(cause.operators.begin(), cause.operators.end());
  } else if (reported.label.op.empty() && nodes.size() == 1) {
    // Every graph that fails holds this operator, and needs no other.
    const std::string op = NodeName(graph.nodes[nodes.front()]);
    if (cause.operators.count(op) > 0 || cause.failures.size() == 1) reported.label.op = op;
  }
}

// A delegate that uses memory which is not its own also fails in ways that depend on what else lies
// there. Such failures do not show in a case alone, and they go when the defect does.
// In a loop that looks for leaks, freed memory is not guarded, so there it may damage the heap.
bool IsAfterEffect(const ReportedFinding& reported, bool in_loop, const ReportedFinding& earlier) {
  return ((in_loop && !IsOf(reported.finding.rule, kLeak)) ||
          reported.confirmation == Confirmation::kNeedsEarlierCases ||
          reported.confirmation == Confirmation::kIntermittent) &&
         earlier.confirmation == Confirmation::kConfirmed && IsError(earlier.finding) &&
         IsOf(earlier.finding.rule, kStrayMemory);
}

void AddCases(const ReportedFinding& from, ReportedFinding& to) {
  const std::set<std::string> known(to.cases.begin(), to.cases.end());
  absl::c_copy_if(from.cases, std::back_inserter(to.cases),
                  [&known](const std::string& id) { return known.count(id) == 0; });
}

void Join(const ReportedFinding& from, ReportedFinding& to) {
  AddCases(from, to);
  if (from.only_with != to.only_with) to.only_with.clear();
  std::set<std::string> operators = {from.label.op, to.label.op};
  operators.insert(from.operators.begin(), from.operators.end());
  operators.insert(to.operators.begin(), to.operators.end());
  operators.erase("");
  if (operators.size() < 2) return;
  to.label.op.clear();
  to.operators.assign(operators.begin(), operators.end());
}

void KeepCommon(const std::set<std::string>& other, std::set<std::string>& names) {
  for (auto name = names.begin(); name != names.end();)
    name = other.count(*name) > 0 ? std::next(name) : names.erase(name);
}

void AddAfterEffect(const ReportedFinding& effect, ReportedFinding& cause) {
  AddCases(effect, cause);
  absl::StrAppend(&cause.finding.detail,
                  "\nProbably an after-effect: ", Describe(effect.finding.rule).id, " in ",
                  effect.label.id, ": ", effect.finding.message, "\n");
}

struct KnownPattern {
  Pattern pattern;
  size_t finding;  // Its position.
};

// Turns each cause into a finding with a reproducer.
class Examiner {
 public:
  Examiner(const std::vector<PlannedCase>& plan, const std::vector<CaseResult>& results,
           Checker& checker, const TriageOptions& options)
      : plan_(plan),
        results_(results),
        checker_(checker),
        options_(options),
        evidence_(results),
        seconds_left_(options.as_they_are ? 0 : kReductionSecondsInAll),
        confirmations_left_(options.as_they_are ? 0 : kConfirmedCauses) {}

  absl::StatusOr<std::vector<ReportedFinding>> Examine(std::vector<Failure> failures) && {
    // Each finding in a user's model is about a node of its own.
    const auto nodes = absl::c_stable_partition(failures, [this](const Failure& failure) {
      return plan_[failure.result].label.origin != Origin::kUsersModel;
    });
    absl::c_move(GroupByCause({failures.begin(), nodes}, results_, evidence_),
                 std::back_inserter(causes_));
    for (auto node = nodes; node != failures.end(); ++node) causes_.push_back({{*node}});
    while (!causes_.empty()) {
      // Twice an even share, since most reductions end early, and the first causes matter most.
      const double share = std::min(1.0, 2 / static_cast<double>(causes_.size()));
      Cause cause = std::move(causes_.front());
      causes_.pop_front();
      DELCHECK_RETURN_IF_ERROR(
          Examine(std::move(cause), std::min(kReductionSecondsEach, share * seconds_left_)));
    }
    absl::c_stable_partition(findings_, [](const auto& each) { return IsError(each.finding); });
    return std::move(findings_);
  }

 private:
  absl::Status Examine(Cause cause, double seconds) {
    passed_variants_.clear();
    const Failure first = cause.failures.front();
    const CaseResult& result = results_[first.result];
    ReportedFinding reported{*first.finding, result.label, CaseIds(cause.failures, results_)};
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, plan_[first.result].build());
    test_case.label = result.label;
    if (result.label.origin == Origin::kUsersModel) {
      return ExamineNode(first.result, seconds, std::move(test_case), std::move(reported));
    }
    // Whatever a folder holds may be somebody's own.
    if (result.label.origin == Origin::kCaseFolder) reported.holds_user_data = true;
    const bool in_loop = test_case.loop_start.has_value();
    const bool was_reduced = ReduceAndConfirm(first.result, seconds, test_case, reported);
    for (ReportedFinding& earlier : findings_) {
      if (!IsAfterEffect(reported, in_loop, earlier)) continue;
      AddAfterEffect(reported, earlier);
      return absl::OkStatus();
    }

    const Graph& graph = test_case.model.graphs.front();
    // What a delegate does to memory whatever the operator spoils graphs of every form.
    const bool is_spoilt = absl::c_any_of(findings_, [](const ReportedFinding& earlier) {
      return IsError(earlier.finding) && IsOf(earlier.finding.rule, kStrayMemory) &&
             earlier.label.op.empty();
    });
    if (was_reduced && cause.may_be_several && !is_spoilt) {
      SetApart(Pattern(test_case, reported.finding, ""), cause);
      reported.cases = CaseIds(cause.failures, results_);
    }
    if (was_reduced && result.label.op.empty() && JoinsOperator(graph, reported))
      return absl::OkStatus();
    if (!test_case.inspects_loading) NameOperator(cause, graph, reported);
    const Traits condition =
        evidence_.Condition(cause.examples, was_reduced ? &graph : nullptr, passed_variants_);
    const bool has_onset = !reported.only_with.empty();
    absl::StrAppend(&reported.only_with, condition.empty() || !has_onset ? "" : " and ",
                    TraitsText(condition));
    if (was_reduced && IsOf(reported.finding.rule, kOnlyASymptom)) {
      const bool is_telling = cause.examples.front().is_one_operator() &&
                              (has_onset || absl::c_any_of(condition, [](const auto& trait) {
                                 return trait.second != TraitKind::kType;
                               }));
      if (JoinsEarlier({test_case, reported.finding, is_telling ? reported.only_with : ""},
                       reported))
        return absl::OkStatus();
    }
    reported.passing_neighbour = evidence_.Nearest(cause.examples.front(), condition);
    Draw(test_case, result.worker_died, reported);
    return Keep(std::move(reported), std::move(test_case));
  }

  // A graph that is reduced to one node belongs with that operator's own failures in that type.
  bool JoinsOperator(const Graph& graph, const ReportedFinding& reported) {
    const std::vector<int> nodes = WorkingNodes(graph);
    if (nodes.size() != 1 || !IsOf(reported.finding.rule, kOnlyASymptom)) return false;
    const Node& node = graph.nodes[nodes.front()];
    const std::string start =
        absl::StrCat("numeric/", NodeName(node), "/", TypeLabel(graph, node), "/");
    const auto is_its_own = [&start](const std::string& id) { return absl::StartsWith(id, start); };
    const auto same = absl::c_find_if(findings_, [&](const ReportedFinding& earlier) {
      return SymptomOf(earlier.finding) == SymptomOf(reported.finding) &&
             earlier.finding.severity >= reported.finding.severity &&
             absl::c_any_of(earlier.cases, is_its_own);
    });
    if (same != findings_.end()) AddCases(reported, *same);
    return same != findings_.end();
  }

  // The earlier pattern of the same cause, or null.
  const KnownPattern* SameCause(const Pattern& pattern, Severity severity) const {
    std::map<size_t, const KnownPattern*> alike;  // By finding.
    for (const KnownPattern& earlier : patterns_) {
      if (findings_[earlier.finding].finding.severity < severity) continue;
      if (earlier.pattern.Matches(pattern)) return &earlier;
      if (earlier.pattern.Resembles(pattern)) alike.emplace(earlier.finding, &earlier);
    }
    return alike.size() < kMostAlike ? nullptr : alike.begin()->second;
  }

  bool JoinsEarlier(const Pattern& pattern, const ReportedFinding& reported) {
    const KnownPattern* same = SameCause(pattern, reported.finding.severity);
    const size_t position = same == nullptr ? findings_.size() : same->finding;
    patterns_.push_back({pattern, position});
    if (position < findings_.size()) Join(reported, findings_[position]);
    return position < findings_.size();
  }

  // The failures whose graphs lack what the reduced one needs go back in line, as another cause.
  void SetApart(const Pattern& pattern, Cause& cause) {
    std::set<std::string> needs = cause.examples.front().operators;
    KeepCommon(pattern.needs(), needs);
    const KnownPattern* same = SameCause(pattern, cause.failures.front().finding->severity);
    if (same != nullptr && !same->pattern.Matches(pattern))
      KeepCommon(same->pattern.needs(), needs);
    const auto rest = absl::c_stable_partition(cause.failures, [&](const Failure& failure) {
      return absl::c_includes(TraitsOf(results_[failure.result].label).operators, needs);
    });
    if (rest == cause.failures.end()) return;
    causes_.emplace_back(CauseOf({rest, cause.failures.end()}, results_)).may_be_several = true;
    cause = CauseOf({cause.failures.begin(), rest}, results_);
  }

  absl::Status Keep(ReportedFinding reported, Case reproducer) {
    if (Checker* second = options_.second_host) {
      // Only one of them may hold the device.
      checker_.executor().Restart();
      const CaseResult there = second->Check(reproducer);
      second->executor().Restart();
      if (there.outcome != Outcome::kNotRun)
        reported.shows_on_second_host = !there.findings.empty();
    }
    return SaveReproducerOf(findings_.emplace_back(std::move(reported)), std::move(reproducer),
                            options_.out_dir);
  }

  // The finding stays as it is, since it speaks of the user's graph. Its reproducer gets synthetic
  // data, even once there is no time left to shrink it.
  absl::Status ExamineNode(size_t position, double seconds, Case evidence,
                           ReportedFinding reported) {
    reported.holds_user_data = true;
    // Judged as a case, the evidence may break another rule than the model's check named.
    const bool hangs = reported.finding.rule == Rule::kHang;
    const CaseResult result = checker_.Check(evidence, hangs ? Patience::kShort : Patience::kFull);
    if (!result.findings.empty()) {
      const Finding* error = FirstError(result.findings);
      ReportedFinding shown{error != nullptr ? *error : result.findings.front()};
      shown.holds_user_data = true;
      ReduceAndConfirm(position, seconds, evidence, shown);
      reported.confirmation = shown.confirmation;
      reported.error_map = std::move(shown.error_map);
      reported.holds_user_data = shown.holds_user_data;
    }
    return Keep(std::move(reported), std::move(evidence));
  }

  // Returns whether the case, and what is reported of it, were replaced by a reduced one.
  bool ReduceAndConfirm(size_t position, double seconds, Case& test_case,
                        ReportedFinding& reported) {
    const Rule rule = reported.finding.rule;
    const bool confirms = confirmations_left_-- > 0 && !checker_.OutOfTime();
    std::optional<Reduction> reduction =
        Shrink(test_case, rule, {seconds, reported.holds_user_data.has_value()});
    // The reduced case may owe its failure to the trials before it. A hang's last trial was alone.
    if (reduction && confirms && rule != Rule::kHang &&
        !FailsAlone(reduction->test_case, rule).value_or(true)) {
      reduction.reset();
    }
    if (!reduction) {
      if (confirms) reported.confirmation = Confirm(test_case, rule, position);
      return false;
    }
    reported.error_map = MapInFull(test_case, reported.finding);
    if (reported.holds_user_data) reported.holds_user_data = reduction->holds_original_data;
    test_case = std::move(reduction->test_case);
    reported.finding = std::move(reduction->finding);
    reported.only_with = std::move(reduction->onset);
    if (confirms && !checker_.OutOfTime()) reported.confirmation = Confirmation::kConfirmed;
    return true;
  }

  std::optional<Reduction> Shrink(const Case& test_case, Rule rule, const ReduceOptions& options) {
    if (options_.as_they_are || (options.seconds <= 0 && !options.private_data) ||
        checker_.OutOfTime())
      return std::nullopt;
    const auto check = [this, rule](const Case& candidate, Patience patience) {
      CaseResult result =
          checker_.Conclude(candidate, checker_.Observe(candidate, patience), patience, rule);
      if (result.outcome == Outcome::kPassed && result.findings.empty() &&
          candidate.label.origin == Origin::kSuite) {
        passed_variants_.push_back(candidate.model.graphs.front());
      }
      return result;
    };
    const double start = checker_.clock().seconds();
    std::optional<Reduction> reduction = Reduce(test_case, rule, check, checker_.clock(), options);
    seconds_left_ -= checker_.clock().seconds() - start;
    return reduction;
  }

  // Once it is reduced, a case has too few elements to show a pattern.
  std::optional<ErrorMap> MapInFull(const Case& test_case, const Finding& finding) {
    if (!finding.mismatch) return std::nullopt;
    std::optional<ErrorMap> map = LocateErrors(test_case, checker_.Observe(test_case),
                                               checker_.acceptance().arithmetic, finding);
    if (map) map->before_reduction = true;
    return map;
  }

  // A worker that dies takes its claims with it, so such a case stops once the delegate is applied.
  // But it may well be that step which hangs.
  void Draw(const Case& test_case, bool kills_worker, ReportedFinding& reported) {
    const Observation observation =
        reported.finding.rule == Rule::kHang
            ? Observation()
            : checker_.Observe(kills_worker ? UpToApplying(test_case) : test_case);
    reported.graph = SketchCase(test_case, observation, reported.finding);
    if (reported.error_map) return;
    reported.error_map =
        LocateErrors(test_case, observation, checker_.acceptance().arithmetic, reported.finding);
  }

  // Absent if the case could not run.
  std::optional<bool> Fails(const Case& test_case, Rule rule) {
    const CaseResult result = checker_.Check(test_case);
    if (result.outcome == Outcome::kNotRun) return std::nullopt;
    return absl::c_any_of(result.findings,
                          [rule](const Finding& finding) { return finding.rule == rule; });
  }

  std::optional<bool> FailsAlone(const Case& test_case, Rule rule) {
    checker_.executor().Restart();
    return Fails(test_case, rule);
  }

  Confirmation Confirm(const Case& test_case, Rule rule, size_t position) {
    const std::optional<bool> alone = FailsAlone(test_case, rule);
    if (!alone) return Confirmation::kNotTried;
    if (*alone) return Confirmation::kConfirmed;

    checker_.executor().Restart();
    const size_t start = position - std::min(position, kReplayedPredecessors);
    for (size_t i = start; i < position && !checker_.OutOfTime(); ++i) {
      const absl::StatusOr<Case> earlier = plan_[i].Build();
      if (earlier.ok()) checker_.Observe(*earlier);
    }
    const std::optional<bool> after_them = Fails(test_case, rule);
    if (!after_them) return Confirmation::kNotTried;
    return *after_them ? Confirmation::kNeedsEarlierCases : Confirmation::kIntermittent;
  }

  const std::vector<PlannedCase>& plan_;
  const std::vector<CaseResult>& results_;
  Checker& checker_;
  const TriageOptions& options_;
  Evidence evidence_;

  double seconds_left_;
  int confirmations_left_;
  std::vector<Graph> passed_variants_;  // Of the case that is being examined.
  std::deque<Cause> causes_;
  std::vector<ReportedFinding> findings_;
  std::vector<KnownPattern> patterns_;
};

}  // namespace

absl::StatusOr<Report> Triage(const std::vector<PlannedCase>& plan,
                              const std::vector<CaseResult>& results, Checker& checker,
                              const Baseline& baseline, const TriageOptions& options) {
  Report report;

  std::map<const BaselineEntry*, std::vector<Failure>> by_entry;
  for (size_t i = 0; i < results.size(); ++i) {
    const BaselineEntry* gap_entry = baseline.FindGap(results[i]);
    report.Count(results[i], gap_entry == nullptr ? "" : gap_entry->reason);
    for (const Finding& finding : results[i].findings) {
      by_entry[baseline.Find(finding.rule, results[i].label.id)].push_back({i, &finding});
    }
  }
  for (const auto& [entry, failures] : by_entry) {
    if (entry == nullptr) continue;
    // As in Examine, the nodes of a user's model stay apart.
    const bool apart = plan[failures.front().result].label.origin == Origin::kUsersModel;
    for (const Failure& first : apart ? failures : std::vector{failures.front()}) {
      report.known_findings.push_back({*first.finding, results[first.result].label,
                                       CaseIds(apart ? std::vector{first} : failures, results)});
      report.known_findings.back().reason = entry->reason;
    }
  }

  DELCHECK_ASSIGN_OR_RETURN(report.findings,
                            Examiner(plan, results, checker, options).Examine(by_entry[nullptr]));
  return report;
}

}  // namespace delcheck
