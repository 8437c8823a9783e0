#include "harness/triage/triage.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/reduce/reducer.h"
#include "harness/reduce/tidy.h"
#include "harness/report/illustrate.h"
#include "harness/triage/causes.h"
#include "harness/triage/reproducers.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

// A fresh worker can take a second to open its library, so only the first few causes get one.
constexpr int kConfirmedCauses = 8;
constexpr size_t kReplayedPredecessors = 64;

constexpr double kReductionSecondsEach = 5;
constexpr double kReductionSecondsInAll = 20;
// Each trial that still fails costs a new worker.
constexpr double kReductionSecondsForDeath = 3;

// The nodes that do more than unpack a constant for another.
std::vector<int> WorkingNodes(const Graph& graph) {
  std::vector<int> nodes;
  for (int i = 0; i < static_cast<int>(graph.nodes.size()); ++i) {
    const Node& node = graph.nodes[i];
    if (!UnpacksConstant(graph, node) || !IsRead(graph, node.outputs.front())) nodes.push_back(i);
  }
  return nodes;
}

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

// Turns each cause into a finding with a reproducer.
class Examiner {
 public:
  Examiner(const std::vector<PlannedCase>& plan, const std::vector<CaseResult>& results,
           Runner& runner, bool as_they_are)
      : plan_(plan),
        results_(results),
        runner_(runner),
        seconds_left_(as_they_are ? 0 : kReductionSecondsInAll),
        confirmations_left_(as_they_are ? 0 : kConfirmedCauses) {}

  absl::StatusOr<ReportedFinding> Examine(const Cause& cause, Evidence& evidence,
                                          const std::string& out_dir) {
    const Failure& first = cause.failures.front();
    const CaseResult& result = results_[first.result];
    const Rule rule = first.finding->rule;
    ReportedFinding reported{*first.finding, result.label, CaseIds(cause.failures, results_)};
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, plan_[first.result].build());
    test_case.label = result.label;

    const bool confirms = confirmations_left_-- > 0 && !runner_.OutOfTime();
    std::optional<Reduction> reduction = Shrink(test_case, rule, result.worker_died);
    std::optional<ErrorMap> full_map;
    // The reduced case may owe its failure to the trials before it.
    if (reduction && (!confirms || FailsAlone(reduction->test_case, rule).value_or(true))) {
      full_map = MapInFull(test_case, reported.finding);
      test_case = std::move(reduction->test_case);
      reported.finding = std::move(reduction->finding);
      if (confirms && !runner_.OutOfTime()) reported.confirmation = Confirmation::kConfirmed;
    } else if (confirms) {
      reported.confirmation = Confirm(test_case, rule, first.result);
    }
    const Graph& graph = test_case.model.graphs.front();
    NameOperator(cause, graph, reported);
    reported.only_with = evidence.Condition(cause.examples, graph);
    reported.passing_neighbour = evidence.Nearest(cause.examples.front());
    const bool can_observe = !result.worker_died && !runner_.OutOfTime();
    Illustrate(test_case, can_observe ? runner_.Observe(test_case) : Observation(),
               runner_.options().standard.arithmetic, reported);
    if (full_map) reported.error_map = std::move(full_map);

    reported.reproducer = ReproducerPath(result.label.id, rule);
    const std::string folder = absl::StrCat(out_dir, "/", reported.reproducer);
    reported.replay = ReplayCommand(folder, runner_.options());
    DELCHECK_RETURN_IF_ERROR(SaveReproducer(std::move(test_case), folder));
    return reported;
  }

 private:
  // A reduced case has too few elements to show a pattern.
  std::optional<ErrorMap> MapInFull(const Case& test_case, const Finding& finding) {
    if (!finding.mismatch || runner_.OutOfTime()) return std::nullopt;
    std::optional<ErrorMap> map = LocateErrors(test_case, runner_.Observe(test_case),
                                               runner_.options().standard.arithmetic, finding);
    if (map) map->before_reduction = true;
    return map;
  }

  std::optional<Reduction> Shrink(const Case& test_case, Rule rule, bool kills_worker) {
    // Every step forward on a hang would cost a whole timeout.
    if (rule == Rule::kHang || seconds_left_ <= 0 || runner_.OutOfTime()) return std::nullopt;
    const double seconds = kills_worker ? kReductionSecondsForDeath : kReductionSecondsEach;
    const Stopwatch stopwatch;
    std::optional<Reduction> reduction =
        Reduce(test_case, rule, runner_, {std::min(seconds, seconds_left_)});
    seconds_left_ -= stopwatch.Seconds();
    return reduction;
  }

  // Absent if the case could not run.
  std::optional<bool> Fails(const Case& test_case, Rule rule) {
    const CaseResult result = runner_.Run(test_case);
    if (result.outcome == Outcome::kNotRun) return std::nullopt;
    return absl::c_any_of(result.findings,
                          [rule](const Finding& finding) { return finding.rule == rule; });
  }

  std::optional<bool> FailsAlone(const Case& test_case, Rule rule) {
    runner_.StopWorkers();
    return Fails(test_case, rule);
  }

  Confirmation Confirm(const Case& test_case, Rule rule, size_t position) {
    const std::optional<bool> alone = FailsAlone(test_case, rule);
    if (!alone) return Confirmation::kNotTried;
    if (*alone) return Confirmation::kConfirmed;

    runner_.StopWorkers();
    const size_t start = position - std::min(position, kReplayedPredecessors);
    for (size_t i = start; i < position && !runner_.OutOfTime(); ++i) {
      absl::StatusOr<Case> earlier = plan_[i].build();
      if (!earlier.ok()) continue;
      earlier->label = plan_[i].label;
      runner_.Observe(*earlier);
    }
    const std::optional<bool> after_them = Fails(test_case, rule);
    if (!after_them) return Confirmation::kNotTried;
    return *after_them ? Confirmation::kNeedsEarlierCases : Confirmation::kIntermittent;
  }

  const std::vector<PlannedCase>& plan_;
  const std::vector<CaseResult>& results_;
  Runner& runner_;
  double seconds_left_;
  int confirmations_left_;
};

RunSettings SettingsOf(const RunnerOptions& options) {
  const Arithmetic& arithmetic = options.standard.arithmetic;
  return {options.worker.delegate, HostOf(options.worker) == HostKind::kShim ? "shim" : "litert",
          PrecisionName(arithmetic.precision), AllowSpecs(arithmetic)};
}

}  // namespace

absl::StatusOr<Report> Triage(const std::vector<PlannedCase>& plan,
                              const std::vector<CaseResult>& results, Runner& runner,
                              const std::string& out_dir, const TriageOptions& options) {
  Report report;
  report.settings = SettingsOf(runner.options());
  std::map<const BaselineEntry*, std::vector<Failure>> by_entry;
  for (size_t i = 0; i < results.size(); ++i) {
    report.Count(results[i]);
    for (const Finding& finding : results[i].findings) {
      by_entry[runner.options().baseline.Find(finding.rule, results[i].label.id)].push_back(
          {i, &finding});
    }
  }
  for (const auto& [entry, failures] : by_entry) {
    if (entry == nullptr) continue;
    const Failure& first = failures.front();
    report.known_findings.push_back(
        {*first.finding, results[first.result].label, CaseIds(failures, results)});
    report.known_findings.back().reason = entry->reason;
  }

  RemoveOldReproducers(out_dir, options.kept_folders);
  Examiner examiner(plan, results, runner, options.as_they_are);
  Evidence evidence(results);
  for (const Cause& cause : GroupByCause(by_entry[nullptr], results, evidence)) {
    DELCHECK_ASSIGN_OR_RETURN(report.findings.emplace_back(),
                              examiner.Examine(cause, evidence, out_dir));
  }
  return report;
}

}  // namespace delcheck
