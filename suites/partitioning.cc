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
#include "suites/planner.h"

namespace delcheck {
namespace {

Graph& Primary(Drawing& drawing) { return drawing.sample.model.graphs.front(); }

// Once with every tensor apart, and once with the tightest reuse. The second time the graph has
// been allocated before, as when an application adds a delegate late.
Script BothLayouts() {
  return {{Step::Apply(), Step::Allocate(), Step::Invoke(0), Step::Invoke(1),
           Step::Restart(TensorLayout::kTightest), Step::Allocate(), Step::Apply(),
           Step::Allocate(), Step::Invoke(0), Step::Invoke(1)}};
}

void RenumberTensors(Drawing& drawing, Random& random) { Renumber(drawing.sample, random); }

void ExposeAll(Drawing& drawing, Random& /*random*/) {
  for (const int result : drawing.results) Expose(drawing.sample, result);
}

void CutEverywhere(Drawing& drawing, Random& /*random*/) {
  const std::vector<int> inputs = Primary(drawing).inputs;
  for (const std::vector<int>& tensors : {inputs, drawing.results}) {
    for (const int tensor : tensors) {
      if (CanCut(Primary(drawing).tensors[tensor])) CutAfter(drawing.sample, tensor);
    }
  }
}

// A node on the CPU reads each variable after the run has updated it, and each unpacked constant.
void TapStateAndConstants(Drawing& drawing, Random& /*random*/) {
  const Graph graph = Primary(drawing);
  for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
    if (graph.tensors[i].is_variable && CanCut(graph.tensors[i])) TapOnCpu(drawing.sample, i);
  }
  for (const Node& node : graph.nodes) {
    if (node.op == kTfLiteBuiltinDequantize && graph.tensors[node.inputs[0]].is_constant() &&
        CanCut(graph.tensors[node.outputs[0]])) {
      TapOnCpu(drawing.sample, node.outputs[0]);
    }
  }
}

void AddVariations(Planner& planner, const std::string& kind, const PlannedGraph& graph,
                   int nodes) {
  const auto add = [&](const PlannedGraph& variation) {
    planner.Add(kind, variation, BothLayouts());
  };
  add(graph);
  add(graph.Then("all-outputs", ExposeAll).Then("renumbered", RenumberTensors));
  add(graph.Then("renumbered", RenumberTensors).From(Level::kStandard));
  add(graph.Then("cut-everywhere", CutEverywhere));
  for (int node = 0; node + 1 < nodes; ++node) {
    const Level level = node == 0 ? Level::kQuick : Level::kStandard;
    const auto expose = [node](Drawing& drawing, Random&) {
      Expose(drawing.sample, drawing.results[node]);
    };
    const auto tap = [node](Drawing& drawing, Random&) {
      TapOnCpu(drawing.sample, drawing.results[node]);
    };
    add(graph.CutAfterNode(node).From(level));
    add(graph.Then(absl::StrCat("output=", node), expose).From(Level::kStandard));
    add(graph.Then(absl::StrCat("tap=", node), tap).From(Level::kStandard));
  }
}

void AddTopologies(Planner& planner) {
  for (const Topology& topology : AllTopologies()) {
    const std::string name = topology.name;
    if (name == "single" || name == "pair") continue;
    const bool has_fp16 = absl::StartsWith(name, "fp16");
    for (const PlannedGraph& graph : planner.Graphs(name)) {
      if (has_fp16 && graph.type != "float32") continue;
      AddVariations(planner, name, graph, topology.nodes);
      if (has_fp16) planner.Add(name, graph.Then("tapped", TapStateAndConstants), BothLayouts());
    }
  }
}

// The pairs that compilers usually fuse.
bool OftenFused(const Layer& first, const Layer& second) {
  const bool activates = second.op == kTfLiteBuiltinRelu || second.op == kTfLiteBuiltinRelu6;
  return (first.Has(Layer::kFreeScale) && activates) ||
         (first.op == kTfLiteBuiltinPad && second.Has(Layer::kHasWeights));
}

void AddPairs(Planner& planner, const Dialect& dialect) {
  for (const Layer* first : dialect.layers) {
    for (const Layer* second : dialect.layers) {
      const PlannedGraph pair = Planner::Graph("pair", dialect, {first, second});
      const bool fused = OftenFused(*first, *second);
      // A convolution sums the channels, so it shows what the node before left in their padding.
      const bool telling = fused || second->op == kTfLiteBuiltinConv2d;
      const bool is_main_type = &dialect == &planner.profile().dialects.front();
      const Level level = telling && is_main_type ? Level::kQuick : Level::kStandard;
      planner.Add("pair", pair.From(level), BothLayouts());
      planner.Add("pair", pair.Then("all-outputs", ExposeAll).From(fused ? level : Level::kDeep),
                  BothLayouts());
    }
  }
}

// These need no layers, so they serve every operator.
void AddSpecimens(Planner& planner) {
  const auto twin = [](Drawing& drawing, Random& random) {
    AddTwin(drawing.sample);
    Renumber(drawing.sample, random);
  };
  for (const PlannedGraph& specimen : planner.Specimens()) {
    planner.Add("between-cpu-nodes",
                specimen.Then("", TapStateAndConstants).Then("", CutEverywhere), BothLayouts());
    planner.Add("shared-constants", specimen.Then("", twin), BothLayouts());
  }
}

void AddOrderings(Planner& planner) {
  // The two islands would make one partition, but must run before and after the first one's cut.
  const auto order_around_cut = [hidden = planner.profile().claims_cut_operator](Drawing& drawing,
                                                                                 Random&) {
    std::vector<ControlEdges> edges = {{{1, 2}}};
    if (hidden) edges.emplace_back();  // For the subgraph that will hide the cut.
    drawing.sample.model.metadata[kControlEdgesMetadata] = SerializeControlEdges(edges);
  };
  for (const PlannedGraph& graph : planner.Graphs("islands")) {
    planner.Add("control-edges", graph.CutAfterNode(0).Then("", order_around_cut), BothLayouts());
  }
}

void WrapInWhileWithEveryOutput(Sample& sample) {
  WrapInWhile(sample);
  Graph& graph = sample.model.graphs.front();
  graph.outputs = graph.nodes.front().outputs;
}

void AddControlFlow(Planner& planner) {
  const auto add = [&](const char* kind, const PlannedGraph& graph, void (*wrap)(Sample&)) {
    const auto change = [wrap](Drawing& drawing, Random&) { wrap(drawing.sample); };
    planner.Add(kind, graph.Then("", change), BothLayouts());
  };
  for (const PlannedGraph& graph : planner.Graphs("single")) {
    add("if", graph, WrapInIf);
    add("variable", graph, DelayThroughVariable);
  }
  for (const PlannedGraph& graph :
       planner.Graphs("single", Layer::kKeepsShape | Layer::kFreeScale)) {
    add("while", graph, WrapInWhileWithEveryOutput);
    // The runtime then lists -1 among the loop's outputs, which few authors have heard of.
    add("while-unused-outputs", graph.From(Level::kDeep), WrapInWhile);
  }
}

}  // namespace

std::vector<PlannedCase> PlanPartitioning(const SuiteRequest& request, const Profile& profile) {
  Planner planner("partitioning", request, profile);
  planner.AddLayerCases();
  AddTopologies(planner);
  for (const Dialect& dialect : profile.dialects) AddPairs(planner, dialect);
  AddOrderings(planner);
  AddControlFlow(planner);
  AddSpecimens(planner);
  if (profile.dialects.empty() && !profile.specimens.empty()) {
    planner.AddShortfall("topologies", "the delegate claims no operator that graphs are made of");
  }
  return std::move(planner).Take();
}

}  // namespace delcheck
