#include "harness/model/model_check.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "graphs/composites.h"
#include "harness/judge/case_judge.h"
#include "harness/judge/meanings.h"
#include "harness/model/stages.h"
#include "interpreter_shim/memory/heap.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

using NodeAddress = std::pair<int, int>;  // A subgraph, and a node in it.

// What the delegate claims of the graph as the user wrote it.
struct Claims {
  std::map<int, int> partitions;  // By node.
  std::string log;
  bool unknown = false;     // The delegate did not live to say.
  bool covers_gaps = true;  // It was offered the nodes that we cannot run, too.
};

// Where one node can cost the whole model, so that the others are still checked.
Claims ClaimsOfSingleNodes(const TracedGraph& traced, const ModelBench& bench) {
  Claims claims;
  for (int node = 0; node < traced.size(); ++node) {
    if (traced.gaps().count(node) > 0 || traced.IsKeptOnCpu(node)) continue;
    if (const absl::StatusOr<Case> alone = traced.Alone({node}); alone.ok()) {
      const RawRun raw = Offer(*alone, bench);
      if (raw.partitions.empty() && raw.findings.empty() && !raw.gap) continue;
    }
    claims.partitions[node] = 0;
  }
  return claims;
}

// `whole` lacks the gaps, and says nothing if the delegate died in it.
Claims FindClaims(const TracedGraph& traced, const RawRun& whole, const ModelBench& bench) {
  if (!whole.claims_hold) return {};
  if (whole.partitions.empty() && !bench.falls_back()) return ClaimsOfSingleNodes(traced, bench);
  const bool unknown = whole.partitions.empty() && FirstError(whole.findings) != nullptr;
  if (!unknown && traced.gaps().empty()) return {whole.partitions, whole.observation.log};
  std::vector<int> all(traced.size());
  absl::c_iota(all, 0);
  const RawRun offered = Offer(unknown ? traced.Whole() : traced.InPlace(all), bench);
  if (!offered.partitions.empty()) return {offered.partitions, offered.observation.log};
  const bool declined_all = offered.findings.empty() && !offered.gap;
  return {whole.partitions, whole.observation.log, unknown,
          declined_all && whole.partitions.empty()};
}

Graph WithTracedShapes(Graph graph, const TracedGraph& traced) {
  for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
    if (traced.value(i).type != kTfLiteNoType) graph.tensors[i].shape = traced.value(i).shape;
  }
  return graph;
}

// `nodes`, with a few that feed them and a few that read their results.
std::vector<int> WithNeighbours(const Graph& graph, const std::vector<int>& nodes) {
  constexpr int kMostOnEachSide = 4;
  const std::vector<Node>& all = graph.nodes;
  const auto feeds = [&all](int from, int to) {
    return absl::c_find_first_of(all[from].outputs, all[to].inputs) != all[from].outputs.end();
  };
  std::vector<int> shown;
  int feeders = 0;
  int readers = 0;
  for (int other = 0; other < static_cast<int>(all.size()); ++other) {
    const bool is_feeder = absl::c_any_of(nodes, [&](int node) { return feeds(other, node); });
    const bool is_reader = absl::c_any_of(nodes, [&](int node) { return feeds(node, other); });
    if (absl::c_linear_search(nodes, other) || (is_feeder && ++feeders <= kMostOnEachSide) ||
        (is_reader && ++readers <= kMostOnEachSide)) {
      shown.push_back(other);
    }
  }
  return shown;
}

// What the graphs of one model share.
struct Shared {
  std::set<NodeAddress> faulty;
  std::set<std::string> window_forms;
};

// Takes one graph through the stages.
class GraphChecker {
 public:
  GraphChecker(const Graph& original, TracedGraph& traced, const ModelBench& bench, Shared& shared,
               std::vector<NodeVerdict>& verdicts)
      : drawn_(WithTracedShapes(original, traced)),
        traced_(traced),
        bench_(bench),
        faulty_(shared.faulty),
        window_forms_(shared.window_forms),
        verdicts_(verdicts),
        whole_(RunRaw(traced.Whole(), bench)),
        claims_(FindClaims(traced, whole_, bench)) {}

  bool IsClaimed(int node) const { return claims_.partitions.count(node) > 0; }

  ModelResult Check(const std::optional<Sequence>& steps, const DatasetScan* scan) && {
    const std::map<int, Gap> odd = FollowMeanings();
    std::map<int, NodeVerdict> nodes = JudgeNodes(traced_, Candidates(), bench_);
    const std::map<int, std::string> reasons = JudgeOtherNodes(nodes);
    for (const auto& [node, remark] : odd) {
      std::optional<Gap>& gap = nodes[node].result.gap;
      if (!gap) gap = remark;
    }
    std::map<int, int> passed;
    for (auto& [node, verdict] : nodes) {
      const CaseResult& result = verdict.result;
      NodeResult& row = result_.nodes.emplace_back(NodeResult{node, result.label.op});
      if (claims_.partitions.count(node) > 0) row.partition = claims_.partitions.at(node);
      row.outcome = result.outcome;
      row.reason = reasons.count(node) > 0 ? reasons.at(node) : result.gap.value_or(Gap()).Text();
      row.error_share = verdict.error_share;
      if (row.partition && result.outcome == Outcome::kPassed && result.findings.empty()) {
        passed[node] = *row.partition;
      }
      Keep(std::move(verdict));
    }
    for (NodeVerdict& window : JudgeWindows(traced_, passed, bench_, window_forms_))
      Keep(std::move(window));
    if (!LeaveFaultyNodesOut()) return std::move(result_);
    // Its first run came before the delegate's pace was known.
    if (!result_.whole.empty() || Hung(whole_.observation))
      whole_ = RunRaw(traced_.Whole(), bench_);
    // A sequence names the run that goes wrong, so it comes first.
    if (steps) result_.steps = absl::StrCat(steps->summary, ": ", CheckSequence(*steps));
    if (scan != nullptr) CheckSuspects(*scan);
    CheckWhole();
    return std::move(result_);
  }

 private:
  // Finds the composites whose decomposition contradicts their name. Where the delegate follows the
  // name, so does the reference from here on.
  std::map<int, Gap> FollowMeanings() {
    std::map<int, Gap> odd;
    for (int node = 0; node < traced_.size() && !bench_.OutOfTime(); ++node) {
      const std::optional<Graph> meaning =
          traced_.CanRunAlone(node) ? MeaningOf(drawn_, drawn_.nodes[node]) : std::nullopt;
      absl::StatusOr<Case> alone = meaning ? traced_.Alone({node}) : absl::NotFoundError("");
      if (!alone.ok() || !Contradicts(*alone, *meaning, bench_.arithmetic())) continue;
      odd[node] = OddDecomposition(
          absl::StrCat(NodesText(traced_, {node}), " (", traced_.Label(node).op, ")"));
      if (!IsClaimed(node)) continue;
      const CaseResult as_written =
          JudgeCase(*alone, bench_.checker.Observe(*alone), bench_.checker.acceptance());
      if (as_written.outcome == Outcome::kFailed) traced_.Redecompose(node, *meaning);
    }
    return odd;
  }

  std::string CheckSequence(const Sequence& sequence) {
    WholeVerdict judged = JudgeSequence(traced_, sequence, bench_);
    sequence_failed_ |= judged.verdict.result.outcome == Outcome::kFailed;
    Keep(std::move(judged.verdict));
    return judged.summary;
  }

  // The worst sample has been through all stages. Others may show what that did not.
  void CheckSuspects(const DatasetScan& scan) {
    for (const auto& [node, samples] : scan.suspects) {
      if (faulty_.count({traced_.subgraph(), node}) > 0 || sequence_failed_) continue;
      Sequence named = samples;
      if (node >= 0) absl::StrAppend(&named.kind, "-at-", node);
      CheckSequence(named);
    }
    const CaseLabel label = traced_.Label("dataset");
    if (scan.gap) Keep(NotJudged(label, *scan.gap));
    if (!scan.gap && scan.suspects.empty() && whole_.claims_any) Keep({{label, Outcome::kPassed}});
    if (!scan.gap && !scan.suspects.empty() && faulty_.empty() && !sequence_failed_) {
      Keep(NotJudged(label, {GapCause::kHostFailed,
                             "some samples went wrong or gave no values, and did not again"}));
    }
  }

  std::vector<int> Candidates() const {
    std::vector<int> candidates;
    for (int node = 0; node < traced_.size(); ++node) {
      const bool may_be_claimed =
          claims_.unknown && traced_.CanRunAlone(node) && !traced_.IsUnpacker(node);
      if (claims_.partitions.count(node) > 0 || may_be_claimed) candidates.push_back(node);
    }
    return candidates;
  }

  // Gives each node that has no judgement one, and returns why the declined ones are.
  std::map<int, std::string> JudgeOtherNodes(std::map<int, NodeVerdict>& nodes) {
    std::vector<int> declined;
    std::map<int, std::string> reasons;
    for (int node = 0; node < traced_.size(); ++node) {
      const CaseLabel& label = traced_.Label(node);
      if (!nodes.emplace(node, NodeVerdict{{label, Outcome::kDeclined}}).second) continue;
      if (traced_.gaps().count(node) > 0) {
        // The delegate has no part in a node that it leaves alone.
        const bool is_left = claims_.covers_gaps || drawn_.nodes[node].op == kTfLiteBuiltinCustom;
        const GapCause cause = is_left ? GapCause::kCannotApply : GapCause::kNoReference;
        nodes[node] = NotJudged(label, {cause, traced_.gaps().at(node)});
      } else if (whole_.gap && bench_.falls_back()) {
        nodes[node] = NotJudged(label, *whole_.gap);
      } else if (traced_.IsKeptOnCpu(node)) {
        reasons[node] = "kept on the CPU, as asked";
      } else if (whole_.claims_hold) {
        declined.push_back(node);
      } else {
        reasons[node] = "the runtime refuses the delegate for the whole graph";
      }
    }
    reasons.merge(ExplainDeclined(traced_, declined, claims_.log, bench_));
    return reasons;
  }

  // So that the whole graph shows only what they do not explain. False if it is not to be run.
  bool LeaveFaultyNodesOut() {
    const bool is_all_on_cpu = !whole_.claims_any && whole_.claims_hold && bench_.falls_back();
    if (is_all_on_cpu && whole_.findings.empty()) return false;
    const bool calls_others = absl::c_any_of(drawn_.nodes, RunsSubgraphs);
    for (const auto& [subgraph, node] : faulty_) {
      if (subgraph != traced_.subgraph() && (subgraph == 0 || !calls_others)) continue;
      if (!bench_.falls_back()) {
        result_.whole = "not judged, because no CPU can take the faulty nodes";
        return false;
      }
      traced_.KeepOnCpu(subgraph, node);
      result_.whole = "with the faulty nodes on the CPU, ";
    }
    return true;
  }

  void CheckWhole() {
    if (sequence_failed_) {
      result_.whole += "it fails in a sequence of runs";
      return;
    }
    WholeVerdict judged = JudgeWhole(traced_, whole_, bench_);
    result_.outputs = std::move(judged.outputs);
    result_.whole += judged.summary;
    Keep(std::move(judged.verdict));
  }

  void Keep(NodeVerdict verdict) {
    const CaseResult& result = verdict.result;
    bench_.excuse(verdict.result);
    if (const Finding* failure = FirstFailure(result.findings); failure && failure->node) {
      faulty_.emplace(traced_.subgraph(), *failure->node);
      result_.nodes[*failure->node].outcome = result.outcome;
    }
    if (!result.findings.empty() && result.findings.front().node) {
      const Finding& finding = result.findings.front();
      verdict.sketch =
          Sketch(verdict.window.empty() ? std::vector{*finding.node} : verdict.window, finding);
    }
    verdicts_.push_back(std::move(verdict));
  }

  GraphSketch Sketch(const std::vector<int>& blamed, const Finding& finding) const {
    const std::optional<int> wrong =
        IsOf(finding.rule, kAboutResults) ? finding.tensor : std::nullopt;
    GraphSketch sketch = SketchNodes(drawn_, WithNeighbours(drawn_, blamed), wrong);
    sketch.is_excerpt = true;
    sketch.partitions_unknown = claims_.unknown;
    for (GraphSketch::Node& node : sketch.nodes) {
      node.blamed = absl::c_linear_search(blamed, node.index);
      if (claims_.partitions.count(node.index) > 0)
        node.partition = claims_.partitions.at(node.index);
    }
    return sketch;
  }

  const Graph drawn_;  // As the user wrote it: the traced graph wraps what it keeps on the CPU.
  TracedGraph& traced_;
  const ModelBench& bench_;
  std::set<NodeAddress>& faulty_;
  std::set<std::string>& window_forms_;
  std::vector<NodeVerdict>& verdicts_;
  RawRun whole_;
  const Claims claims_;
  ModelResult result_;
  bool sequence_failed_ = false;
};

class ModelChecker {
 public:
  ModelChecker(const UserModel& model, const ModelBench& bench, ModelCheck& check)
      : model_(model), bench_(bench), check_(check) {}

  absl::Status Check() {
    GraphCall first = model_.entry_points.front();
    std::optional<DatasetScan> scan;
    if (model_.dataset) {
      const absl::StatusOr<TracedGraph> traced = Trace(first);
      DELCHECK_RETURN_IF_ERROR(Refusal(traced.status()));
      DELCHECK_ASSIGN_OR_RETURN(scan, ScanDataset(*traced, *model_.dataset, bench_));
      DELCHECK_ASSIGN_OR_RETURN(first.inputs, model_.dataset->Load(scan->worst));
    }
    DELCHECK_RETURN_IF_ERROR(Refusal(CheckGraph(first, scan ? &*scan : nullptr)));
    if (scan) results_[first.subgraph].dataset = scan->result;
    for (const GraphCall& entry : model_.entry_points) CheckGraph(entry).IgnoreError();
    for (auto& [subgraph, result] : results_) {
      result.file = model_.path;
      result.subgraph = subgraph;
      result.title =
          result.decomposes.empty() ? Title(subgraph) : "the decomposition of " + result.decomposes;
      check_.graphs.push_back(std::move(result));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Refusal(const absl::Status& status) const {
    if (status.ok()) return status;
    return InvalidInput(
        model_.path, ": the reference kernels cannot run it on these inputs: ", status.message());
  }

  absl::StatusOr<TracedGraph> Trace(const GraphCall& call) const {
    std::vector<Supplier> suppliers;
    if (bench_.on_real_runtime) suppliers.push_back({"the real runtime", bench_.on_real_runtime});
    suppliers.push_back({"the delegate's host",
                         [this](const Case& start) { return bench_.checker.Observe(start); }});
    return TracedGraph::Trace(model_.model, model_.name, call, suppliers);
  }

  absl::Status CheckGraph(const GraphCall& call, const DatasetScan* scan = nullptr) {
    const auto [entry, is_new] = results_.try_emplace(call.subgraph);
    if (!is_new) return absl::OkStatus();
    if (bench_.OutOfTime()) {
      Skip(call.subgraph, *bench_.checker.clock().Halt());
      return absl::OkStatus();
    }
    absl::StatusOr<TracedGraph> traced = Trace(call);
    if (!traced.ok()) {
      Skip(call.subgraph, {GapCause::kNoReference, absl::StrCat("the reference kernels fail: ",
                                                                traced.status().message())});
      return traced.status();
    }
    bench_.checker.clock().AllowFor(kWholeRuns * traced->seconds());
    GraphChecker checker(model_.model.graphs[call.subgraph], *traced, bench_, shared_,
                         check_.verdicts);
    // These come first, so that their faulty nodes are known when this graph runs whole.
    for (int node = 0; node < traced->size(); ++node) {
      const bool is_composite = traced->graph().nodes[node].op == kTfLiteBuiltinStablehloComposite;
      if (is_composite && checker.IsClaimed(node)) continue;
      for (const GraphCall& callee : traced->CalleesOf(node)) {
        CheckGraph(callee).IgnoreError();
        if (is_composite)
          results_[callee.subgraph].decomposes =
              absl::StrCat(traced->Label(node).op, ", ", NodesText(*traced, {node}));
      }
    }
    entry->second = std::move(checker).Check(call.steps, scan);
    return absl::OkStatus();
  }

  void Skip(int subgraph, const Gap& gap) {
    ModelResult& result = results_[subgraph];
    for (const Node& node : model_.model.graphs[subgraph].nodes) {
      result.nodes.push_back({static_cast<int>(result.nodes.size()), NodeName(node)});
    }
    result.whole = "not judged, because " + gap.Text();
    const std::string id = absl::StrCat("model/whole/", GraphId(model_.name, subgraph));
    check_.verdicts.push_back(NotJudged({id}, gap));
  }

  std::string Title(int subgraph) const {
    for (const Signature& signature : model_.model.signatures) {
      if (signature.graph == subgraph) return "signature " + signature.key;
    }
    return model_.model.graphs[subgraph].name;
  }

  const UserModel& model_;

  const ModelBench& bench_;
  ModelCheck& check_;
  std::map<int, ModelResult> results_;  // By subgraph.
  Shared shared_;
};

}  // namespace

absl::StatusOr<ModelCheck> CheckModels(const std::vector<UserModel>& models,
                                       const ModelBench& bench) {
  if (!models.empty()) KeepFreedMemory();
  ModelCheck check;
  for (const UserModel& model : models) {
    DELCHECK_RETURN_IF_ERROR(ModelChecker(model, bench, check).Check());
  }
  return check;
}

}  // namespace delcheck
