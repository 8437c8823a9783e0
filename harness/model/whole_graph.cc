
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
  // `sequence` may be null.
  WholeJudge(const TracedGraph& traced, const Case& whole, const Sequence* sequence,
             const ModelBench& bench)
      : traced_(traced), whole_(whole), sequence_(sequence), bench_(bench) {}

  WholeVerdict Judge(const RawRun& raw) {
    if (const Finding* error = FirstFailure(raw.findings)) {
      // The trace ran the graph's nodes, which leaves the rest of the model untried.
      Case repeated = whole_;
      if (sequence_ == nullptr) repeated.input_sets.assign(kWholeRuns, whole_.input_sets.front());
      const absl::Status on_cpu = ReferenceOutputs(repeated).status();
      if (!on_cpu.ok())
        return Skipped(
            {GapCause::kOthersFail, absl::StrCat("it fails on the CPU too: ", on_cpu.message())});
      NodeVerdict verdict = LocateFailure(*error);
      return {std::move(verdict), "it fails" + InRun(", in ")};
    }
    if (raw.gap) return Skipped(*raw.gap);
    if (!raw.outputs)
      return {{{label_, Outcome::kDeclined}},
              "the runtime refuses the delegate: " + LastLines(raw.observation.log, 1)};
    if (!raw.claims_any) return {{{label_, Outcome::kDeclined}}, "nothing is delegated"};
    if (bench_.OutOfTime()) return Skipped(*bench_.checker.clock().Halt());

    DeepVerdict deep =
        JudgeDeeply(whole_, raw.observation, bench_.checker,
                    sequence_ == nullptr ? Scrutiny::kWithLimits : Scrutiny::kEveryNode);
    WholeVerdict whole = {{deep.result}, deep.summary, WorstOfEach(deep.outputs)};
    if (deep.result.outcome == Outcome::kFailed) {
      Finding& finding = deep.result.findings.front();
      if (whole_.extreme) finding.severity = Severity::kWarning;
      run_ = whole_.steps[*finding.step].input_set;
      whole.verdict =
          BlameAt(finding.node, finding, "where it first shows", deep.cut.value_or(whole_));
      whole.summary += InRun(", from ");
    } else if (!raw.findings.empty()) {
      whole.verdict.result.findings = raw.findings;
      whole.verdict.evidence = whole_;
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
    const std::vector<int>& tensors = whole_.model.graphs.front().outputs;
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

  std::string InRun(const char* words) const {
    return sequence_ == nullptr ? "" : words + sequence_->name(run_);
  }

  Case UpToRun(Case part) const {
    if (sequence_ == nullptr) return part;
    return traced_.WithRuns(std::move(part),
                            {sequence_->inputs.begin(), sequence_->inputs.begin() + run_ + 1});
  }

  Case PrefixCase(int last) const { return UpToRun(traced_.InPlace(traced_.Prefix(last))); }

  // A worker that dies does not say how far it came.
  void FindFailingRun(const std::function<bool(const RawRun&)>& fails) {
    int bad = static_cast<int>(sequence_->inputs.size()) - 1;
    for (int good = -1; bad - good > 1 && !bench_.OutOfTime();) {
      run_ = (good + bad + 1) / 2;
      (fails(RunRaw(UpToRun(whole_), bench_)) ? bad : good) = run_;
    }
    run_ = bad;
  }

  NodeVerdict BlameAt(std::optional<int> node, Finding finding, const std::string& context,
                      Case evidence) const {
    if (sequence_ != nullptr) finding.step = run_ + 1;
    if (node) {
      CaseLabel label = traced_.Label(*node);
      label.id = label_.id;
      return Blame(traced_, label, *node, std::move(finding),
                   absl::StrCat(NodesText(traced_, {*node}), InRun(", in "), ", ", context),
                   std::move(evidence));
    }
    finding.node.reset();
    finding.message = absl::StrCat("in the whole model", InRun(", in "), ": ", finding.message);
    const Outcome outcome = IsError(finding) ? Outcome::kFailed : Outcome::kPassed;
    return {{label_, outcome, {finding}}, whole_};
  }

  NodeVerdict LocateFailure(const Finding& error) {
    const auto fails = [&error](const RawRun& raw) {
      const Finding* other = FirstFailure(raw.findings);
      return other != nullptr && other->rule == error.rule;
    };
    if (sequence_ != nullptr) FindFailingRun(fails);
    const std::optional<int> node = Bisect(fails);
    return BlameAt(node, error, "with the nodes before it", node ? PrefixCase(*node) : Case());
  }

  const TracedGraph& traced_;
  const Case& whole_;
  const Sequence* const sequence_;
  const ModelBench& bench_;
  const CaseLabel label_ = whole_.label;
  int run_ = 0;  // Of the sequence: the one that goes wrong.
};

}  // namespace

WholeVerdict JudgeWhole(const TracedGraph& traced, const RawRun& raw, const ModelBench& bench) {
  return WholeJudge(traced, traced.Whole(), nullptr, bench).Judge(raw);
}

WholeVerdict JudgeSequence(const TracedGraph& traced, const Sequence& sequence,
                           const ModelBench& bench) {
  Case whole = traced.WithRuns(traced.Whole(), sequence.inputs);
  whole.label = traced.Label(sequence.kind);
  bench.checker.clock().AllowFor(static_cast<double>(sequence.inputs.size()) * traced.seconds());
  return WholeJudge(traced, whole, &sequence, bench).Judge(RunRaw(whole, bench));
}

}  // namespace delcheck
