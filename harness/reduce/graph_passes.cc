// Fewer subgraphs, nodes, outputs and options. No edit here gives a node an operand of another
// format, because the real kernels demand that some scales match, and ours do not.
#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "graphs/rewrites.h"
#include "harness/cases/tidy.h"
#include "harness/cases/variants.h"
#include "harness/reduce/passes.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

Graph& Primary(Case& test_case) { return test_case.model.graphs.front(); }
const Graph& Primary(const Case& test_case) { return test_case.model.graphs.front(); }

void Erase(std::vector<int>& tensors, int tensor) {
  tensors.erase(std::remove(tensors.begin(), tensors.end(), tensor), tensors.end());
}

// By input set, then by tensor.
using Values = std::vector<std::vector<Array>>;

std::optional<Values> ValuesOf(const Case& test_case) {
  Values values;
  for (const std::vector<Array>& inputs : test_case.input_sets) {
    absl::StatusOr<std::vector<Array>> tensors = ReferenceTensors(test_case.model, inputs);
    if (!tensors.ok()) return std::nullopt;
    values.push_back(*std::move(tensors));
    const Graph& graph = Primary(test_case);
    for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
      if (graph.tensors[i].is_constant()) values.back()[i] = ContentsOf(test_case, 0, i).front();
    }
  }
  return values;
}

// Makes `input` a further graph input, which holds what `source` does in `values`.
bool Feed(Case& test_case, int input, const Values& values, int source) {
  Primary(test_case).inputs.push_back(input);
  for (size_t set = 0; set < values.size(); ++set) {
    test_case.input_sets[set].push_back(values[set][source]);
  }
  return values.front()[source].type != kTfLiteNoType;
}

void EraseNode(Case& test_case, int index) {
  std::vector<Node>& nodes = Primary(test_case).nodes;
  nodes.erase(nodes.begin() + index);
  Erase(test_case.focus, index);
  for (int& node : test_case.focus) node -= node > index;
}

bool IsNeeded(const Graph& graph, int tensor) {
  return IsRead(graph, tensor) || absl::c_linear_search(graph.outputs, tensor);
}

// What only the `removed` nodes read becomes an output, so that its producer is still checked.
// But an unpacked constant goes with its last reader.
void TieLooseEnds(Case& test_case, const std::vector<Node>& removed) {
  std::set<int> loose;
  for (const Node& node : removed) loose.insert(node.inputs.begin(), node.inputs.end());
  Graph& graph = Primary(test_case);
  for (int index = static_cast<int>(graph.nodes.size()) - 1; index >= 0; --index) {
    const Node node = graph.nodes[index];
    for (const int output : node.outputs) {
      if (loose.count(output) == 0 || IsNeeded(graph, output)) continue;
      if (UnpacksConstant(graph, node) || node.op == kTfLiteBuiltinVarHandle) {
        EraseNode(test_case, index);
        break;
      }
      graph.outputs.push_back(output);
    }
  }
}

// What the nodes computed is given instead: as a constant if it was one, or else as an input.
bool CutOut(Case& test_case, Chunk chunk) {
  const std::optional<Values> values = ValuesOf(test_case);
  if (!values) return false;
  Graph& graph = Primary(test_case);
  const std::vector<Node> removed(graph.nodes.begin() + chunk.begin,
                                  graph.nodes.begin() + chunk.end);
  for (int index = chunk.end - 1; index >= chunk.begin; --index) EraseNode(test_case, index);
  for (const Node& node : removed) {
    for (const int output : node.outputs) {
      Erase(graph.outputs, output);
      if (!IsRead(graph, output)) continue;
      if (UnpacksConstant(graph, node)) {
        SetContents(test_case, 0, output, {values->front()[output]});
      } else if (!Feed(test_case, output, *values, output)) {
        return false;
      }
    }
  }
  TieLooseEnds(test_case, removed);
  return true;
}

bool Bypass(Case& test_case, int index, int input) {
  Graph& graph = Primary(test_case);
  const Node node = graph.nodes[index];
  EraseNode(test_case, index);
  for (Node& reader : graph.nodes) absl::c_replace(reader.inputs, node.outputs.front(), input);
  const bool is_port =
      absl::c_linear_search(graph.inputs, input) || absl::c_linear_search(graph.outputs, input);
  if (is_port) Erase(graph.outputs, node.outputs.front());
  absl::c_replace(graph.outputs, node.outputs.front(), input);
  TieLooseEnds(test_case, {node});
  return true;
}

// A branch of IF, or the body of WHILE, takes the node's last inputs.
bool Enter(Case& test_case, const Node& node, int callee) {
  const std::optional<Values> values = ValuesOf(test_case);
  Graph& graph = Primary(test_case);
  graph = test_case.model.graphs[callee];
  graph.name = "main";
  const std::vector<int> inputs = std::exchange(graph.inputs, {});
  if (!values || inputs.size() > node.inputs.size()) return false;
  test_case.input_sets.assign(values->size(), {});
  test_case.focus.clear();
  auto argument = node.inputs.end() - static_cast<ptrdiff_t>(inputs.size());
  return absl::c_all_of(inputs,
                        [&](int input) { return Feed(test_case, input, *values, *argument++); });
}

}  // namespace

std::vector<Edit> EnterSubgraphs(const Case& test_case) {
  std::vector<Edit> edits;
  for (const Node& node : Primary(test_case).nodes) {
    for (const int callee : SubgraphsCalledBy(node)) {
      edits.emplace_back([node, callee](Case& edited) { return Enter(edited, node, callee); });
    }
  }
  return edits;
}

std::vector<Edit> RemoveNodes(const Case& test_case) {
  std::vector<Edit> edits;
  for (const Chunk chunk : ChunksOf(static_cast<int>(Primary(test_case).nodes.size()))) {
    edits.emplace_back([chunk](Case& edited) { return CutOut(edited, chunk); });
  }
  return edits;
}

std::vector<Edit> BypassNodes(const Case& test_case) {
  const Graph& graph = Primary(test_case);
  std::vector<Edit> edits;
  for (int index = 0; index < static_cast<int>(graph.nodes.size()); ++index) {
    const Node& node = graph.nodes[index];
    if (node.outputs.size() != 1) continue;
    for (const int input : node.inputs) {
      if (input < 0 || graph.tensors[input].is_constant() ||
          !SameFormat(graph.tensors[input], graph.tensors[node.outputs.front()])) {
        continue;
      }
      edits.emplace_back([index, input](Case& edited) { return Bypass(edited, index, input); });
    }
  }
  return edits;
}

std::vector<Edit> RemoveOutputs(const Case& test_case) {
  const Graph& graph = Primary(test_case);
  std::vector<Edit> edits;
  for (const int output : graph.outputs) {
    // A result that nothing reads would be a new oddity, and no simplification.
    if (!IsRead(graph, output)) continue;
    edits.emplace_back([output](Case& edited) {
      Erase(Primary(edited).outputs, output);
      return true;
    });
  }
  return edits;
}

std::vector<Edit> ResetOptions(const Case& test_case) {
  const std::vector<Node>& nodes = Primary(test_case).nodes;
  std::vector<Edit> edits;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (FindKernel(nodes[index].op) == nullptr) continue;
    for (const OptionText& option : DescribeOptions(nodes[index].op, nodes[index].options)) {
      if (ParseTypeName(option.value)) continue;  // It must agree with a tensor's type.
      edits.emplace_back([index, name = option.name](Case& edited) {
        Node& node = Primary(edited).nodes[index];
        node.options = WithPlainField(node.op, node.options, name);
        return !InferShapes(edited).has_value();
      });
    }
  }
  return edits;
}

}  // namespace delcheck
