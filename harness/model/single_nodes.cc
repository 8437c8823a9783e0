
#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "harness/cases/variants.h"
#include "harness/model/stages.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// A real device takes seconds to compile a model, so many nodes share one. A batch holds a
// placeholder for each other node, so the number of batches is bounded too.
constexpr size_t kNodesPerBatch = 16;
constexpr size_t kMostBatches = 32;

using Batch = std::vector<int>;

// No node of a batch reads the result of another, so each gets exactly the traced inputs.
std::vector<Batch> FormBatches(const Graph& graph, const std::vector<int>& nodes) {
  std::vector<Batch> batches(std::min(1 + nodes.size() / kNodesPerBatch, kMostBatches));
  std::map<int, size_t> writer;  // The batch that writes each tensor.
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = graph.nodes[nodes[i]];
    std::set<size_t> feeding;
    for (const int input : node.inputs) {
      if (const auto found = writer.find(input); found != writer.end())
        feeding.insert(found->second);
    }
    if (feeding.size() == batches.size()) batches.emplace_back();
    size_t chosen = i % batches.size();
    while (feeding.count(chosen) > 0) chosen = (chosen + 1) % batches.size();
    batches[chosen].push_back(nodes[i]);
    for (const int output : node.outputs) writer[output] = chosen;
  }
  return batches;
}

void InParallel(size_t count, int jobs, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  OnThreads(std::min<size_t>(count, jobs), [&](size_t /*job*/) {
    for (size_t i = next++; i < count; i = next++) task(i);
  });
}

const Finding* WrongResult(const CaseResult& result) {
  const Finding* error = FirstError(result.findings);
  return error != nullptr && IsOf(error->rule, kAboutResults) ? error : nullptr;
}

// Most nodes are cleared in their batch. The others are examined one by one, so that none is
// blamed for what another node of its batch did.
class NodeJudge {
 public:
  NodeJudge(const TracedGraph& traced, const std::vector<int>& claimed, const ModelBench& bench)
      : traced_(traced), claimed_(claimed.begin(), claimed.end()), bench_(bench) {}

  std::map<int, NodeVerdict> Judge() && {
    const std::vector<int> nodes = NodesToRun();
    const std::vector<Batch> batches = FormBatches(traced_.graph(), nodes);
    for (size_t i = 0; i < batches.size(); ++i) {
      Screen(batches[i]);
      bench_.progress(i + 1, batches.size(), "batches of nodes");
    }
    Examine(Unjudged(nodes), Setting::kAlone);
    Examine(Unjudged(nodes), Setting::kInPlace);
    for (const Batch& batch : batches) Conclude(batch);
    for (const int node : nodes) JudgeUnpackersOf(node);
    for (auto& [node, verdict] : verdicts_) {
      if (scores_.count(node) > 0) verdict.error_share = scores_[node].error_share;
    }
    for (const int node : claimed_) {
      verdicts_.emplace(node, NotJudged(traced_.Label(node), WhyNotAlone(node)));
    }
    return std::move(verdicts_);
  }

 private:
  enum class Setting { kAlone, kInPlace };

  // A node that unpacks a constant runs with its readers, because delegates fold it into them.
  std::vector<int> NodesToRun() const {
    std::vector<int> runnable;
    std::set<int> read;
    const std::map<int, int>& unpacker_of = traced_.wiring().unpacker_of;
    for (const int node : claimed_) {
      for (const int input : traced_.graph().nodes[node].inputs) {
        if (unpacker_of.count(input) > 0) read.insert(unpacker_of.at(input));
      }
    }
    std::copy_if(claimed_.begin(), claimed_.end(), std::back_inserter(runnable),
                 [&](int node) { return traced_.CanRunAlone(node) && read.count(node) == 0; });
    return runnable;
  }

  Gap WhyNotAlone(int node) const {
    if (traced_.gaps().count(node) > 0) return {GapCause::kNoReference, traced_.gaps().at(node)};
    return {GapCause::kCannotApply, traced_.IsUnpacker(node)
                                        ? "no node that reads its constant passed"
                                        : "it cannot run alone, so only the whole model shows it"};
  }

  std::vector<int> Unjudged(std::vector<int> nodes) const {
    const auto judged = [this](int node) { return verdicts_.count(node) > 0; };
    nodes.erase(std::remove_if(nodes.begin(), nodes.end(), judged), nodes.end());
    return nodes;
  }

  void Screen(const Batch& batch) {
    if (batch.empty() || bench_.OutOfTime()) return;
    const RawRun raw = RunRaw(traced_.InPlace(batch), bench_);
    if (!raw.outputs || FirstError(raw.findings) != nullptr) return;
    std::vector<absl::StatusOr<Score>> scores(batch.size());
    InParallel(batch.size(), bench_.jobs, [&](size_t i) {
      if (raw.partitions.count(batch[i]) == 0 || bench_.OutOfTime()) return;
      scores[i] = ScoreNode(traced_, batch[i], *raw.outputs, bench_.arithmetic());
    });
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!scores[i].ok()) continue;
      const Score& score = scores_[batch[i]] = *std::move(scores[i]);
      // Inside a composite, legal errors add up as in any deep graph, which has limits of its own.
      if (score.finding || (!score.is_tight && RunsSubgraphs(traced_.graph().nodes[batch[i]])))
        continue;
      verdicts_[batch[i]] = score.is_tight ? Passed(batch[i]) : TooLoose(batch[i], score);
    }
  }

  // Runs each node in one setting, and blames those that fail in it.
  void Examine(const std::vector<int>& nodes, Setting setting) {
    std::vector<PlannedCase> plan;
    for (const int node : nodes) {
      CaseLabel label = traced_.Label(node);
      label.origin = Origin::kUsersModel;
      if (setting == Setting::kInPlace) label.id += ",in-place";
      plan.push_back({label, [this, node, setting] { return Build(node, setting); }});
    }
    const std::vector<CaseResult> results = bench_.check_all(plan);
    for (size_t i = 0; i < nodes.size(); ++i) {
      // Any other failure in place may be due to the placeholders. If it is not, it shows in the
      // whole model too.
      const Finding* error =
          setting == Setting::kAlone ? FirstFailure(results[i].findings) : WrongResult(results[i]);
      if (error != nullptr) BlameNode(nodes[i], *error, setting);
      CaseResult& best = best_results_.try_emplace(nodes[i], results[i]).first->second;
      if (results[i].outcome == Outcome::kPassed) best = results[i];
    }
  }

  absl::StatusOr<Case> Build(int node, Setting setting) const {
    return setting == Setting::kAlone ? traced_.Alone({node}) : traced_.InPlace({node});
  }

  void BlameNode(int node, const Finding& error, Setting setting) {
    const std::string context = absl::StrCat(
        NodesText(traced_, {node}),
        setting == Setting::kAlone ? ", run alone" : ", run alone at its place in the model");
    verdicts_[node] = Blame(traced_, traced_.Label(node), node, error, context,
                            Build(node, setting).value_or(Case()));
  }

  // What is left was right by itself, or could not be run so.
  void Conclude(const Batch& batch) {
    const std::vector<int> nodes = Unjudged(batch);
    const bool has_culprit = std::any_of(batch.begin(), batch.end(), [this](int node) {
      return verdicts_.count(node) > 0 && verdicts_[node].result.outcome == Outcome::kFailed;
    });
    for (const int node : nodes) {
      const CaseResult& best = best_results_.at(node);
      const Finding* wrong =
          scores_.count(node) > 0 && scores_[node].finding ? &*scores_[node].finding : nullptr;
      if (best.outcome == Outcome::kPassed) {
        // One finding is enough for a defect that belongs to no single node.
        const bool tell = wrong != nullptr && wrong->mismatch && !has_culprit && !told_of_company_;
        verdicts_[node] = tell ? BlameCompany(node, *wrong, batch) : Passed(node);
        told_of_company_ |= tell;
        if (!tell) scores_.erase(node);
      } else if (wrong != nullptr) {
        verdicts_[node] = Blame(traced_, traced_.Label(node), node, *wrong,
                                NodesText(traced_, {node}), traced_.InPlace(batch));
      } else {
        verdicts_[node] =
            NotJudged(traced_.Label(node),
                      best.gap.value_or(Gap{GapCause::kCannotApply,
                                            "the delegate claims it only within the model"}));
      }
    }
  }

  NodeVerdict BlameCompany(int node, Finding finding, const Batch& batch) const {
    finding.rule = Rule::kPartitionWrongValue;
    return Blame(traced_, traced_.Label(node), node, std::move(finding),
                 NodesText(traced_, {node}) + " is right alone, but not beside unrelated nodes",
                 traced_.InPlace(batch));
  }

  // They pass with their reader. Where one is wrong by itself, it takes the reader's blame.
  void JudgeUnpackersOf(int reader) {
    const CaseResult result = verdicts_.at(reader).result;
    for (const int node : WithUnpackers(traced_.graph(), traced_.wiring(), {reader})) {
      if (node == reader || claimed_.count(node) == 0) continue;
      if (result.outcome == Outcome::kPassed) verdicts_.emplace(node, Passed(node));
      if (WrongResult(result) == nullptr || bench_.OutOfTime()) continue;
      const CaseResult alone = bench_.checker.Check(traced_.InPlace({node}));
      if (WrongResult(alone) == nullptr) continue;
      BlameNode(node, *WrongResult(alone), Setting::kInPlace);
      verdicts_[reader] = NotJudged(
          result.label,
          {GapCause::kCannotApply, absl::StrCat("node ", node, " unpacks its constant wrongly")});
      scores_.erase(reader);
      return;
    }
  }

  NodeVerdict TooLoose(int node, const Score& score) const {
    const auto is_finite = [this](int tensor) {
      return absl::c_any_of(ToNumbers(traced_.value(tensor)),
                            [](double x) { return std::isfinite(x); });
    };
    // As on the suites' extreme data, there is then nothing to judge.
    if (!score.error_share && absl::c_none_of(traced_.graph().nodes[node].outputs, is_finite))
      return NotJudged(traced_.Label(node), {GapCause::kCannotApply, "its result is not finite"});
    return NotJudged(traced_.Label(node), {GapCause::kLooseBounds,
                                           "legal rounding could explain a plainly wrong output"});
  }

  NodeVerdict Passed(int node) const { return {{traced_.Label(node), Outcome::kPassed}}; }

  const TracedGraph& traced_;
  const std::set<int> claimed_;
  const ModelBench& bench_;
  std::map<int, Score> scores_;             // From the batches.
  std::map<int, CaseResult> best_results_;  // Of the examinations.
  std::map<int, NodeVerdict> verdicts_;
  bool told_of_company_ = false;
};

}  // namespace

std::map<int, NodeVerdict> JudgeNodes(const TracedGraph& traced, const std::vector<int>& claimed,
                                      const ModelBench& bench) {
  return NodeJudge(traced, claimed, bench).Judge();
}

}  // namespace delcheck
