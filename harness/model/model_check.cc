#include "harness/model/model_check.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/findings/text.h"
#include "harness/model/declined_nodes.h"
#include "harness/model/single_nodes.h"
#include "harness/model/whole_graph.h"
#include "harness/model/windows.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

using NodeAddress = std::pair<int, int>;  // A subgraph, and a node in it.

std::string GraphTitle(const Model& model, int subgraph) {
  for (const Signature& signature : model.signatures) {
    if (signature.graph == subgraph) return "signature " + signature.key;
  }
  return model.graphs[subgraph].name;
}

// What the delegate claims of the graph as the user wrote it. `whole` lacks the gaps, and says
// nothing if the delegate died.
Trial FindClaims(const TracedGraph& traced, const Trial& whole, Runner& runner) {
  Trial claims = {whole.partitions, whole.claims_hold};
  claims.log = whole.log;
  const bool unknown = whole.partitions.empty() && FirstError(whole.findings) != nullptr;
  if ((traced.gaps().empty() && !unknown) || runner.OutOfTime()) return claims;

  Case original = traced.Whole();
  if (!unknown) {
    std::vector<int> all(traced.size());
    std::iota(all.begin(), all.end(), 0);
    original = traced.InPlace(all);
    original.focus.clear();
  }
  const Trial offered = Offer(std::move(original), runner);
  if (!offered.partitions.empty()) {
    claims.partitions = offered.partitions;
    claims.log = offered.log;
  } else if (unknown) {
    claims.findings = whole.findings;
  }
  return claims;
}

class Checker {
 public:
  Checker(const UserModel& model, uint64_t seed, Runner& runner, ModelCheck& check)
      : model_(model), seed_(seed), runner_(runner), check_(check) {}

  absl::Status Check() {
    const auto first = static_cast<int>(check_.graphs.size());
    for (const GraphCall& entry : model_.entry_points) {
      const absl::Status status = CheckGraph(entry);
      if (status.ok() || &entry != &model_.entry_points.front()) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          model_.path,
          ": the reference kernels cannot run it on these inputs: ", status.message()));
    }
    std::stable_sort(check_.graphs.begin() + first, check_.graphs.end(),
                     [](const auto& a, const auto& b) { return a.subgraph < b.subgraph; });
    return absl::OkStatus();
  }

 private:
  // The graphs that it calls come first, so that their faulty nodes are known when it runs whole.
  absl::Status CheckGraph(const GraphCall& call) {
    if (!visited_.insert(call.subgraph).second) return absl::OkStatus();
    ModelResult result = {model_.path};
    result.subgraph = call.subgraph;
    result.title = GraphTitle(model_.model, call.subgraph);
    absl::StatusOr<TracedGraph> traced = TracedGraph::Trace(model_.model, model_.name, call);
    if (traced.ok()) {
      runner_.ExpectCasesOf(traced->seconds());
      for (const GraphCall& callee : traced->Callees()) CheckGraph(callee).IgnoreError();
      CheckTraced(*traced, result);
    } else {
      const std::string why = absl::StrCat("the reference kernels cannot run subgraph ",
                                           call.subgraph, ": ", traced.status().message());
      result.whole = "not judged, because " + why;
      const CaseLabel label = {
          absl::StrCat("model/whole/", model_.name, ",subgraph=", call.subgraph)};
      check_.judgements.push_back(NotJudged(label, why));
    }
    check_.graphs.push_back(std::move(result));
    return traced.status();
  }

  void CheckTraced(TracedGraph& traced, ModelResult& result) {
    Trial whole;
    if (runner_.OutOfTime()) {
      whole.not_run = runner_.WhyOutOfTime();
    } else {
      whole = RunTrial(traced.Whole(), runner_);
    }
    const Trial claims = FindClaims(traced, whole, runner_);
    const std::map<int, int> partitions =
        claims.claims_hold ? claims.partitions : std::map<int, int>();

    // Where the delegate does not live to say what it claims, every node is tried.
    std::vector<int> candidates;
    for (int node = 0; node < traced.size(); ++node) {
      const bool tried =
          !claims.findings.empty() && traced.CanRunAlone(node) && !traced.IsUnpacker(node);
      if (partitions.count(node) > 0 || tried) candidates.push_back(node);
    }
    std::map<int, Judgement> nodes = JudgeNodes(traced, candidates, runner_);
    std::map<int, int> passed;
    for (const auto& [node, partition] : partitions) {
      if (nodes.count(node) > 0 && nodes[node].result.outcome == Outcome::kPassed)
        passed[node] = partition;
    }
    std::vector<Judgement> windows = JudgeWindows(traced, passed, runner_);

    const std::map<int, std::string> reasons =
        ExplainUnclaimed(traced, claims, whole.not_run, nodes);
    for (auto& [node, judgement] : nodes) {
      const CaseResult& outcome = judgement.result;
      NodeResult& row = result.nodes.emplace_back(NodeResult{node, outcome.label.op});
      if (partitions.count(node) > 0) row.partition = partitions.at(node);
      row.outcome = outcome.outcome;
      row.reason = reasons.count(node) > 0 ? reasons.at(node) : outcome.not_run;
      row.error_share = judgement.error_share;
      Keep(traced, std::move(judgement), result);
    }
    for (Judgement& window : windows) Keep(traced, std::move(window), result);
    if (!partitions.empty() || !whole.findings.empty())
      CheckWhole(traced, std::move(whole), result);
  }

  // Gives each other node a judgement, and returns why the declined ones are.
  std::map<int, std::string> ExplainUnclaimed(const TracedGraph& traced, const Trial& claims,
                                              const std::string& not_run,
                                              std::map<int, Judgement>& nodes) {
    std::vector<int> declined;
    std::map<int, std::string> reasons;
    for (int node = 0; node < traced.size(); ++node) {
      if (nodes.count(node) > 0) continue;
      nodes[node] = {{traced.Label(node), Outcome::kDeclined}};
      if (traced.gaps().count(node) > 0) {
        nodes[node] = NotJudged(traced.Label(node), traced.gaps().at(node));
      } else if (!not_run.empty()) {
        nodes[node] = NotJudged(traced.Label(node), not_run);
      } else if (traced.IsKeptOnCpu(node)) {
        reasons[node] = "kept on the CPU, as asked";
      } else if (!claims.claims_hold) {
        reasons[node] = "the runtime refuses the delegate: " + LastLines(claims.log, 1);
      } else {
        declined.push_back(node);
      }
    }
    reasons.merge(ExplainDeclined(traced, declined, claims.log, runner_));
    return reasons;
  }

  // With the faulty nodes on the CPU, so that it finds only what they do not explain.
  void CheckWhole(TracedGraph& traced, Trial whole, ModelResult& result) {
    const auto is_relevant = [&](const NodeAddress& address) {
      return address.first == traced.subgraph() ||
             (address.first != 0 && !traced.Callees().empty());
    };
    const bool explained = std::any_of(faulty_.begin(), faulty_.end(), is_relevant);
    if (explained) {
      for (const NodeAddress& address : faulty_) {
        if (is_relevant(address)) traced.KeepOnCpu(address.first, address.second);
      }
      whole = runner_.OutOfTime() ? Trial{{}, true, {}, {}, runner_.WhyOutOfTime()}
                                  : RunTrial(traced.Whole(), runner_);
    }
    WholeJudgement judged = JudgeWhole(traced, whole, seed_, runner_);
    result.whole =
        absl::StrCat(explained ? "with the faulty nodes on the CPU, " : "", judged.summary);
    Keep(traced, std::move(judged.judgement), result);
  }

  void Keep(const TracedGraph& traced, Judgement judgement, ModelResult& result) {
    const Finding* error = FirstError(judgement.result.findings);
    if (runner_.options().baseline.Excuses(judgement.result)) {
      judgement.result.outcome = Outcome::kKnown;
    }
    if (error != nullptr && error->node) {
      faulty_.emplace(traced.subgraph(), *error->node);
      result.nodes[*error->node].outcome = judgement.result.outcome;
    }
    check_.judgements.push_back(std::move(judgement));
  }

  const UserModel& model_;
  const uint64_t seed_;
  Runner& runner_;
  ModelCheck& check_;
  std::set<int> visited_;
  std::set<NodeAddress> faulty_;
};

}  // namespace

absl::StatusOr<ModelCheck> CheckModels(const std::vector<UserModel>& models, uint64_t seed,
                                       Runner& runner) {
  ModelCheck check;
  for (const UserModel& model : models) {
    DELCHECK_RETURN_IF_ERROR(Checker(model, seed, runner, check).Check());
  }
  return check;
}

}  // namespace delcheck
