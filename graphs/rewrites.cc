#include "graphs/rewrites.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

Graph& Primary(Sample& sample) { return sample.model.graphs.front(); }

// A node that moves `input` by an operand of indices, into a new tensor of the same format.
Node MovingNode(Graph& graph, TfLiteBuiltinOperator op, int input, int indices) {
  const TensorFormat format = graph.tensors[input];
  const Operand data{format};
  const Operand index_operand{graph.tensors[indices]};
  Node node{op, {input, indices}, {AppendTensor(graph, format, "moved")}};
  node.version = OperatorVersion({op, {}, {&data, &index_operand}, {format}});
  return node;
}

// The last axis that has something to reverse.
int CutAxis(const Shape& shape) {
  const auto found = std::find_if(shape.rbegin(), shape.rend(), [](int size) { return size > 1; });
  return std::max(0, static_cast<int>(shape.rend() - found) - 1);
}

Node CuttingNode(Graph& graph, int input) {
  const double axis = CutAxis(graph.tensors[input].shape);
  const int axes = AppendConstant(graph, MakeArray(kTfLiteInt32, {1}, {axis}), "axis");
  return MovingNode(graph, kCutOperator, input, axes);
}

void Reverse(Array& array) {
  const int axis = CutAxis(array.shape);
  const auto width = static_cast<ptrdiff_t>(ByteCount(array.type, 1));
  const ptrdiff_t row = width * array.shape[axis];
  for (auto start = array.bytes.begin(); start != array.bytes.end(); start += row) {
    std::reverse(start, start + row);
    for (auto element = start; element != start + row; element += width) {
      std::reverse(element, element + width);
    }
  }
}

void Remap(std::vector<int>& tensors, const std::vector<int>& new_index) {
  for (int& tensor : tensors) tensor = tensor < 0 ? tensor : new_index[tensor];
}

void Remap(Node& node, const std::vector<int>& new_index) {
  Remap(node.inputs, new_index);
  Remap(node.outputs, new_index);
  Remap(node.intermediates, new_index);
}

std::vector<int> Identity(size_t size) {
  std::vector<int> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// An output is not shared, because the twin needs one of its own.
bool IsSharedWithTwin(const Graph& graph, const Node& node) {
  return UnpacksConstant(graph, node) &&
         !absl::c_linear_search(graph.outputs, node.outputs.front());
}

}  // namespace

int AppendTensor(Graph& graph, const TensorFormat& format, const std::string& name) {
  const int index = static_cast<int>(graph.tensors.size());
  Tensor tensor{format};
  tensor.name = name + "_" + std::to_string(index);
  graph.tensors.push_back(std::move(tensor));
  return index;
}

int AppendConstant(Graph& graph, const Array& array, const std::string& name) {
  const int index = AppendTensor(graph, {array.type, array.shape}, name);
  graph.tensors[index].data = std::make_shared<const Bytes>(array.bytes);
  return index;
}

bool SameFormat(const TensorFormat& a, const TensorFormat& b) {
  return a.type == b.type && a.shape == b.shape && a.quantization.scales == b.quantization.scales &&
         a.quantization.zero_points == b.quantization.zero_points;
}

bool UnpacksConstant(const Graph& graph, const Node& node) {
  return (node.op == kTfLiteBuiltinDequantize || node.op == kTfLiteBuiltinDensify) &&
         !node.inputs.empty() && node.inputs.front() >= 0 &&
         graph.tensors[node.inputs.front()].is_constant();
}

bool CanCut(const Tensor& tensor) {
  constexpr TfLiteType kTypes[] = {kTfLiteFloat32, kTfLiteInt8,  kTfLiteUInt8, kTfLiteInt16,
                                   kTfLiteInt32,   kTfLiteInt64, kTfLiteBool};
  constexpr size_t kMaxCutRank = 8;
  return absl::c_linear_search(kTypes, tensor.type) && !tensor.shape.empty() &&
         tensor.shape.size() <= kMaxCutRank && ElementCount(tensor.shape) > 0 &&
         !tensor.quantization.per_channel();
}

void Interpose(Graph& graph, const Node& node) {
  const int before = node.inputs.front();
  const int after = node.outputs.front();
  for (Node& reader : graph.nodes) absl::c_replace(reader.inputs, before, after);
  absl::c_replace(graph.outputs, before, after);
  const auto producer = absl::c_find_if(
      graph.nodes, [&](const Node& each) { return absl::c_linear_search(each.outputs, before); });
  graph.nodes.insert(producer == graph.nodes.end() ? graph.nodes.begin() : producer + 1, node);
}

void CutAfter(Sample& sample, int tensor) {
  Graph& graph = Primary(sample);
  Interpose(graph, CuttingNode(graph, tensor));
  // An input may hold indices or sizes, so its readers must get what they got before.
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i] != tensor) continue;
    for (std::vector<Array>& inputs : sample.input_sets) Reverse(inputs[i]);
  }
}

void TapOnCpu(Sample& sample, int tensor) {
  Graph& graph = Primary(sample);
  graph.nodes.push_back(CuttingNode(graph, tensor));
  graph.outputs.push_back(graph.nodes.back().outputs.front());
}

void Expose(Sample& sample, int tensor) {
  std::vector<int>& outputs = Primary(sample).outputs;
  if (!absl::c_linear_search(outputs, tensor)) outputs.push_back(tensor);
}

void Renumber(Sample& sample, Random& random) {
  Graph& graph = Primary(sample);
  std::vector<int> new_index = Identity(graph.tensors.size());
  random.Shuffle(new_index);
  std::vector<Tensor> tensors(graph.tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) tensors[new_index[i]] = std::move(graph.tensors[i]);
  graph.tensors = std::move(tensors);
  for (Node& node : graph.nodes) Remap(node, new_index);
  Remap(graph.inputs, new_index);
  Remap(graph.outputs, new_index);
  random.Shuffle(graph.outputs);
}

void AddTwin(Sample& sample) {
  Graph& graph = Primary(sample);
  const Graph original = graph;
  std::vector<bool> shared(original.tensors.size());
  for (const Node& node : original.nodes) {
    if (IsSharedWithTwin(original, node)) shared[node.outputs.front()] = true;
  }

  std::vector<int> twin_of = Identity(original.tensors.size());
  for (size_t i = 0; i < twin_of.size(); ++i) {
    const Tensor& tensor = original.tensors[i];
    if (shared[i] || tensor.is_constant()) continue;
    twin_of[i] = AppendTensor(graph, tensor, "twin");
    graph.tensors.back().is_variable = tensor.is_variable;
  }
  for (Node node : original.nodes) {
    if (IsSharedWithTwin(original, node)) continue;
    Remap(node, twin_of);
    graph.nodes.push_back(std::move(node));
  }
  for (const int input : original.inputs) graph.inputs.push_back(twin_of[input]);
  for (const int output : original.outputs) graph.outputs.push_back(twin_of[output]);

  const std::vector<std::vector<Array>> sets = sample.input_sets;
  for (size_t i = 0; i < sets.size(); ++i) {
    const std::vector<Array>& next = sets[(i + 1) % sets.size()];
    sample.input_sets[i].insert(sample.input_sets[i].end(), next.begin(), next.end());
  }
}

Array Resized(const Array& array, size_t axis, int size, Random& random) {
  const std::vector<double> pool = ToNumbers(array);
  Shape shape = array.shape;
  shape[axis] = size;
  std::vector<double> numbers(ElementCount(shape));
  for (double& number : numbers) number = random.Pick(pool);
  return MakeArray(array.type, shape, numbers);
}

std::vector<Array> Resized(std::vector<Array> inputs, size_t axis, int size, Random& random) {
  const Shape old_shape = inputs.front().shape;
  for (Array& input : inputs) {
    if (input.shape == old_shape) input = Resized(input, axis, size, random);
  }
  return inputs;
}

void AddResizedInputs(Sample& sample, int axis, int size, Random& random) {
  sample.input_sets.push_back(Resized(sample.input_sets.front(), axis, size, random));
}

void MakeShapesDynamic(Sample& sample) {
  Graph& graph = Primary(sample);
  const int repeats = AppendTensor(graph, {kTfLiteInt32, {4}}, "repeats");
  for (const int input : graph.inputs) {
    Interpose(graph, MovingNode(graph, kTfLiteBuiltinTile, input, repeats));
  }
  graph.inputs.push_back(repeats);
  double count = 0;
  for (std::vector<Array>& inputs : sample.input_sets) {
    inputs.push_back(MakeArray(kTfLiteInt32, {4}, {1, 1, ++count, 1}));
  }
}

}  // namespace delcheck
