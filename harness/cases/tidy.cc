#include "harness/cases/tidy.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <iterator>
#include <map>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "harness/cases/reference_outputs.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/linear/geometry.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/control_edges.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

using Kind = Step::Kind;

// Follows an application through its steps.
class ScriptCheck {
 public:
  explicit ScriptCheck(const Case& test_case) : case_(test_case) {}

  bool Allows(const Step& step) {
    if (step.kind == Kind::kRestart) {
      interpreters_.clear();
      applied_.clear();
    }
    if (step.kind == Kind::kClose) Close(step.interpreter);
    State& state = interpreters_[step.interpreter];
    const bool allowed = AllowsIn(state, step);
    Advance(state, step);
    return allowed;
  }

 private:
  enum class Memory { kNone, kInDoubt, kAllocated };

  struct State {
    Memory memory = Memory::kNone;
    bool has_own_buffers = false;
    bool was_released = false;
    const std::vector<Array>* resized_to = nullptr;
  };

  void Close(int interpreter) {
    interpreters_.erase(interpreter);
    for (auto entry = applied_.begin(); entry != applied_.end();) {
      entry = entry->second == interpreter ? applied_.erase(entry) : std::next(entry);
    }
  }

  bool AllowsIn(const State& state, const Step& step) {
    // A delegate may refuse to be applied twice, or to serve two interpreters at once.
    if (step.kind == Kind::kApply) {
      return applied_.emplace(step.slot, step.interpreter).second || step.may_fail;
    }
    // A release makes the runtime forget that a static delegate must be undone before a resize.
    if (step.kind == Kind::kResize) return !state.was_released && !state.has_own_buffers;
    if (step.invokes() && !Fits(state, case_.input_sets[step.input_set])) return false;
    const bool needs_memory =
        step.invokes() || step.kind == Kind::kSwapBuffers || step.kind == Kind::kReleaseMemory;
    return !needs_memory || state.memory >= (step.may_fail ? Memory::kInDoubt : Memory::kAllocated);
  }

  void Advance(State& state, const Step& step) const {
    if (step.kind == Kind::kAllocate || step.kind == Kind::kRemoveDelegates) {
      state.memory = step.may_fail ? Memory::kInDoubt : Memory::kAllocated;
    }
    state.was_released |= step.kind == Kind::kReleaseMemory;
    if (step.kind == Kind::kResize) state.resized_to = &case_.input_sets[step.input_set];
    if (step.kind == Kind::kApply || step.kind == Kind::kResize ||
        step.kind == Kind::kReleaseMemory ||
        (step.kind == Kind::kSwapBuffers && !std::exchange(state.has_own_buffers, true))) {
      state.memory = Memory::kNone;
    }
  }

  bool Fits(const State& state, const std::vector<Array>& inputs) const {
    const Graph& graph = case_.model.graphs.front();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Shape& current = state.resized_to == nullptr ? graph.tensors[graph.inputs[i]].shape
                                                         : (*state.resized_to)[i].shape;
      if (inputs[i].shape != current) return false;
    }
    return true;
  }

  const Case& case_;
  std::map<int, State> interpreters_;
  std::map<int, int> applied_;  // The interpreter, by slot.
};

// Keeps the items at the keys of `kept`, and sets each key's value to the item's new position.
template <typename Item>
void KeepOnly(std::map<int, int>& kept, std::vector<Item>& items) {
  std::vector<Item> rest;
  for (auto& [old_position, new_position] : kept) {
    new_position = static_cast<int>(rest.size());
    rest.push_back(std::move(items[old_position]));
  }
  items = std::move(rest);
}

void DropUnusedInputs(Case& test_case) {
  Graph& graph = test_case.model.graphs.front();
  for (int i = static_cast<int>(graph.inputs.size()) - 1; i >= 0; --i) {
    const int input = graph.inputs[i];
    if (IsRead(graph, input) || absl::c_linear_search(graph.outputs, input)) continue;
    graph.inputs.erase(graph.inputs.begin() + i);
    for (std::vector<Array>& inputs : test_case.input_sets) inputs.erase(inputs.begin() + i);
  }
}

void DropUnusedTensors(Graph& graph) {
  std::vector<int*> uses;
  const auto collect = [&uses](std::vector<int>& tensors) {
    for (int& tensor : tensors) {
      if (tensor >= 0) uses.push_back(&tensor);
    }
  };
  collect(graph.inputs);
  collect(graph.outputs);
  for (Node& node : graph.nodes) {
    for (std::vector<int>* list : {&node.inputs, &node.outputs, &node.intermediates})
      collect(*list);
  }
  std::map<int, int> kept;
  for (const int* use : uses) kept.emplace(*use, 0);
  KeepOnly(kept, graph.tensors);
  for (int* use : uses) *use = kept[*use];
}

void CollectSubgraphs(const Model& model, int graph, std::map<int, int>& reached) {
  if (!reached.emplace(graph, 0).second) return;
  for (const Node& node : model.graphs[graph].nodes) {
    for (const int callee : SubgraphsCalledBy(node)) CollectSubgraphs(model, callee, reached);
  }
}

void RenumberCallees(Node& node, const std::map<int, int>& new_index) {
  std::vector<int> callees = SubgraphsCalledBy(node);
  for (int& callee : callees) callee = new_index.at(callee);
  SetSubgraphsCalledBy(node, callees);
}

void DropUnusedSubgraphs(Model& model) {
  std::map<int, int> kept;
  CollectSubgraphs(model, 0, kept);
  KeepOnly(kept, model.graphs);
  for (Graph& graph : model.graphs) {
    for (Node& node : graph.nodes) RenumberCallees(node, kept);
  }
}

bool IsFinite(const Array& array) {
  return !IsFloat(array.type) ||
         absl::c_all_of(ToNumbers(array), [](double number) { return std::isfinite(number); });
}

// The runtime derives the multiplier from the shapes, but delegates believe the option.
void FitDepthMultiplier(const Graph& graph, Node& node) {
  auto params = node.options.As<TfLiteDepthwiseConvParams>();
  if (params.depth_multiplier == 0) return;
  params.depth_multiplier = graph.tensors[node.inputs[1]].shape.back() /
                            std::max(1, graph.tensors[node.inputs[0]].shape.back());
  node.options = params;
}

// The runtime takes any output shape, but a converter writes only one that convolves back to the
// input's, and delegates count on that.
bool ConvolvesBack(const Graph& graph, const Node& node) {
  const auto params = node.options.As<TfLiteTransposeConvParams>();
  const Shape& filter = graph.tensors[node.inputs[1]].shape;
  const Shape& input = graph.tensors[node.inputs[2]].shape;
  const absl::StatusOr<Geometry> inverse =
      Geometry::Forward(graph.tensors[node.outputs.front()].shape,
                        {{filter[1], params.stride_height}, {filter[2], params.stride_width}},
                        params.padding, input.back());
  return inverse.ok() && inverse->output_shape() == input;
}

bool InferNode(Case& test_case, int index, Node& node) {
  if (node.op == kTfLiteBuiltinCallOnce) return true;  // It has no operands.
  Graph& graph = test_case.model.graphs[index];
  const Kernel* kernel = KernelOf(node);
  if (kernel == nullptr) return false;
  Call call = CallOf(graph, node);
  std::deque<Operand> operands;
  for (const int input : node.inputs) {
    const bool needs_values = absl::c_linear_search(kernel->shape_inputs, call.inputs.size());
    call.inputs.push_back(nullptr);
    if (input < 0) continue;
    const std::vector<Array> contents =
        needs_values ? ContentsOf(test_case, index, input) : std::vector<Array>();
    const Tensor& tensor = graph.tensors[input];
    if (needs_values && (contents.empty() || tensor.sparsity)) return false;
    if (needs_values && contents.front().shape != tensor.shape) return false;
    call.inputs.back() = &operands.emplace_back(LoadOperand(
        tensor, needs_values ? contents.front().bytes.data() : nullptr, tensor.is_constant()));
  }

  if (!InferShapes(call).ok()) return false;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    graph.tensors[node.outputs[i]].shape = call.outputs[i].shape;
  }
  if (node.op == kTfLiteBuiltinDepthwiseConv2d) FitDepthMultiplier(graph, node);
  return node.op != kTfLiteBuiltinTransposeConv || ConvolvesBack(graph, node);
}

std::optional<int> InferGraph(Case& test_case, int index);

// The callees take the node's last inputs, and the last of them gives its outputs.
bool InferCallees(Case& test_case, int index, const Node& node) {
  Graph& caller = test_case.model.graphs[index];
  const std::vector<int> callees = SubgraphsCalledBy(node);
  for (const int callee : callees) {
    Graph& graph = test_case.model.graphs[callee];
    if (graph.inputs.size() > node.inputs.size()) return false;
    auto argument = node.inputs.end() - static_cast<ptrdiff_t>(graph.inputs.size());
    for (const int input : graph.inputs) {
      graph.tensors[input].shape = caller.tensors[*argument++].shape;
    }
    if (InferGraph(test_case, callee)) return false;
  }
  const Graph& last = test_case.model.graphs[callees.back()];
  if (last.outputs.size() != node.outputs.size()) return false;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    caller.tensors[node.outputs[i]].shape = last.tensors[last.outputs[i]].shape;
  }
  return true;
}

std::optional<int> InferGraph(Case& test_case, int index) {
  std::vector<Node>& nodes = test_case.model.graphs[index].nodes;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!(RunsSubgraphs(nodes[i]) ? InferCallees(test_case, index, nodes[i])
                                  : InferNode(test_case, index, nodes[i])))
      return i;
  }
  return std::nullopt;
}

// Where a tensor stands among the primary graph's inputs.
std::optional<size_t> InputPosition(const Case& test_case, int graph, int tensor) {
  const std::vector<int>& inputs = test_case.model.graphs.front().inputs;
  const auto found = absl::c_find(inputs, tensor);
  if (graph != 0 || found == inputs.end()) return std::nullopt;
  return found - inputs.begin();
}

}  // namespace

bool TidyScript(Case& test_case) {
  const auto uses_set = [](const Step& step) {
    return step.invokes() || step.starts_bystander() || step.kind == Kind::kResize;
  };
  std::map<int, int> kept;
  for (const Step& step : test_case.steps) {
    if (uses_set(step)) kept.emplace(step.input_set, 0);
  }
  if (kept.empty()) kept.emplace(0, 0);
  if (!test_case.recorded_outputs.empty()) {
    test_case.recorded_outputs.resize(test_case.input_sets.size());
    KeepOnly(kept, test_case.recorded_outputs);
  }
  KeepOnly(kept, test_case.input_sets);
  for (Step& step : test_case.steps) step.input_set = uses_set(step) ? kept[step.input_set] : 0;

  ScriptCheck check(test_case);
  const auto is_allowed = [&check](const Step& step) { return check.Allows(step); };
  const std::vector<Step>& steps = test_case.steps;
  const auto loop = test_case.loop_start ? steps.begin() + *test_case.loop_start : steps.end();
  return absl::c_all_of(steps, is_allowed) && std::all_of(loop, steps.end(), is_allowed);
}

bool TidyModel(Case& test_case) {
  Model& model = test_case.model;
  // These refer to nodes and tensors by index.
  model.signatures.clear();
  model.metadata.erase(kControlEdgesMetadata);
  test_case.recorded_outputs.clear();
  DropUnusedInputs(test_case);
  DropUnusedSubgraphs(model);
  Graph& graph = model.graphs.front();
  DropUnusedTensors(graph);
  for (Tensor& tensor : graph.tensors) {
    for (size_t axis = 0; axis < std::min(tensor.shape_signature.size(), tensor.shape.size());
         ++axis) {
      if (tensor.shape_signature[axis] >= 0) tensor.shape_signature[axis] = tensor.shape[axis];
    }
  }
  if (graph.nodes.empty() || graph.outputs.empty() || !ValidateModel(model).ok()) return false;

  const auto outputs = ReferenceOutputs(test_case);
  const auto all_finite = [](const auto& arrays) { return absl::c_all_of(arrays, IsFinite); };
  return outputs.ok() && (test_case.extreme || absl::c_all_of(*outputs, all_finite));
}

std::optional<int> InferShapes(Case& test_case) { return InferGraph(test_case, 0); }

bool IsRead(const Graph& graph, int tensor) {
  return absl::c_any_of(graph.nodes, [tensor](const Node& node) {
    return absl::c_linear_search(node.inputs, tensor);
  });
}

bool DecidesShape(const Graph& graph, int tensor) {
  return absl::c_any_of(graph.nodes, [tensor](const Node& node) {
    const Kernel* kernel = FindKernel(node.op);
    return kernel != nullptr && absl::c_any_of(kernel->shape_inputs, [&](size_t position) {
             return position < node.inputs.size() && node.inputs[position] == tensor;
           });
  });
}

bool HoldsData(const Graph& graph, int tensor) {
  // Operands that say where, and decide no shape.
  const auto takes_as_place = [tensor](const Node& node) {
    const bool has_place = node.op == kTfLiteBuiltinReverseV2 || node.op == kTfLiteBuiltinCumsum ||
                           node.op == kTfLiteBuiltinDynamicUpdateSlice;
    return has_place && !node.inputs.empty() && node.inputs.back() == tensor;
  };
  const bool is_place =
      graph.tensors[tensor].is_constant() && absl::c_any_of(graph.nodes, takes_as_place);
  return !is_place && !DecidesShape(graph, tensor);
}

std::vector<Array> ContentsOf(const Case& test_case, int graph, int tensor) {
  const Tensor& held = test_case.model.graphs[graph].tensors[tensor];
  if (held.is_constant()) {
    const int bits = std::max(1, BitsPerElement(held.type));
    const Shape stored = {static_cast<int>(held.data.size() * 8 / bits)};
    return {{held.type, held.sparsity ? stored : held.shape, held.data.Copy()}};
  }
  std::vector<Array> contents;
  if (const std::optional<size_t> position = InputPosition(test_case, graph, tensor)) {
    for (const auto& inputs : test_case.input_sets) contents.push_back(inputs[*position]);
  }
  return contents;
}

void SetContents(Case& test_case, int graph, int tensor, std::vector<Array> contents) {
  if (const std::optional<size_t> position = InputPosition(test_case, graph, tensor)) {
    for (size_t set = 0; set < contents.size(); ++set) {
      test_case.input_sets[set][*position] = std::move(contents[set]);
    }
  } else if (!contents.empty()) {
    test_case.model.graphs[graph].tensors[tensor].data =
        std::make_shared<const Bytes>(std::move(contents.front().bytes));
  }
}

}  // namespace delcheck
