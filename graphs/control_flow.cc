#include "graphs/control_flow.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/registry.h"

namespace delcheck {
namespace {

int AppendGraph(Model& model, Graph graph, const std::string& name) {
  graph.name = name;
  model.graphs.push_back(std::move(graph));
  return static_cast<int>(model.graphs.size()) - 1;
}

// New tensors in `to`, with the formats of these in `from`.
std::vector<int> Mirror(const Graph& from, const std::vector<int>& tensors, Graph& to) {
  std::vector<int> mirrored;
  for (const int tensor : tensors)
    mirrored.push_back(AppendTensor(to, from.tensors[tensor], "port"));
  return mirrored;
}

int AppendCount(Graph& graph, double count) {
  return AppendConstant(graph, MakeArray(kTfLiteInt32, {1}, {count}), "count");
}

// The body's last input counts the rounds.
Graph LoopCondition(const Graph& body, double rounds) {
  Graph condition;
  condition.inputs = Mirror(body, body.inputs, condition);
  condition.outputs = {AppendTensor(condition, {kTfLiteBool, {1}}, "go_on")};
  const int limit = AppendCount(condition, rounds);
  condition.nodes = {{kTfLiteBuiltinLess, {condition.inputs.back(), limit}, condition.outputs}};
  return condition;
}

// Gives the body a count of two rounds, and adds the loop's two graphs, the body last.
TfLiteWhileParams AppendLoop(Model& model, Graph body) {
  body.inputs.push_back(AppendTensor(body, {kTfLiteInt32, {1}}, "round"));
  body.outputs.push_back(AppendTensor(body, {kTfLiteInt32, {1}}, "next_round"));
  const int one = AppendCount(body, 1);
  body.nodes.push_back({kTfLiteBuiltinAdd, {body.inputs.back(), one}, {body.outputs.back()}});
  const int condition = AppendGraph(model, LoopCondition(body, 2), "condition");
  return {condition, AppendGraph(model, std::move(body), "body")};
}

Node HandleNode(Graph& graph) {
  const int handle = AppendTensor(graph, {kTfLiteResource, {}}, "handle");
  return {kTfLiteBuiltinVarHandle, {}, {handle}, TfLiteVarHandleParams{"", "delayed"}};
}

// The readers of the input at `position` get a variable instead, which is read `before` that node.
// The graph's first two nodes then initialize and open it. Returns the handle.
int ReadFromVariable(Sample& sample, size_t position, ptrdiff_t before) {
  const int input = sample.model.graphs.front().inputs[position];
  const TensorFormat format = sample.model.graphs.front().tensors[input];

  Graph start;
  start.nodes = {HandleNode(start)};
  const int first_value = AppendConstant(start, sample.input_sets.back()[position], "first_value");
  start.tensors[first_value].quantization = format.quantization;
  start.nodes.push_back({kTfLiteBuiltinAssignVariable, {start.nodes[0].outputs[0], first_value}});
  const TfLiteCallOnceParams call{AppendGraph(sample.model, std::move(start), "start")};

  Graph& graph = sample.model.graphs.front();
  const Node open = HandleNode(graph);
  const int handle = open.outputs.front();
  const int delayed = AppendTensor(graph, format, "delayed");
  for (Node& node : graph.nodes) absl::c_replace(node.inputs, input, delayed);
  graph.nodes.insert(graph.nodes.begin() + before,
                     {kTfLiteBuiltinReadVariable, {handle}, {delayed}});
  graph.nodes.insert(graph.nodes.begin(), {{kTfLiteBuiltinCallOnce, {}, {}, call}, open});
  return handle;
}

}  // namespace

void KeepOnCpu(Model& model, int node) {
  Graph& graph = model.graphs.front();
  Graph branch;
  Node inner = graph.nodes[node];
  Node outer{kTfLiteBuiltinIf,
             {AppendConstant(graph, MakeArray(kTfLiteBool, {1}, {1}), "always")},
             inner.outputs};

  const Kernel* kernel = FindKernel(inner.op);
  const bool updates_variables = kernel == nullptr || !kernel->state_inputs.empty();
  std::map<int, int> inside = {{-1, -1}};
  const auto bring_in = [&](int& tensor, std::vector<int>& ports) {
    const auto [entry, is_new] = inside.emplace(tensor, static_cast<int>(branch.tensors.size()));
    if (is_new) branch.tensors.push_back(graph.tensors[tensor]);
    // A variable moves in with the node that updates it, and is passed to one that only reads it.
    if (is_new && !updates_variables) branch.tensors.back().is_variable = false;
    const bool crosses =
        is_new && !branch.tensors.back().is_constant() && !branch.tensors.back().is_variable;
    if (crosses) ports.push_back(entry->second);
    if (crosses && &ports == &branch.inputs) outer.inputs.push_back(tensor);
    tensor = entry->second;
  };
  for (int& tensor : inner.inputs) bring_in(tensor, branch.inputs);
  for (int& tensor : inner.outputs) bring_in(tensor, branch.outputs);
  std::vector<int> scratch;
  for (int& tensor : inner.intermediates) bring_in(tensor, scratch);
  branch.nodes = {std::move(inner)};

  const int index = AppendGraph(model, std::move(branch), kValidationPrefix + std::string("cpu"));
  outer.options = TfLiteIfParams{index, index};
  model.graphs.front().nodes[node] = std::move(outer);
}

void WrapInIf(Sample& sample) {
  const Graph branch = std::move(sample.model.graphs.front());
  const TfLiteIfParams branches{AppendGraph(sample.model, branch, "then"),
                                AppendGraph(sample.model, branch, "else")};
  Graph outer{"main"};
  outer.inputs = Mirror(branch, branch.inputs, outer);
  outer.outputs = Mirror(branch, branch.outputs, outer);
  const int condition = AppendTensor(outer, {kTfLiteBool, {1}}, "condition");
  outer.nodes = {{kTfLiteBuiltinIf, outer.inputs, outer.outputs, branches}};
  outer.nodes[0].inputs.insert(outer.nodes[0].inputs.begin(), condition);
  outer.inputs.push_back(condition);
  sample.model.graphs.front() = std::move(outer);

  double choice = 1;
  for (std::vector<Array>& inputs : sample.input_sets) {
    inputs.push_back(MakeArray(kTfLiteBool, {1}, {choice}));
    choice = 1 - choice;
  }
}

void WrapInWhile(Sample& sample) {
  Graph body = std::move(sample.model.graphs.front());
  Graph outer{"main"};
  outer.inputs = Mirror(body, body.inputs, outer);

  // Every input goes round the loop: the first as the result, the others as they are.
  const int result = body.outputs.front();
  body.tensors[result].quantization = body.tensors[body.inputs.front()].quantization;
  body.outputs = body.inputs;
  body.outputs.front() = result;
  const TfLiteWhileParams params = AppendLoop(sample.model, std::move(body));

  const Graph& counted = sample.model.graphs.back();
  Node loop{kTfLiteBuiltinWhile, outer.inputs, Mirror(counted, counted.outputs, outer), params};
  loop.inputs.push_back(AppendCount(outer, 0));
  outer.outputs = {loop.outputs.front()};
  outer.nodes = {std::move(loop)};
  sample.model.graphs.front() = std::move(outer);
}

void InsertLoopAfter(Sample& sample, int tensor) {
  Graph body;
  body.inputs = body.outputs = Mirror(sample.model.graphs.front(), {tensor}, body);
  const TfLiteWhileParams params = AppendLoop(sample.model, std::move(body));
  Graph& graph = sample.model.graphs.front();
  const std::vector<int> results =
      Mirror(sample.model.graphs.back(), sample.model.graphs.back().outputs, graph);
  const int start = AppendCount(graph, 0);
  Interpose(graph, {kTfLiteBuiltinWhile, {tensor, start}, results, params});
  graph.outputs.push_back(results.back());
}

void DelayThroughVariable(Sample& sample) {
  const int input = sample.model.graphs.front().inputs.front();
  const int handle = ReadFromVariable(sample, 0, /*before=*/0);
  sample.model.graphs.front().nodes.push_back({kTfLiteBuiltinAssignVariable, {handle, input}});
}

void CarryThroughVariable(Sample& sample, bool is_reset) {
  const Graph plain = sample.model.graphs.front();
  const int input = plain.inputs.back();
  const auto result = absl::c_find_if(plain.nodes, [&](const Node& node) {
    return SameFormat(plain.tensors[node.outputs.front()], plain.tensors[input]);
  });
  const int state = result == plain.nodes.end() ? input : result->outputs.front();
  const auto reader = absl::c_find_if(
      plain.nodes, [input](const Node& node) { return absl::c_linear_search(node.inputs, input); });
  const int handle =
      ReadFromVariable(sample, plain.inputs.size() - 1, reader - plain.nodes.begin());
  Graph& graph = sample.model.graphs.front();
  if (is_reset)
    graph.nodes.insert(graph.nodes.begin() + 2, {kTfLiteBuiltinAssignVariable, {handle, input}});
  graph.nodes.push_back({kTfLiteBuiltinAssignVariable, {handle, state}});
  // A compiler may then compute it in the variable itself.
  if (graph.outputs.size() > 1)
    graph.outputs.erase(std::remove(graph.outputs.begin(), graph.outputs.end(), state),
                        graph.outputs.end());
}

}  // namespace delcheck
