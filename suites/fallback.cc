// Whatever makes the runtime drop the delegate, the graph is as it was, and the CPU gives the right
// result.
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

constexpr int kNeighbour = 1;
const Step kRemove{Step::Kind::kRemoveDelegates};

// How many calls of each kind are failed in turn: about as many as a delegate makes on a graph of
// four nodes and two partitions. A case whose call never comes counts as declined.
constexpr InjectedFailure kLastFailures[] = {
    {HostCall::Kind::kReplaceNodeSubsets, 2},  {HostCall::Kind::kResizeTensor, 3},
    {HostCall::Kind::kPreviewPartitioning, 1}, {HostCall::Kind::kAddTensors, 2},
    {HostCall::Kind::kGetExecutionPlan, 3},    {HostCall::Kind::kGetNodeAndRegistration, 12},
    {HostCall::Kind::kGetModelMetadata, 1},    {HostCall::Kind::kAcquireSubgraphContext, 1},
};

// Two partitions with a node between them.
std::vector<PlannedGraph> CutGraphs(const SuiteBuilder& suite) {
  std::vector<PlannedGraph> graphs;
  for (const PlannedGraph& graph : suite.Graphs("chain")) graphs.push_back(graph.CutAfterNode(0));
  for (const PlannedGraph& graph : suite.Graphs("fp16-weights")) {
    if (graph.type == "float32") graphs.push_back(graph.CutAfterNode(0));
  }
  return graphs;
}

void AddFailedHostCalls(SuiteBuilder& suite, const PlannedGraph& graph) {
  const std::vector<Step> steps = {Step::Apply().MayFail(), Step::Allocate().MayFail(),
                                   Step::Invoke(0).MayFail(), kRemove, Step::Invoke(1)};
  // Each graph is a few dozen cases, so only a type's first is worth it before the deep level.
  const PlannedGraph chosen = graph.level == Level::kQuick ? graph : graph.From(Level::kDeep);
  for (const auto& [call, last] : kLastFailures) {
    for (int nth = 1; nth <= last; ++nth) {
      suite.Add(absl::StrCat("fail-", HostCallName(call), "-", nth),
                chosen.From(nth == 1 ? Level::kQuick : Level::kStandard),
                {steps, {}, InjectedFailure{call, nth}});
    }
  }
}

// Claims the cutting node, and fails with it.
DelegateSpec FailingNeighbour(const char* stage, const char* flags) {
  return {"fake:simple",
          {{"ops", OperatorName(kCutOperator)}, {"fail_on", stage}, {"flags", flags}}};
}

void AddFailingNeighbours(SuiteBuilder& suite, const PlannedGraph& graph) {
  const auto add = [&](const std::string& kind, std::vector<Step> steps, DelegateSpec neighbour) {
    suite.Add(kind, graph, {std::move(steps), {std::move(neighbour)}, {}, /*offers_cuts=*/true});
  };
  const Step fall_back{Step::Kind::kInvokeWithFallback};
  add("earlier-fails-at-invoke",
      {Step::Apply(kNeighbour), Step::Apply(), Step::Allocate(), fall_back, Step::Invoke(1)},
      FailingNeighbour("invoke", "none"));
  // A dynamic neighbour is first prepared once the delegate under test has been applied too.
  add("earlier-fails-at-prepare",
      {Step::Apply(kNeighbour), Step::Apply().MayFail(), Step::Allocate().MayFail(), kRemove,
       Step::Invoke(0)},
      FailingNeighbour("prepare", "dynamic"));

  if (suite.profile().claims_cut_operator) return;  // It leaves a later delegate nothing.
  for (const char* stage : {"init", "prepare"}) {
    add(absl::StrCat("later-fails-at-", stage),
        {Step::Apply(), Step::Allocate(), Step::Invoke(0), Step::Apply(kNeighbour).MayFail(),
         Step::Allocate(), Step::Invoke(1)},
        FailingNeighbour(stage, "none"));
  }
  add("later-fails-at-invoke",
      {Step::Apply(), Step::Apply(kNeighbour), Step::Allocate(), Step::Invoke(0).MayFail(), kRemove,
       Step::Invoke(1)},
      FailingNeighbour("invoke", "none"));
}

void AddRemoval(SuiteBuilder& suite, const PlannedGraph& graph) {
  suite.Add("remove-after-run", graph,
            {{Step::Apply(), Step::Allocate(), Step::Invoke(0), kRemove, Step::Invoke(1)}});
}

}  // namespace

std::vector<PlannedCase> PlanFallback(const SuiteRequest& request, const Profile& profile) {
  SuiteBuilder suite("fallback", request, profile);
  for (const PlannedGraph& graph : CutGraphs(suite)) {
    AddRemoval(suite, graph);
    suite.Add("remove-before-run", graph, {{Step::Apply(), kRemove, Step::Invoke(0)}});
    AddFailingNeighbours(suite, graph);
    AddFailedHostCalls(suite, graph);
  }
  for (const PlannedGraph& claimed_case : suite.ClaimedCases()) AddRemoval(suite, claimed_case);
  return std::move(suite).Take();
}

}  // namespace delcheck
