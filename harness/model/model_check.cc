#include "harness/model/model_check.h"

#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "harness/model/declined_nodes.h"
#include "harness/model/single_nodes.h"
#include "harness/model/whole_graph.h"
#include "harness/model/windows.h"
#include "harness/report/illustrate.h"
#include "interpreter_shim/memory/heap.h"
#include "interpreter_shim/model/invalid_input.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

using NodeAddress = std::pair<int, int>;  // A subgraph, and a node in it.

// What the delegate claims of the graph as the user wrote it.
struct Claims {
  std::map<int, int> partitions;  // By node.
  std::string log;
  bool unknown = false;  // The delegate did not live to say.
};

// `whole` lacks the gaps, and says nothing if the delegate died in it.
Claims FindClaims(const TracedGraph& traced, const Trial& whole, Runner& runner) {
  if (!whole.claims_hold) return {};
  const bool unknown = whole.partitions.empty() && FirstError(whole.findings) != nullptr;
  if (unknown || !traced.gaps().empty()) {
    std::vector<int> all(traced.size());
    std::iota(all.begin(), all.end(), 0);
    const Trial offered = Offer(unknown ? traced.Whole() : traced.InPlace(all), runner);
    if (!offered.partitions.empty()) return {offered.partitions, offered.log};
  }
  return {whole.partitions, whole.log, unknown};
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

// Takes one graph through the stages.
class GraphChecker {
 public:
  GraphChecker(const Graph& original, TracedGraph& traced, Runner& runner,
               std::set<NodeAddress>& faulty, std::vector<Judgement>& judgements)
      : drawn_(WithTracedShapes(original, traced)),
        traced_(traced),
        runner_(runner),
        faulty_(faulty),
        judgements_(judgements),
        whole_(RunTrial(traced.Whole(), runner)),
        claims_(FindClaims(traced, whole_, runner)) {}

  ModelResult Check(uint64_t seed) && {
    std::map<int, Judgement> nodes = JudgeNodes(traced_, Candidates(), runner_);
    const std::map<int, std::string> reasons = JudgeOtherNodes(nodes);
    std::map<int, int> passed;
    for (auto& [node, judgement] : nodes) {
      const CaseResult& result = judgement.result;
      NodeResult& row = result_.nodes.emplace_back(NodeResult{node, result.label.op});
      if (claims_.partitions.count(node) > 0) row.partition = claims_.partitions.at(node);
      row.outcome = result.outcome;
      row.reason = reasons.count(node) > 0 ? reasons.at(node) : result.not_run;
      row.error_share = judgement.error_share;
      if (row.partition && result.outcome == Outcome::kPassed && result.findings.empty()) {
        passed[node] = *row.partition;
      }
      Keep(std::move(judgement));
    }
    for (Judgement& window : JudgeWindows(traced_, passed, runner_)) Keep(std::move(window));
    CheckWhole(seed);
    return std::move(result_);
  }

 private:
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
  std::map<int, std::string> JudgeOtherNodes(std::map<int, Judgement>& nodes) {
    std::vector<int> declined;
    std::map<int, std::string> reasons;
    for (int node = 0; node < traced_.size(); ++node) {
      const CaseLabel& label = traced_.Label(node);
      if (!nodes.emplace(node, Judgement{{label, Outcome::kDeclined}}).second) continue;
      if (traced_.gaps().count(node) > 0) {
        nodes[node] = NotJudged(label, traced_.gaps().at(node));
      } else if (!whole_.not_run.empty()) {
        nodes[node] = NotJudged(label, whole_.not_run);
      } else if (traced_.IsKeptOnCpu(node)) {
        reasons[node] = "kept on the CPU, as asked";
      } else if (whole_.claims_hold) {
        declined.push_back(node);
      } else {
        reasons[node] = "the runtime refuses the delegate for the whole graph";
      }
    }
    reasons.merge(ExplainDeclined(traced_, declined, claims_.log, runner_));
    return reasons;
  }

  // With the faulty nodes on the CPU, so that it finds only what they do not explain.
  void CheckWhole(uint64_t seed) {
    if (!whole_.claims_any && whole_.claims_hold && whole_.findings.empty()) return;
    const bool calls_others = !traced_.Callees().empty();
    for (const auto& [subgraph, node] : faulty_) {
      if (subgraph != traced_.subgraph() && (subgraph == 0 || !calls_others)) continue;
      traced_.KeepOnCpu(subgraph, node);
      result_.whole = "with the faulty nodes on the CPU, ";
    }
    if (!result_.whole.empty()) whole_ = RunTrial(traced_.Whole(), runner_);
    WholeJudgement judged = JudgeWhole(traced_, whole_, seed, runner_);
    result_.whole += judged.summary;
    Keep(std::move(judged.judgement));
  }

  void Keep(Judgement judgement) {
    CaseResult& result = judgement.result;
    if (runner_.options().baseline.Excuses(result)) result.outcome = Outcome::kKnown;
    if (const Finding* failure = FirstFailure(result.findings); failure && failure->node) {
      faulty_.emplace(traced_.subgraph(), *failure->node);
      result_.nodes[*failure->node].outcome = result.outcome;
    }
    if (!result.findings.empty() && result.findings.front().node) {
      const Finding& finding = result.findings.front();
      judgement.sketch =
          Sketch(judgement.window.empty() ? std::vector{*finding.node} : judgement.window, finding);
    }
    judgements_.push_back(std::move(judgement));
  }

  GraphSketch Sketch(const std::vector<int>& blamed, const Finding& finding) const {
    const std::optional<int> wrong = IsAboutResults(finding.rule) ? finding.tensor : std::nullopt;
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
  Runner& runner_;
  std::set<NodeAddress>& faulty_;
  std::vector<Judgement>& judgements_;
  Trial whole_;
  const Claims claims_;
  ModelResult result_;
};

class ModelChecker {
 public:
  ModelChecker(const UserModel& model, uint64_t seed, Runner& runner, ModelCheck& check)
      : model_(model), seed_(seed), runner_(runner), check_(check) {}

  absl::Status Check() {
    for (const GraphCall& entry : model_.entry_points) {
      const absl::Status status = CheckGraph(entry);
      if (status.ok() || &entry != &model_.entry_points.front()) continue;
      return InvalidInput(
          model_.path, ": the reference kernels cannot run it on these inputs: ", status.message());
    }
    for (auto& [subgraph, result] : results_) {
      result.file = model_.path;
      result.subgraph = subgraph;
      result.title = Title(subgraph);
      check_.graphs.push_back(std::move(result));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckGraph(const GraphCall& call) {
    const auto [entry, is_new] = results_.try_emplace(call.subgraph);
    if (!is_new) return absl::OkStatus();
    if (runner_.OutOfTime()) {
      Skip(call.subgraph, runner_.WhyOutOfTime());
      return absl::OkStatus();
    }
    absl::StatusOr<TracedGraph> traced = TracedGraph::Trace(model_.model, model_.name, call);
    if (!traced.ok()) {
      Skip(call.subgraph, absl::StrCat("the reference kernels fail: ", traced.status().message()));
      return traced.status();
    }
    runner_.ExpectCasesOf(traced->seconds());
    // These come first, so that their faulty nodes are known when this graph runs whole.
    for (const GraphCall& callee : traced->Callees()) CheckGraph(callee).IgnoreError();
    const Graph& original = model_.model.graphs[call.subgraph];
    entry->second =
        GraphChecker(original, *traced, runner_, faulty_, check_.judgements).Check(seed_);
    return absl::OkStatus();
  }

  void Skip(int subgraph, const std::string& why) {
    ModelResult& result = results_[subgraph];
    for (const Node& node : model_.model.graphs[subgraph].nodes) {
      result.nodes.push_back({static_cast<int>(result.nodes.size()), NodeName(node)});
    }
    result.whole = "not judged, because " + why;
    const std::string id = absl::StrCat("model/whole/", GraphId(model_.name, subgraph));
    check_.judgements.push_back(NotJudged({id}, why));
  }

  std::string Title(int subgraph) const {
    for (const Signature& signature : model_.model.signatures) {
      if (signature.graph == subgraph) return "signature " + signature.key;
    }
    return model_.model.graphs[subgraph].name;
  }

  const UserModel& model_;
  const uint64_t seed_;
  Runner& runner_;
  ModelCheck& check_;
  std::map<int, ModelResult> results_;  // By subgraph.
  std::set<NodeAddress> faulty_;
};

}  // namespace

absl::StatusOr<ModelCheck> CheckModels(const std::vector<UserModel>& models, uint64_t seed,
                                       Runner& runner) {
  if (!models.empty()) KeepFreedMemory();
  ModelCheck check;
  for (const UserModel& model : models) {
    DELCHECK_RETURN_IF_ERROR(ModelChecker(model, seed, runner, check).Check());
  }
  return check;
}

}  // namespace delcheck
