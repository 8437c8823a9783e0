
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

#include "base/text.h"
#include "harness/cases/reference_outputs.h"
#include "harness/judge/deep_judge.h"
#include "harness/model/stages.h"

namespace delcheck {
namespace {

class WholeJudge {
 public:
  WholeJudge(const TracedGraph& traced, const ModelBench& bench)
      : traced_(traced), bench_(bench), label_(traced.Whole().label) {}

  WholeVerdict Judge(const RawRun& raw) {
    if (const Finding* error = FirstFailure(raw.findings)) {
      // The trace ran the graph's nodes, which leaves the rest of the model untried.
      Case repeated = traced_.Whole();
      repeated.input_sets.assign(kWholeRuns, traced_.Whole().input_sets.front());
      const absl::Status on_cpu = ReferenceOutputs(repeated).status();
      if (!on_cpu.ok())
        return Skipped(
            {GapCause::kOthersFail, absl::StrCat("it fails on the CPU too: ", on_cpu.message())});
      return {LocateFailure(*error), "it fails"};
    }
    if (raw.gap) return Skipped(*raw.gap);
    if (!raw.outputs)
      return {{{label_, Outcome::kDeclined}},
              "the runtime refuses the delegate: " + LastLines(raw.observation.log, 1)};
    if (!raw.claims_any) return {{{label_, Outcome::kDeclined}}, "nothing is delegated"};
    if (bench_.OutOfTime()) return Skipped(*bench_.checker.clock().Halt());

    DeepVerdict deep =
        JudgeDeeply(traced_.Whole(), raw.observation, bench_.checker, /*wants_limits=*/true);
    WholeVerdict whole = {{deep.result}, deep.summary, WorstOfEach(deep.outputs)};
    if (deep.result.outcome == Outcome::kFailed) {
      Finding& finding = deep.result.findings.front();
      if (traced_.Whole().extreme) finding.severity = Severity::kWarning;
      whole.verdict = BlameAt(finding.node, finding, "where it first shows",
                              deep.cut.value_or(traced_.Whole()));
    } else if (!raw.findings.empty()) {
      whole.verdict.result.findings = raw.findings;
      whole.verdict.evidence = traced_.Whole();
    }
    return whole;
  }

 private:
  // The run in which each output came nearest to its limit.
  std::vector<OutputResult> WorstOfEach(const std::vector<Deviation>& deviations) const {
    std::map<int, const Deviation*> worst;
    for (const Deviation& each : deviations) {
      const Deviation*& kept = worst.emplace(each.tensor, &each).first->second;
      if (each.error * kept->limit > kept->error * each.limit) kept = &each;
    }
    std::vector<OutputResult> outputs;
    const std::vector<int>& tensors = traced_.Whole().model.graphs.front().outputs;
    for (int i = 0; i < tensors.size(); ++i) {
      if (worst.count(tensors[i]) == 0) continue;
      const Deviation& each = *worst[tensors[i]];
      outputs.push_back({i, each.tensor, each.error, each.limit, each.cosine, each.same_top});
    }
    return outputs;
  }

  WholeVerdict Skipped(const Gap& gap) const {
    return {NotJudged(label_, gap), "not judged, because " + gap.Text()};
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

  const TracedGraph& traced_;
  const ModelBench& bench_;
  const CaseLabel label_;
};

}  // namespace

WholeVerdict JudgeWhole(const TracedGraph& traced, const RawRun& raw, const ModelBench& bench) {
  return WholeJudge(traced, bench).Judge(raw);
}

}  // namespace delcheck
