// A claimed group of nodes, as the fakes hold it, and the running of one of its nodes.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/kernels/kernel.h"
#include "simple_delegate/host.h"

namespace delcheck::fake {

// Each is keyed by tensor index.
using Operands = std::map<int, Operand>;
using Shapes = std::map<int, Shape>;
using Arrays = std::map<int, Array>;

struct Partition {
  TfLiteContext* context = nullptr;
  TfLiteDelegate* delegate = nullptr;
  std::vector<Step> steps;
  std::vector<int> inputs;  // Constants and variables included.
  std::vector<int> outputs;
  Operands constants;  // Filled by compiling.
  bool compiles_lazily = false;

  // Looked up each time, because the host's table moves.
  TfLiteTensor& tensor(int index) const { return context->tensors[index]; }

  // The inputs that are not constants.
  std::vector<int> RuntimeInputs() const;
  // What the steps write and nothing outside reads. The host gives these no memory.
  std::vector<int> InteriorTensors() const;
};

// One step on its way through its reference kernel.
class NodeRun {
 public:
  // Takes each input from `values`, or else from `constants`, and infers the outputs' shapes.
  static absl::StatusOr<NodeRun> Create(const TfLiteContext& context, const Step& step,
                                        const Operands& values, const Operands& constants);
  NodeRun(NodeRun&&) = default;

  // Points the call at a private copy of an input, and returns that copy.
  Operand& Edit(int position);

  // Fills `results`. An edited call that the shape rule refuses runs unedited, and one that gives
  // other shapes has its results cut or padded to the true sizes.
  absl::Status Compute();

  const Step& step;
  Call call;
  std::vector<Result> results;  // One per output, then one per variable that the node updates.

 private:
  explicit NodeRun(const Step& of) : step(of) {}

  void WidenFp16Constants();

  Call unedited_;
  std::list<Operand> copies_;  // A list, so that the call's pointers stay valid.
};

// The shape of every tensor that `steps` write, given the present shapes of what they read.
absl::StatusOr<Shapes> InferPartitionShapes(const TfLiteContext& context,
                                            const std::vector<Step>& steps);

// The node's type label if a fake can run it: it has a reference kernel that accepts its types,
// and the operands that decide its outputs' shapes are constants.
absl::StatusOr<std::string> CheckRunnable(const TfLiteContext& context, const Step& step);

}  // namespace delcheck::fake
