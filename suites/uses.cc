#include "suites/uses.h"

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "graphs/rewrites.h"
#include "harness/cases/tidy.h"

namespace delcheck {

void AddResizes(BuiltGraph& built, Random& random) {
  std::vector<std::vector<Array>>& sets = built.sample.input_sets;
  const std::vector<Array> first = sets.front();
  const auto offer = [&](const std::vector<Array>& inputs) {
    Case trial{{}, built.sample.model, {inputs}};
    Graph& graph = trial.model.graphs.front();
    for (size_t i = 0; i < inputs.size(); ++i)
      graph.tensors[graph.inputs[i]].shape = inputs[i].shape;
    trial.steps = PlainSteps(trial.model, trial.input_sets);
    const auto is_empty = [](const Tensor& tensor) { return ElementCount(tensor.shape) == 0; };
    if (!InferShapes(trial) && absl::c_none_of(graph.tensors, is_empty) && TidyModel(trial))
      sets.push_back(inputs);
  };
  const Shape shape = first.front().shape;
  // Other channels would change a convolution's groups, which makes another network.
  const bool convolves =
      absl::c_any_of(built.sample.model.graphs.front().nodes, [](const Node& node) {
        return node.op == kTfLiteBuiltinConv2d || node.op == kTfLiteBuiltinDepthwiseConv2d;
      });
  for (size_t axis = 0; axis + convolves < shape.size(); ++axis) {
    const auto with_size = [&](int size) {
      std::vector<Array> inputs = first;
      for (Array& input : inputs) {
        if (input.shape.size() == shape.size() && input.shape[axis] == shape[axis])
          input = Resized(input, axis, size, random);
      }
      return inputs;
    };
    // With as many elements as before, every tensor stays where it is.
    if (axis + 1 + convolves < shape.size() && shape[axis + 1] % 2 == 0)
      offer(Resized(Resized(first, axis, 2 * shape[axis], random), axis + 1, shape[axis + 1] / 2,
                    random));
    const std::vector<Array> thin = with_size(1);
    for (size_t i = 0; i < std::min<size_t>(first.size(), 2); ++i) {
      std::vector<Array> thinner = first;
      thinner[i] = thin[i];
      if (thin[i].shape != first[i].shape) offer(thinner);
    }
    offer(with_size(shape[axis] + 1));
    if (shape[axis] > 1) offer(with_size(2 * shape[axis]));
  }
  sets.push_back(first);
}

void AddQuietStart(BuiltGraph& built, Random& /*random*/) {
  constexpr double kQuiet = 1.0 / 64;
  std::vector<std::vector<Array>>& sets = built.sample.input_sets;
  sets.push_back(sets.front());
  Array& input = sets.front().front();
  std::vector<double> numbers = ToNumbers(input);
  for (double& number : numbers)
    number = input.type == kTfLiteFloat32 ? number * kQuiet : numbers.front();
  input = MakeArray(input.type, input.shape, numbers);
}

void Flatten(BuiltGraph& built, Random& /*random*/) {
  Graph& graph = built.sample.model.graphs.front();
  const int result = graph.outputs.front();
  TensorFormat flat = graph.tensors[result];
  flat.shape = {1, static_cast<int>(ElementCount(flat.shape))};
  const int sizes = AppendConstant(graph, MakeArray(kTfLiteInt32, {2}, {1, -1}), "shape");
  graph.outputs.front() = AppendTensor(graph, flat, "flat");
  graph.nodes.push_back({kTfLiteBuiltinReshape, {result, sizes}, {graph.outputs.front()}});
}

}  // namespace delcheck
