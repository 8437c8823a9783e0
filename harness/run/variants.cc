#include "harness/run/variants.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "harness/host/executor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/status_macros.h"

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

std::set<int> WithUnpackers(const Graph& graph, int first, int last) {
  std::map<int, int> unpacker_of;
  for (int i = 0; i < first; ++i) {
    const Node& node = graph.nodes[i];
    if (node.op != kTfLiteBuiltinDequantize && node.op != kTfLiteBuiltinDensify) continue;
    const int packed = node.inputs.front();
    if (graph.tensors[packed].is_constant() || unpacker_of.count(packed) > 0) {
      unpacker_of[node.outputs.front()] = i;
    }
  }
  std::set<int> nodes;
  for (int i = first; i <= last; ++i) {
    nodes.insert(i);
    AddUnpackers(graph, unpacker_of, i, nodes);
  }
  return nodes;
}

// The results of the nodes up to `last` that are read after it, or that nothing reads.
bool LeavesWindow(const Graph& graph, int last, int tensor) {
  const auto reads = [tensor](const Node& node) {
    return std::count(node.inputs.begin(), node.inputs.end(), tensor) > 0;
  };
  const auto end = graph.nodes.begin() + last + 1;
  return std::count(graph.outputs.begin(), graph.outputs.end(), tensor) > 0 ||
         std::any_of(end, graph.nodes.end(), reads) ||
         std::none_of(graph.nodes.begin(), end, reads);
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
    if (is_read && !tensor.is_constant() && !tensor.is_variable) {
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

Case WithoutSubject(const Case& test_case) {
  Case variant = test_case;
  const auto applies_subject = [](const Step& step) {
    return step.kind == Step::Kind::kApply && step.slot == kSubjectSlot;
  };
  variant.steps.erase(std::remove_if(variant.steps.begin(), variant.steps.end(), applies_subject),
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
                 [&graph](int tensor) { return IsNumeric(graph.tensors[tensor].type); });
  }
  graph.outputs = wanted;
  DELCHECK_ASSIGN_OR_RETURN(auto outputs, ReferenceOutputs(exposed));

  std::vector<Array> tensors(graph.tensors.size());
  for (size_t i = 0; i < inputs.size(); ++i) tensors[graph.inputs[i]] = inputs[i];
  for (size_t i = 0; i < wanted.size(); ++i) tensors[wanted[i]] = std::move(outputs.front()[i]);
  return tensors;
}

absl::StatusOr<Case> IsolateNodes(const Graph& graph, int first, int last,
                                  const std::vector<Array>& tensors) {
  Case isolated;
  Transplant transplant(graph, tensors);
  for (const int index : WithUnpackers(graph, first, last)) {
    const Node& node = graph.nodes[index];
    if (FindKernel(node.op) == nullptr) {
      return absl::UnimplementedError(NodeName(node) + " cannot be run alone");
    }
    transplant.Add(node);
    if (index < first) continue;
    isolated.focus.push_back(static_cast<int>(transplant.graph.nodes.size()) - 1);
    for (const int output : node.outputs) {
      if (!LeavesWindow(graph, last, output)) continue;
      transplant.graph.outputs.push_back(transplant.Tensor(output, /*is_read=*/false));
    }
  }
  isolated.label = {"", NodeName(graph.nodes[last]), TypeLabel(graph, graph.nodes[last])};
  isolated.model.graphs = {std::move(transplant.graph)};
  isolated.input_sets = {std::move(transplant.inputs)};
  isolated.steps = PlainSteps(isolated.model, isolated.input_sets);
  return isolated;
}

}  // namespace delcheck
