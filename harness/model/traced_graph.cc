#include "harness/model/traced_graph.h"

#include <deque>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "graphs/control_flow.h"
#include "harness/cases/variants.h"
#include "harness/model/excerpt.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

bool UsesResources(const Node& node) {
  return node.op == kTfLiteBuiltinVarHandle || node.op == kTfLiteBuiltinReadVariable ||
         node.op == kTfLiteBuiltinAssignVariable;
}

// Whether the reference kernel says that it lacks this form of the operator.
bool LacksKernel(const Graph& graph, const Node& node) {
  std::deque<Operand> operands;
  Call call = {node.op, node.options};
  for (const int input : node.inputs) {
    call.inputs.push_back(input < 0 ? nullptr
                                    : &operands.emplace_back(Operand{graph.tensors[input]}));
  }
  for (const int output : node.outputs) {
    if (output >= 0) call.outputs.push_back(graph.tensors[output]);
  }
  return absl::IsUnimplemented(InferShapes(call));
}

// Finds the operators that we have no reference for, through any depth of calls.
class Lacks {
 public:
  explicit Lacks(const Model& model) : model_(model) {}

  std::optional<std::string> Of(const Graph& graph, const Node& node) {
    const std::vector<int> callees = SubgraphsCalledBy(node);
    for (const int callee : callees) {
      if (std::optional<std::string> lack = In(callee)) return lack;
    }
    if (!callees.empty() || UsesResources(node) || !LacksKernel(graph, node)) return std::nullopt;
    if (FindKernel(node.op) == nullptr) return NodeName(node);
    return absl::StrCat("this form of ", NodeName(node));
  }

  std::optional<std::string> In(int subgraph) {
    const auto [entry, is_new] = by_subgraph_.try_emplace(subgraph);
    const Graph& graph = model_.graphs[subgraph];
    for (size_t i = 0; is_new && !entry->second && i < graph.nodes.size(); ++i) {
      entry->second = Of(graph, graph.nodes[i]);
    }
    return entry->second;
  }

  bool Anywhere() {
    for (int subgraph = 0; subgraph < model_.graphs.size(); ++subgraph) {
      if (In(subgraph)) return true;
    }
    return false;
  }

 private:
  const Model& model_;
  std::map<int, std::optional<std::string>> by_subgraph_;
};

std::map<int, std::string> FindGaps(const Graph& graph, Lacks& lacks) {
  std::map<int, std::string> gaps;
  std::map<int, std::string> unknown;  // By tensor, with why its readers are gaps.
  for (int i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const auto input =
        absl::c_find_if(node.inputs, [&unknown](int tensor) { return unknown.count(tensor) > 0; });
    std::string cause;
    if (const std::optional<std::string> lack = lacks.Of(graph, node)) {
      gaps[i] = absl::StrCat("there is no reference for ", *lack);
      cause = absl::StrCat("it depends on ", *lack, ", for which there is no reference");
    } else if (input != node.inputs.end()) {
      gaps[i] = cause = unknown[*input];
    } else {
      continue;
    }
    for (const int output : node.outputs) {
      if (output >= 0) unknown[output] = cause;
    }
  }
  return gaps;
}

void KeepOnCpuIn(Model& model, int subgraph, int node) {
  if (subgraph >= model.graphs.size() || node >= model.graphs[subgraph].nodes.size()) return;
  std::swap(model.graphs.front(), model.graphs[subgraph]);
  KeepOnCpu(model, node);
  std::swap(model.graphs.front(), model.graphs[subgraph]);
}

}  // namespace

std::string GraphId(const std::string& model_name, int subgraph) {
  return subgraph == 0 ? model_name : absl::StrCat(model_name, ",subgraph=", subgraph);
}

absl::StatusOr<TracedGraph> TracedGraph::Trace(const Model& model, const std::string& name,
                                               const GraphCall& call) {
  TracedGraph traced;
  traced.name_ = GraphId(name, call.subgraph);
  traced.subgraph_ = call.subgraph;
  const Graph& graph = model.graphs[call.subgraph];
  traced.model_ = model;
  traced.model_.graphs.front() = graph;  // Nothing calls the primary graph, so it can go.
  for (const Node& node : graph.nodes) {
    const std::string type = TypeLabel(graph, node);
    traced.labels_.push_back({absl::StrCat("model/", NodeName(node), "/", type, "/", traced.name_,
                                           ",node=", traced.labels_.size()),
                              NodeName(node), type});
  }
  Lacks lacks(model);
  traced.gaps_ = FindGaps(graph, lacks);
  for (const int node : call.kept_on_cpu) traced.KeepOnCpu(call.subgraph, node);
  traced.wiring_ = Wiring(traced.graph());
  for (const auto& [tensor, node] : traced.wiring_.unpacker_of) traced.unpackers_.insert(node);

  traced.values_.resize(traced.graph().tensors.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) traced.values_[graph.inputs[i]] = call.inputs[i];
  const std::vector<int> nodes = traced.Prefix(traced.size() - 1);
  const Case runnable = traced.InPlace(nodes);
  const Stopwatch stopwatch;
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Array> values,
                            ReferenceTensors(runnable.model, runnable.input_sets.front()));
  traced.seconds_ = stopwatch.Seconds();
  std::move(values.begin(), values.end(), traced.values_.begin());

  if (call.subgraph == 0 && !lacks.Anywhere()) {
    traced.whole_ = {{}, traced.model_, {call.inputs}};
    traced.whole_.steps = PlainSteps(traced.model_, traced.whole_.input_sets);
  } else {
    traced.whole_ = traced.InPlace(nodes);
    traced.whole_.focus.clear();
  }
  traced.whole_.steps.insert(traced.whole_.steps.end(), kWholeRuns - 1, Step::Invoke(0));
  traced.whole_.extreme = traced.TouchesEmptyTensor(nodes);
  traced.whole_.label = traced.Label("whole");
  return traced;
}

bool TracedGraph::CanRunAlone(int node) const {
  return gaps_.count(node) == 0 && FindKernel(graph().nodes[node].op) != nullptr;
}

CaseLabel TracedGraph::Label(const std::string& kind, const std::vector<int>& nodes) const {
  return {absl::StrCat("model/", kind, "/", name_,
                       nodes.empty() ? "" : ",nodes=", absl::StrJoin(nodes, "_"))};
}

absl::StatusOr<Case> TracedGraph::Alone(const std::vector<int>& nodes) const {
  DELCHECK_ASSIGN_OR_RETURN(Case alone, IsolateNodes(graph(), wiring_, nodes, values_));
  alone.label.id = Label("alone", nodes).id;
  alone.extreme = TouchesEmptyTensor(nodes);
  return alone;
}

Case TracedGraph::InPlace(const std::vector<int>& nodes) const {
  Case excerpt = ExcerptInPlace(model_, nodes, values_);
  excerpt.label =
      Label("excerpt", nodes.size() <= 2 ? nodes : std::vector{nodes.front(), nodes.back()});
  excerpt.extreme = TouchesEmptyTensor(nodes);
  return excerpt;
}

bool TracedGraph::TouchesEmptyTensor(const std::vector<int>& nodes) const {
  const auto is_empty = [this](int tensor) {
    return tensor >= 0 && tensor < values_.size() && values_[tensor].type != kTfLiteNoType &&
           values_[tensor].bytes.empty();
  };
  return absl::c_any_of(nodes, [&](int index) {
    const Node& node = graph().nodes[index];
    return absl::c_any_of(node.inputs, is_empty) || absl::c_any_of(node.outputs, is_empty);
  });
}

std::vector<int> TracedGraph::Prefix(int last) const {
  const std::vector<int>& outputs = graph().outputs;
  std::vector<int> nodes;
  for (int node = 0; node <= last; ++node) {
    const bool only_unpacks =
        IsUnpacker(node) && absl::c_count(outputs, graph().nodes[node].outputs.front()) == 0;
    if (gaps_.count(node) == 0 && !only_unpacks) nodes.push_back(node);
  }
  return nodes;
}

std::vector<GraphCall> TracedGraph::Callees() const {
  std::vector<GraphCall> calls;
  for (int i = 0; i < size(); ++i) {
    const Node& node = graph().nodes[i];
    const bool is_if = node.op == kTfLiteBuiltinIf;
    if (gaps_.count(i) > 0 || !(is_if || node.op == kTfLiteBuiltinWhile)) continue;
    std::vector<Array> arguments;
    for (size_t input = is_if ? 1 : 0; input < node.inputs.size(); ++input) {
      if (node.inputs[input] < 0) break;
      const Tensor& tensor = graph().tensors[node.inputs[input]];
      arguments.push_back(tensor.is_constant() ? Array{tensor.type, tensor.shape, *tensor.data}
                                               : values_[node.inputs[input]]);
    }
    for (const int callee : SubgraphsCalledBy(node)) {
      const Graph& called = model_.graphs[callee];
      if (absl::StartsWith(called.name, kValidationPrefix)) continue;
      if (called.inputs.size() == arguments.size()) calls.push_back({callee, arguments});
    }
  }
  return calls;
}

void TracedGraph::KeepOnCpu(int subgraph, int node) {
  const bool is_here = subgraph == subgraph_;
  if (is_here && (gaps_.count(node) > 0 || !kept_on_cpu_.insert(node).second)) return;
  if (is_here) unpackers_.erase(node);
  KeepOnCpuIn(model_, is_here ? 0 : subgraph, node);
  KeepOnCpuIn(whole_.model, is_here ? 0 : subgraph, node);
  wiring_ = Wiring(graph());
}

}  // namespace delcheck
