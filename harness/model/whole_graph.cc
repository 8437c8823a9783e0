#include "harness/model/whole_graph.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "harness/cases/reference_outputs.h"
#include "harness/model/spread.h"

namespace delcheck {
namespace {

// Over more nodes than this, the bounds of a real network say nothing.
constexpr size_t kLongestWindow = 16;

class WholeJudge {
 public:
  WholeJudge(const TracedGraph& traced, uint64_t seed, const ModelBench& bench)
      : traced_(traced),
        bench_(bench),
        label_(traced.Whole().label),
        spread_(traced, bench.arithmetic(), seed) {}

  WholeVerdict Judge(const RawRun& raw) {
    if (const Finding* error = FirstFailure(raw.findings)) {
      // The trace ran the graph's nodes, which leaves the rest of the model untried.
      const absl::Status on_cpu = ReferenceOutputs(traced_.Whole()).status();
      if (!on_cpu.ok())
        return Skipped(
            {GapCause::kOthersFail, absl::StrCat("it fails on the CPU too: ", on_cpu.message())});
      return {LocateFailure(*error), "it fails"};
    }
    if (raw.gap) return Skipped(*raw.gap);
    if (!raw.outputs)
      return {{{label_, Outcome::kDeclined}},
              "the runtime refuses the delegate: " + LastLines(raw.log, 1)};
    if (!raw.claims_any) return {{{label_, Outcome::kDeclined}}, "nothing is delegated"};
    if (bench_.OutOfTime()) return Skipped(*bench_.checker.clock().Halt());

    const double share = WorstShare(raw);
    if (share > 1)
      return {LocateDeviation(share), "beyond the spread of legal rounding (statistical)"};
    NodeVerdict passed = {{label_, Outcome::kPassed, raw.findings}};
    if (!raw.findings.empty()) passed.evidence = traced_.Whole();
    if (share == 0) return {std::move(passed), "its outputs equal the reference's"};
    return {std::move(passed), "within the spread of legal rounding (statistical)"};
  }

 private:
  WholeVerdict Skipped(const Gap& gap) const {
    return {NotJudged(label_, gap), "not judged, because " + gap.Text()};
  }

  double WorstShare(const RawRun& raw) {
    double worst = 0;
    if (!raw.outputs) return worst;
    for (const auto& [tensor, actual] : *raw.outputs) {
      worst = std::max(worst, spread_.Share(tensor, actual));
    }
    return worst;
  }

  // A node such that the graph fails when it is cut after that node, but not when cut before.
  std::optional<int> Bisect(const std::function<bool(const RawRun&)>& fails) {
    const std::vector<int> nodes = traced_.Prefix(traced_.size() - 1);
    size_t good = 0;
    size_t bad = nodes.size() + 1;  // Both count nodes.
    while (bad - good > 1) {
      if (bench_.OutOfTime()) return std::nullopt;
      const size_t middle = (good + bad) / 2;
      (fails(RunRaw(PrefixCase(nodes[middle - 1]), bench_)) ? bad : good) = middle;
    }
    return bad > nodes.size() ? std::nullopt : std::optional(nodes[bad - 1]);
  }

  Case PrefixCase(int last) const { return traced_.InPlace(traced_.Prefix(last)); }

  NodeVerdict BlameAt(std::optional<int> node, Finding finding, const std::string& context,
                      Case evidence) const {
    if (node) {
      CaseLabel label = traced_.Label(*node);
      label.id = label_.id;
      return Blame(traced_, label, *node, std::move(finding),
                   absl::StrCat(NodesText(traced_, {*node}), ", ", context), std::move(evidence));
    }
    finding.node.reset();
    finding.message = "in the whole model: " + finding.message;
    const Outcome outcome = IsError(finding) ? Outcome::kFailed : Outcome::kPassed;
    return {{label_, outcome, {finding}}, traced_.Whole()};
  }

  NodeVerdict LocateFailure(const Finding& error) {
    const std::optional<int> node = Bisect([&error](const RawRun& raw) {
      const Finding* other = FirstFailure(raw.findings);
      return other != nullptr && other->rule == error.rule;
    });
    return BlameAt(node, error, "with the nodes before it", node ? PrefixCase(*node) : Case());
  }

  NodeVerdict LocateDeviation(double share) {
    const std::optional<int> node =
        Bisect([this](const RawRun& raw) { return WorstShare(raw) > 1; });
    if (node) {
      if (std::optional<NodeVerdict> proven = ProveInWindow(*node)) return *std::move(proven);
      if (std::optional<NodeVerdict> proven = ProveOnExactInputs(*node)) return *std::move(proven);
    }
    Finding finding = {
        Rule::kPartitionWrongValue,
        absl::StrFormat("the model's outputs stray %.3g times as far as the spread of legal "
                        "rounding allows. This verdict is statistical.",
                        share)};
    if (!spread_.IsConclusive(node.value_or(traced_.size() - 1))) {
      finding.severity = Severity::kWarning;
    }
    return BlameAt(node, finding, "where it starts", node ? PrefixCase(*node) : Case());
  }

  // Tries ever longer windows that end at the node.
  std::optional<NodeVerdict> ProveInWindow(int node) {
    std::vector<int> nodes = traced_.Prefix(node);
    const auto cannot_run = [this](int each) { return !traced_.CanRunAlone(each); };
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(), cannot_run), nodes.end());
    for (size_t length = 2; length <= kLongestWindow && length / 2 < nodes.size(); length *= 2) {
      if (bench_.OutOfTime()) break;
      const std::vector<int> window(nodes.end() - static_cast<int>(std::min(length, nodes.size())),
                                    nodes.end());
      Case evidence = traced_.InPlace(window);
      const CaseResult result = bench_.checker.Check(evidence);
      const Finding* error = FirstError(result.findings);
      if (error == nullptr || !IsOf(error->rule, kAboutResults)) continue;
      return BlameAt(node, *error, absl::StrCat("run from node ", window.front(), " on"),
                     std::move(evidence));
    }
    return std::nullopt;
  }

  // Keeps all the earlier nodes but those that feed it, so that its own bound applies.
  std::optional<NodeVerdict> ProveOnExactInputs(int node) {
    const std::vector<Node>& all = traced_.graph().nodes;
    const std::vector<int>& inputs = all[node].inputs;
    const auto feeds = [&](int other) {
      const std::vector<int>& outputs = all[other].outputs;
      return std::find_first_of(outputs.begin(), outputs.end(), inputs.begin(), inputs.end()) !=
             outputs.end();
    };
    if (!traced_.CanRunAlone(node) || bench_.OutOfTime()) return std::nullopt;
    std::vector<int> nodes = traced_.Prefix(node);
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(), feeds), nodes.end());
    Case evidence = traced_.InPlace(nodes);
    const RawRun raw = RunRaw(evidence, bench_);
    if (!raw.outputs || raw.partitions.count(node) == 0) return std::nullopt;
    absl::StatusOr<Score> score = ScoreNode(traced_, node, *raw.outputs, bench_.arithmetic());
    if (!score.ok() || !score->finding || !score->finding->mismatch) return std::nullopt;
    score->finding->rule = Rule::kPartitionWrongValue;
    return BlameAt(node, *score->finding, "only with earlier nodes present", std::move(evidence));
  }

  const TracedGraph& traced_;
  const ModelBench& bench_;
  const CaseLabel label_;
  Spread spread_;
};

}  // namespace

WholeVerdict JudgeWhole(const TracedGraph& traced, const RawRun& raw, uint64_t seed,
                        const ModelBench& bench) {
  return WholeJudge(traced, seed, bench).Judge(raw);
}

}  // namespace delcheck
