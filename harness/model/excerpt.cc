#include "harness/model/excerpt.h"

#include <set>
#include <string>

#include "harness/cases/variants.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// The runtime offers no subgraph with such a name to a delegate.
Graph BlankGraph() { return {kValidationPrefix + std::string("blank")}; }

void CopyCallees(const Model& from, const Node& caller, std::set<int>& copied, Model& to) {
  for (const int callee : SubgraphsCalledBy(caller)) {
    if (!copied.insert(callee).second) continue;
    to.graphs[callee] = from.graphs[callee];
    for (const Node& node : from.graphs[callee].nodes) CopyCallees(from, node, copied, to);
  }
}

// Copies nodes to the same places in another graph, with the tensors that they touch.
class Copier {
 public:
  Copier(const Graph& from, const std::vector<Array>& values, Graph& to)
      : from_(from), values_(values), to_(to) {}

  void Copy(int index) {
    const Node& node = to_.nodes[index] = from_.nodes[index];
    for (const int tensor : node.inputs) CopyTensor(tensor, /*is_read=*/true);
    for (const int tensor : node.outputs) CopyTensor(tensor, /*is_read=*/false);
    for (const int tensor : node.intermediates) CopyTensor(tensor, /*is_read=*/false);
  }

 private:
  void CopyTensor(int index, bool is_read) {
    if (index < 0 || !copied_.insert(index).second) return;
    if (to_.tensors.size() <= index) to_.tensors.resize(index + 1);
    Tensor& tensor = to_.tensors[index] = from_.tensors[index];
    if (tensor.quantization.block_size > 0) {
      CopyTensor(FindScalesTensor(from_.tensors, tensor.quantization), /*is_read=*/true);
      return;
    }
    if (tensor.is_constant() || values_[index].type == kTfLiteNoType) return;
    if (tensor.shape != values_[index].shape) tensor.shape_signature.clear();
    tensor.shape = values_[index].shape;
    if (is_read) to_.inputs.push_back(index);
  }

  const Graph& from_;
  const std::vector<Array>& values_;
  Graph& to_;
  std::set<int> copied_;
};

}  // namespace

Case ExcerptInPlace(const Model& model, const std::vector<int>& nodes,
                    const std::vector<Array>& values) {
  const Graph& from = model.graphs.front();
  Case excerpt;
  excerpt.focus = nodes;
  const int blank = static_cast<int>(model.graphs.size());
  excerpt.model.graphs.assign(blank + 1, BlankGraph());
  Graph& graph = excerpt.model.graphs.front();
  graph.name = from.name;
  graph.nodes.assign(nodes.empty() ? 0 : nodes.back() + 1,
                     {kTfLiteBuiltinCallOnce, {}, {}, TfLiteCallOnceParams{blank}});

  const Wiring wiring(from);
  Copier copier(from, values, graph);
  std::set<int> callees;
  for (const int node : WithUnpackers(from, wiring, nodes)) {
    copier.Copy(node);
    CopyCallees(model, from.nodes[node], callees, excerpt.model);
  }
  for (const int tensor : ResultsOf(from, wiring, nodes)) {
    if (HasValues(from.tensors[tensor].type)) graph.outputs.push_back(tensor);
  }

  std::vector<Array>& inputs = excerpt.input_sets.emplace_back();
  for (const int tensor : graph.inputs) inputs.push_back(values[tensor]);
  excerpt.steps = PlainSteps(excerpt.model, excerpt.input_sets);
  return excerpt;
}

}  // namespace delcheck
