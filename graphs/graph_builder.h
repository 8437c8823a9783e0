// Builds valid test models. The builder runs the reference kernel of each node as it is added, so
// shapes and versions are inferred, and output scales are fitted to the values that will occur.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "graphs/tensor_recipe.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// A model and data to run it on.
struct Sample {
  Model model;
  std::vector<std::vector<Array>> input_sets;  // Each in the order of the graph's inputs.
};

// The first error sticks, later calls do nothing, and Finish returns it.
class GraphBuilder {
 public:
  GraphBuilder(Random random, int input_sets);
  GraphBuilder(GraphBuilder&&) noexcept;
  ~GraphBuilder();

  // Returns the tensor for a node to read: for kFp16 and kSparse, that is the output of a node
  // which this adds too. `earlier` are the node's inputs so far, which Scaling::Bias,
  // Scaling::LikeInput and Source::kRepeat refer to. -1 for kOmitted and kAbsent.
  int AddTensor(const TensorRecipe& recipe, const std::vector<int>& earlier = {});

  // Returns the node's outputs, or as many -1 after an error.
  std::vector<int> AddNode(TfLiteBuiltinOperator op, const Options& options,
                           const std::vector<int>& inputs,
                           const std::vector<OutputRecipe>& outputs);

  // The same for a node whose outputs nothing will read, and whose operands are known to be valid.
  // It is run only if a scale depends on that.
  std::vector<int> AddLastNode(TfLiteBuiltinOperator op, const Options& options,
                               const std::vector<int>& inputs,
                               const std::vector<OutputRecipe>& outputs);

  // In real numbers, over all input sets. Empty for -1.
  std::vector<double> ValuesOf(int tensor) const;

  const Graph& graph() const;
  const absl::Status& status() const;

  absl::StatusOr<Sample> Finish(const std::vector<int>& outputs) &&;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace delcheck
