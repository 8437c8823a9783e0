// Graphs of several nodes, whole and cut, which the delegate must get right wherever its
// partitions' boundaries fall.
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "graphs/control_flow.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/control_edges.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

Graph& Primary(BuiltGraph& built) { return built.sample.model.graphs.front(); }

// Once with every tensor apart, and once with the tightest reuse. The second time the graph has
// been allocated before, as when an application adds a delegate late.
Script BothLayouts() {
  return {{Step::Apply(), Step::Allocate(), Step::Invoke(0), Step::Invoke(1),
           Step::Restart(TensorLayout::kTightest), Step::Allocate(), Step::Apply(),
           Step::Allocate(), Step::Invoke(0), Step::Invoke(1)}};
}

void RenumberTensors(BuiltGraph& built, Random& random) { Renumber(built.sample, random); }

void ExposeAll(BuiltGraph& built, Random& /*random*/) {
  for (const int result : built.results) Expose(built.sample, result);
}

void CutEverywhere(BuiltGraph& built, Random& /*random*/) {
  const std::vector<int> inputs = Primary(built).inputs;
  for (const std::vector<int>& tensors : {inputs, built.results}) {
    for (const int tensor : tensors) {
      if (CanCut(Primary(built).tensors[tensor])) CutAfter(built.sample, tensor);
    }
  }
}

// A node on the CPU reads each variable after the run has updated it, and each unpacked constant.
void TapStateAndConstants(BuiltGraph& built, Random& /*random*/) {
  const Graph graph = Primary(built);
  for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
    if (graph.tensors[i].is_variable && CanCut(graph.tensors[i])) TapOnCpu(built.sample, i);
  }
  for (const Node& node : graph.nodes) {
    if (node.op == kTfLiteBuiltinDequantize && graph.tensors[node.inputs[0]].is_constant() &&
        CanCut(graph.tensors[node.outputs[0]])) {
      TapOnCpu(built.sample, node.outputs[0]);
    }
  }
}

void AddVariations(SuiteBuilder& suite, const std::string& kind, const PlannedGraph& graph,
                   int nodes) {
  const auto add = [&](const PlannedGraph& variation) {
    suite.Add(kind, variation, BothLayouts());
  };
  add(graph);
  add(graph.Then("all-outputs", ExposeAll).Then("renumbered", RenumberTensors));
  add(graph.Then("renumbered", RenumberTensors).From(Level::kStandard));
  add(graph.Then("cut-everywhere", CutEverywhere));
  for (int node = 0; node + 1 < nodes; ++node) {
    const Level level = node == 0 ? Level::kQuick : Level::kStandard;
    const auto expose = [node](BuiltGraph& built, Random&) {
      Expose(built.sample, built.results[node]);
    };
    const auto tap = [node](BuiltGraph& built, Random&) {
      TapOnCpu(built.sample, built.results[node]);
    };
    add(graph.CutAfterNode(node).From(level));
    add(graph.Then(absl::StrCat("output=", node), expose).From(Level::kStandard));
    add(graph.Then(absl::StrCat("tap=", node), tap).From(Level::kStandard));
  }
}

void AddTopologies(SuiteBuilder& suite) {
  for (const Topology& topology : AllTopologies()) {
    const std::string name = topology.name;
    if (name == "single" || name == "pair") continue;
    const bool has_fp16 = absl::StartsWith(name, "fp16");
    for (const PlannedGraph& graph : suite.Graphs(name)) {
      if (has_fp16 && graph.type != "float32") continue;
      AddVariations(suite, name, graph, topology.nodes);
      if (has_fp16) suite.Add(name, graph.Then("tapped", TapStateAndConstants), BothLayouts());
    }
  }
}

// The pairs that compilers usually fuse.
bool OftenFused(const Layer& first, const Layer& second) {
  const bool activates = second.op == kTfLiteBuiltinRelu || second.op == kTfLiteBuiltinRelu6;
  return (first.Has(Layer::kFreeScale) && activates) ||
         (first.op == kTfLiteBuiltinPad && second.Has(Layer::kHasWeights));
}

void AddPairs(SuiteBuilder& suite, const ClaimedLayers& layer_set) {
  for (const Layer* first : layer_set.layers) {
    for (const Layer* second : layer_set.layers) {
      const PlannedGraph pair = SuiteBuilder::Graph("pair", layer_set, {first, second});
      const bool fused = OftenFused(*first, *second);
      // A convolution sums the channels, so it shows what the node before left in their padding.
      const bool telling = fused || second->op == kTfLiteBuiltinConv2d;
      const bool is_main_type = &layer_set == &suite.profile().layer_sets.front();
      const Level level = telling && is_main_type ? Level::kQuick : Level::kStandard;
      suite.Add("pair", pair.From(level), BothLayouts());
      suite.Add("pair", pair.Then("all-outputs", ExposeAll).From(fused ? level : Level::kDeep),
                BothLayouts());
    }
  }
}

// These need no layers, so they serve every operator.
void AddClaimedCases(SuiteBuilder& suite) {
  const auto twin = [](BuiltGraph& built, Random& random) {
    AddTwin(built.sample);
    Renumber(built.sample, random);
  };
  for (const PlannedGraph& claimed_case : suite.ClaimedCases()) {
    suite.Add("between-cpu-nodes",
              claimed_case.Then("", TapStateAndConstants).Then("", CutEverywhere), BothLayouts());
    suite.Add("shared-constants", claimed_case.Then("", twin), BothLayouts());
  }
}

void AddOrderings(SuiteBuilder& suite) {
  // The two islands would make one partition, but must run before and after the first one's cut.
  const auto order_around_cut = [hidden = suite.profile().claims_cut_operator](BuiltGraph& built,
                                                                               Random&) {
    std::vector<ControlEdges> edges = {{{1, 2}}};
    if (hidden) edges.emplace_back();  // For the subgraph that will hide the cut.
    built.sample.model.metadata[kControlEdgesMetadata] = SerializeControlEdges(edges);
  };
  for (const PlannedGraph& graph : suite.Graphs("islands")) {
    suite.Add("control-edges", graph.CutAfterNode(0).Then("", order_around_cut), BothLayouts());
  }
}

void WrapInWhileWithEveryOutput(Sample& sample) {
  WrapInWhile(sample);
  Graph& graph = sample.model.graphs.front();
  graph.outputs = graph.nodes.front().outputs;
}

void AddControlFlow(SuiteBuilder& suite) {
  const auto add = [&](const char* kind, const PlannedGraph& graph, void (*wrap)(Sample&)) {
    const auto change = [wrap](BuiltGraph& built, Random&) { wrap(built.sample); };
    suite.Add(kind, graph.Then("", change), BothLayouts());
  };
  for (const PlannedGraph& graph : suite.Graphs("single")) {
    add("if", graph, WrapInIf);
    add("variable", graph, DelayThroughVariable);
  }
  for (const PlannedGraph& graph : suite.Graphs("single", Layer::kKeepsShape | Layer::kFreeScale)) {
    add("while", graph, WrapInWhileWithEveryOutput);
    // The runtime then lists -1 among the loop's outputs, which few authors have heard of.
    add("while-unused-outputs", graph.From(Level::kDeep), WrapInWhile);
  }
}

}  // namespace

std::vector<PlannedCase> PlanPartitioning(const SuiteRequest& request, const Profile& profile) {
  SuiteBuilder suite("partitioning", request, profile);
  suite.AddLayerCases();
  AddTopologies(suite);
  for (const ClaimedLayers& layer_set : profile.layer_sets) AddPairs(suite, layer_set);
  AddOrderings(suite);
  AddControlFlow(suite);
  AddClaimedCases(suite);
  if (profile.layer_sets.empty() && !profile.claimed_cases.empty()) {
    suite.AddShortfall("topologies", "the delegate claims no operator that graphs are made of");
  }
  return std::move(suite).Take();
}

}  // namespace delcheck
