#include "harness/model/raw_run.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "harness/cases/variants.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/compare.h"
#include "harness/judge/oracle.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Stands for any larger share, since JSON has no infinity.
constexpr double kLargestShare = 1e9;

std::map<int, int> PartitionsOf(const Observation& observation) {
  std::map<int, int> partitions;
  int count = 0;
  for (const StepResult& step : observation.steps) {
    for (const Claim& claim : step.claims) {
      if (claim.slot != kSubjectSlot || claim.subgraph != 0 || claim.nodes.empty()) continue;
      // The runtime applies a delegate again after a resize.
      if (partitions.count(claim.nodes.front()) > 0) continue;
      for (const int node : claim.nodes) partitions[node] = count;
      ++count;
    }
  }
  return partitions;
}

// The element's error, as a share of the room that it has on that side.
double ErrorShare(const Expectation& expected, size_t i, double actual, double least_room) {
  const double exact = expected.exact[i];
  const double room = std::max(
      least_room, actual > exact ? expected.highest[i] - exact : exact - expected.lowest[i]);
  const double share = std::abs(actual - exact) / room;
  if (expected.Accepts(i, actual)) return share >= 0 ? std::min(share, 1.0) : 0;
  return share > 1 ? std::min(share, kLargestShare) : kLargestShare;
}

std::optional<double> WorstShare(const Expectation& expected, const std::vector<double>& actual) {
  // Rounding to a whole number alone may cost half a step.
  const double least_room = IsFloat(expected.type) ? 0 : 0.5;
  double worst = actual.empty() ? 0 : -1;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (expected.Judgeable(i))
      worst = std::max(worst, ErrorShare(expected, i, actual[i], least_room));
  }
  return worst < 0 ? std::nullopt : std::optional(worst);
}

Score ScoreOutput(const Expectation& expected, const Array& actual, const std::string& subject) {
  Score score = {Compare(expected, actual, subject)};
  if (score.finding && score.finding->rule == Rule::kWrongShape) return score;
  const std::vector<double> numbers = ToNumbers(actual);
  score.error_share = WorstShare(expected, numbers);
  if (score.finding) return score;
  ErrorStatistics statistics;
  statistics.Add(expected, numbers);
  score.finding = statistics.Judge(subject);
  return score;
}

}  // namespace

RawRun RunRaw(const Case& test_case, const ModelBench& bench) {
  RawRun raw;
  const Observation& observation = raw.observation = bench.checker.Observe(test_case);
  const std::vector<StepResult>& steps = observation.steps;
  raw.partitions = PartitionsOf(observation);
  raw.claims_any = ClaimedFocus(Case(), observation);
  raw.claims_hold = absl::c_none_of(
      steps, [](const StepResult& step) { return step.status == kTfLiteApplicationError; });
  if (steps.size() != test_case.steps.size() || steps.back().status != kTfLiteOk) {
    CaseResult result = JudgeCase(test_case, observation, bench.checker.acceptance());
    raw.findings = std::move(result.findings);
    raw.gap = std::move(result.gap);
    return raw;
  }
  raw.findings = observation.findings;
  const std::vector<int>& tensors = test_case.model.graphs.front().outputs;
  if (steps.back().outputs.size() != tensors.size()) return raw;
  raw.outputs.emplace();
  for (size_t i = 0; i < tensors.size(); ++i) {
    raw.outputs->emplace(tensors[i], steps.back().outputs[i]);
  }
  return raw;
}

RawRun Offer(Case test_case, const ModelBench& bench) {
  while (test_case.steps.back().kind != Step::Kind::kApply) test_case.steps.pop_back();
  test_case.label.origin = Origin::kUsersModel;
  return RunRaw(test_case, bench);
}

const Finding* FirstFailure(const std::vector<Finding>& findings) {
  if (const Finding* error = FirstError(findings)) return error;
  const auto failed = absl::c_find_if(
      findings, [](const Finding& finding) { return IsOf(finding.rule, kRefusal); });
  return failed == findings.end() ? nullptr : &*failed;
}

NodeVerdict Blame(const TracedGraph& traced, CaseLabel label, int node, Finding finding,
                  const std::string& context, Case evidence) {
  const std::vector<int>& outputs = traced.graph().nodes[node].outputs;
  finding.node = node;
  finding.tensor = outputs.size() == 1 ? std::optional(outputs.front()) : std::nullopt;
  finding.message = absl::StrCat(context, ": ", finding.message);
  const Outcome outcome = IsError(finding) ? Outcome::kFailed : Outcome::kPassed;
  return {{std::move(label), outcome, {finding}}, std::move(evidence)};
}

NodeVerdict NotJudged(CaseLabel label, Gap gap) {
  const Outcome outcome =
      gap.cause == GapCause::kLooseBounds ? Outcome::kUnjudged : Outcome::kNotRun;
  return {{std::move(label), outcome, {}, std::move(gap)}};
}

std::string NodesText(const TracedGraph& traced, const std::vector<int>& nodes) {
  std::string text =
      absl::StrCat(nodes.size() == 1 ? "node " : "nodes ", absl::StrJoin(nodes, ", "));
  if (traced.subgraph() != 0) absl::StrAppend(&text, " of subgraph ", traced.subgraph());
  return text;
}

std::string OptionsKey(const Node& node) {
  Node alike = node;
  if (node.op == kTfLiteBuiltinStablehloComposite) SetSubgraphsCalledBy(alike, {0});
  std::string key;
  for (const OptionText& option : DescribeOptions(alike.op, alike.options))
    absl::StrAppend(&key, ",", option.name, option.value);
  return key;
}

absl::StatusOr<Score> ScoreNode(const TracedGraph& traced, int node,
                                const std::map<int, Array>& outputs, const Arithmetic& arithmetic) {
  DELCHECK_ASSIGN_OR_RETURN(const Case alone, traced.Alone({node}));
  Oracle oracle(alone.model, arithmetic);
  DELCHECK_RETURN_IF_ERROR(oracle.Run(alone.input_sets.front()));
  const std::vector<int> results = ResultsOf(traced.graph(), traced.wiring(), {node});
  Score score;
  for (size_t i = 0; i < results.size(); ++i) {
    const Expectation* expected = oracle.ExpectationOf(alone.model.graphs.front().outputs[i]);
    const auto actual = outputs.find(results[i]);
    if (expected == nullptr || actual == outputs.end()) continue;
    Score output = ScoreOutput(*expected, actual->second, absl::StrCat("Output ", i));
    score.is_tight = score.is_tight && (RefusesPlainlyWrong(*expected) ||
                                        IsNearExact(*expected, ToNumbers(actual->second)));
    score.error_share = std::max(score.error_share, output.error_share);
    if (!score.finding) score.finding = std::move(output.finding);
  }
  return score;
}

}  // namespace delcheck
