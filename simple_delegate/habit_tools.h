// What faults and quirks are written with.
#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <vector>

#include "simple_delegate/habit.h"

namespace delcheck::fake {

using Operators = std::initializer_list<TfLiteBuiltinOperator>;

bool Is(const Step& step, Operators ops);
bool IsArithmetic(const Step& step);  // ADD, SUB, MUL or DIV.
bool HasWeights(const Step& step);    // CONV_2D, DEPTHWISE_CONV_2D or FULLY_CONNECTED.

// The first step with one of these operators, or null.
const Step* FindStep(const Partition& partition, Operators ops);
// The step that writes a tensor, or null if it comes from outside the partition.
const Step* Producer(const Partition& partition, int tensor);
// The steps that read a tensor, in order.
std::vector<const Step*> Readers(const Partition& partition, int tensor);

// The host's own record of a node, or null if the host refuses.
TfLiteNode* HostNode(TfLiteContext* context, int node);

template <typename Params, typename Edit>
void EditOptions(NodeRun& run, Edit edit) {
  auto params = run.call.options.As<Params>();
  edit(params);
  run.call.options = params;
}

template <typename Change>
void ChangeEach(std::vector<double>& values, Change change) {
  for (double& value : values) value = change(value);
}

inline bool OutputIs(const NodeRun& run, TfLiteType type) {
  return run.call.outputs[0].type == type;
}

// Keeps float32 tensors in a shorter format.
template <double (*kRound)(double)>
struct RoundsTensors : Habit {
  void BeforeNode(Partition& /*partition*/, NodeRun& run) override {
    for (int i = 0; i < static_cast<int>(run.call.inputs.size()); ++i) {
      const Operand* input = run.call.inputs[i];
      if (input != nullptr && input->type == kTfLiteFloat32) ChangeEach(run.Edit(i).values, kRound);
    }
  }
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    if (OutputIs(run, kTfLiteFloat32)) ChangeEach(run.results[0].values, kRound);
  }
};

// Whether both the data and the output are quantized: dynamic-range nodes are not.
bool IsFullyQuantized(const NodeRun& run);

// One step of a quantized first output, in real units.
inline double OutputStep(const NodeRun& run) { return run.call.outputs[0].quantization.scales[0]; }

// Recomputes a float32 CONV_2D or FULLY_CONNECTED. `sum` gets the products of one output element,
// each rounded to float32, and then the bias. Does nothing to any other node.
void RedoSums(NodeRun& run, const std::function<float(const std::vector<float>&)>& sum);

// Overwrites the start of `to` with as much of `from` as fits.
void CopyWhatFits(const Bytes& from, Bytes& to);

// Reads memory in a way that no optimizer removes.
void Touch(const void* data, size_t bytes);

}  // namespace delcheck::fake
