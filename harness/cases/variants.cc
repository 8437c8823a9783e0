#include "harness/cases/variants.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "harness/cases/reference_outputs.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// The nodes that `reader` needs because they unpack its constants, through any number of steps.
void AddUnpackers(const Graph& graph, const std::map<int, int>& unpacker_of, int reader,
                  std::set<int>& nodes) {
  for (const int input : graph.nodes[reader].inputs) {
    const auto unpacker = unpacker_of.find(input);
    if (unpacker != unpacker_of.end() && nodes.insert(unpacker->second).second) {
      AddUnpackers(graph, unpacker_of, unpacker->second, nodes);
    }
  }
}

// Appends the graphs that it calls to another model.
Node WithOwnCallees(const Model& from, Node node, Model& to) {
  std::vector<int> callees = SubgraphsCalledBy(node);
  for (int& callee : callees) {
    Graph graph = from.graphs[callee];
    for (Node& inner : graph.nodes) inner = WithOwnCallees(from, std::move(inner), to);
    callee = static_cast<int>(to.graphs.size());
    to.graphs.push_back(std::move(graph));
  }
  SetSubgraphsCalledBy(node, callees);
  return node;
}

// Copies nodes of one graph into another, with the tensors that they touch.
class Transplant {
 public:
  Transplant(const Graph& from, const std::vector<Array>& values) : from_(from), values_(values) {}

  // Returns the index that a tensor has in the new graph.
  int Tensor(int index, bool is_read) {
    if (index < 0) return index;
    const auto [entry, is_new] = indices_.emplace(index, static_cast<int>(graph.tensors.size()));
    if (!is_new) return entry->second;
    delcheck::Tensor& tensor = graph.tensors.emplace_back(from_.tensors[index]);
    tensor.shape_signature.clear();
    if (values_[index].type != kTfLiteNoType) tensor.shape = values_[index].shape;
    // A variable starts at zero, unless a node or the application wrote it.
    const bool is_fresh_variable = tensor.is_variable && values_[index].type == kTfLiteNoType;
    if (is_read && !tensor.is_constant() && !is_fresh_variable) {
      graph.inputs.push_back(entry->second);
      inputs.push_back(values_[index]);
    }
    return entry->second;
  }

  void Add(Node node) {
    for (int& tensor : node.inputs) tensor = Tensor(tensor, /*is_read=*/true);
    for (int& tensor : node.outputs) tensor = Tensor(tensor, /*is_read=*/false);
    for (int& tensor : node.intermediates) tensor = Tensor(tensor, /*is_read=*/false);
    graph.nodes.push_back(std::move(node));
  }

  Graph graph{"main"};
  std::vector<Array> inputs;

 private:
  const Graph& from_;
  const std::vector<Array>& values_;
  std::map<int, int> indices_;
};

}  // namespace

absl::StatusOr<Case> PlainVariant(const Case& test_case, int input_set) {
  Case plain{test_case.label, test_case.model, {test_case.input_sets[input_set]}};
  plain.focus = test_case.focus;
  plain.extreme = test_case.extreme;
  if (input_set < static_cast<int>(test_case.recorded_outputs.size())) {
    plain.recorded_outputs = {test_case.recorded_outputs[input_set]};
  }
  plain.steps = PlainSteps(plain.model, plain.input_sets);
  if (plain.steps.front().kind != Step::Kind::kResize) return plain;

  DELCHECK_ASSIGN_OR_RETURN(const std::vector<Array> values,
                            ReferenceTensors(plain.model, plain.input_sets.front()));
  std::vector<Tensor>& tensors = plain.model.graphs.front().tensors;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (values[i].type != kTfLiteNoType) tensors[i].shape = values[i].shape;
  }
  plain.steps = PlainSteps(plain.model, plain.input_sets);
  return plain;
}

Case WithStandIn(Case test_case, const Observation& observation) {
  // The fake has one list for all subgraphs, so it may claim more than was seen, but never less.
  const std::set<int> nodes = ClaimedNodes(observation);
  DelegateSpec& stand_in = test_case.neighbours.emplace_back(DelegateSpec{"fake:simple"});
  if (!nodes.empty()) stand_in.options.emplace_back("nodes", absl::StrJoin(nodes, ","));
  for (Step& step : test_case.steps) {
    if (step.applies_subject()) {
      step.slot = static_cast<int>(test_case.neighbours.size());
    }
  }
  return test_case;
}

Case UpToApplying(Case test_case) {
  std::vector<Step>& steps = test_case.steps;
  const auto apply =
      absl::c_find_if(steps, [](const Step& step) { return step.applies_subject(); });
  if (apply != steps.end()) steps.erase(apply + 1, steps.end());
  test_case.loop_start.reset();
  return test_case;
}

Case WithoutSubject(const Case& test_case) {
  Case variant = test_case;
  variant.loop_start.reset();
  variant.steps.erase(std::remove_if(variant.steps.begin(), variant.steps.end(),
                                     std::mem_fn(&Step::applies_subject)),
                      variant.steps.end());
  return variant;
}

absl::StatusOr<std::vector<Array>> ReferenceTensors(const Model& model,
                                                    const std::vector<Array>& inputs) {
  Case exposed{{}, model, {inputs}};
  Graph& graph = exposed.model.graphs.front();
  std::vector<int> wanted;
  for (const Node& node : graph.nodes) {
    std::copy_if(node.outputs.begin(), node.outputs.end(), std::back_inserter(wanted),
                 [&graph](int tensor) { return HasValues(graph.tensors[tensor].type); });
  }
  graph.outputs = wanted;
  DELCHECK_ASSIGN_OR_RETURN(auto outputs, ReferenceOutputs(exposed));

  std::vector<Array> tensors(graph.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) tensors[graph.inputs[i]] = inputs[i];
  for (size_t i = 0; i < wanted.size(); ++i) tensors[wanted[i]] = std::move(outputs.front()[i]);
  return tensors;
}

Wiring::Wiring(const Graph& graph) : reads(graph.tensors.size()) {
  for (const int output : graph.outputs) ++reads[output];
  for (int i = 0; i < static_cast<int>(graph.nodes.size()); ++i) {
    const Node& node = graph.nodes[i];
    for (const int input : node.inputs) {
      if (input >= 0) ++reads[input];
    }
    if (node.op != kTfLiteBuiltinDequantize && node.op != kTfLiteBuiltinDensify) continue;
    if (node.inputs.size() != 1 || node.outputs.size() != 1 || node.inputs.front() < 0) continue;
    const int packed = node.inputs.front();
    if (graph.tensors[packed].is_constant() || unpacker_of.count(packed) > 0) {
      unpacker_of[node.outputs.front()] = i;
    }
  }
}

std::vector<int> WithUnpackers(const Graph& graph, const Wiring& wiring,
                               const std::vector<int>& nodes) {
  std::set<int> all(nodes.begin(), nodes.end());
  for (const int node : nodes) AddUnpackers(graph, wiring.unpacker_of, node, all);
  return {all.begin(), all.end()};
}

std::vector<int> ResultsOf(const Graph& graph, const Wiring& wiring,
                           const std::vector<int>& nodes) {
  std::map<int, int> reads_inside;
  for (const int node : nodes) {
    for (const int input : graph.nodes[node].inputs) ++reads_inside[input];
  }
  std::vector<int> results;
  for (const int node : nodes) {
    for (const int output : graph.nodes[node].outputs) {
      if (output >= 0 && reads_inside[output] < std::max(wiring.reads[output], 1))
        results.push_back(output);
    }
  }
  return results;
}

bool CanIsolate(const Node& node) {
  return KernelOf(node) != nullptr || node.op == kTfLiteBuiltinStablehloComposite;
}

absl::StatusOr<Case> IsolateNodes(const Model& model, const Wiring& wiring,
                                  const std::vector<int>& nodes,
                                  const std::vector<Array>& tensors) {
  const Graph& graph = model.graphs.front();
  Case isolated;
  isolated.model.graphs.resize(1);
  Transplant transplant(graph, tensors);
  for (const int index : WithUnpackers(graph, wiring, nodes)) {
    const Node& node = graph.nodes[index];
    if (!CanIsolate(node)) {
      return absl::UnimplementedError(NodeName(node) + " cannot be run alone");
    }
    transplant.Add(WithOwnCallees(model, node, isolated.model));
    if (!std::binary_search(nodes.begin(), nodes.end(), index)) continue;
    isolated.focus.push_back(static_cast<int>(transplant.graph.nodes.size()) - 1);
  }
  for (const int result : ResultsOf(graph, wiring, nodes)) {
    transplant.graph.outputs.push_back(transplant.Tensor(result, /*is_read=*/false));
  }
  const Node& last = graph.nodes[nodes.back()];
  isolated.label = {"", NodeName(last), TypeLabel(graph, last)};
  isolated.model.graphs.front() = std::move(transplant.graph);
  isolated.input_sets = {std::move(transplant.inputs)};
  isolated.steps = PlainSteps(isolated.model, isolated.input_sets);
  return isolated;
}

}  // namespace delcheck
