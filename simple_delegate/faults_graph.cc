// Faults that leave each operator right on its own: they need a graph, or another delegate.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

// The members of `boundary`, in the order in which the steps name them in `list`.
std::vector<int> InOrderOfUse(const Partition& partition, std::vector<int> Step::* list,
                              const std::vector<int>& boundary) {
  std::vector<int> ordered;
  for (const Step& step : partition.steps) {
    for (const int index : step.*list) {
      if (absl::c_linear_search(boundary, index) && !absl::c_linear_search(ordered, index)) {
        ordered.push_back(index);
      }
    }
  }
  return ordered;
}

bool IsComputedInside(const Partition& partition, int tensor) {
  const Step* producer = Producer(partition, tensor);
  return producer != nullptr && !Is(*producer, {kTfLiteBuiltinDequantize, kTfLiteBuiltinDensify});
}

void AssumeOutputOrder(Partition& partition, Arrays& outputs) {
  const std::vector<int> computed = InOrderOfUse(partition, &Step::outputs, partition.outputs);
  const Arrays right = outputs;
  for (size_t i = 0; i < computed.size(); ++i) {
    CopyWhatFits(right.at(computed[i]).bytes, outputs[partition.outputs[i]].bytes);
  }
}

struct AssumesInputOrder : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    const std::vector<int> listed = partition.RuntimeInputs();
    const std::vector<int> used = InOrderOfUse(partition, &Step::inputs, listed);
    const Operands right = inputs;
    for (size_t i = 0; i < used.size(); ++i) {
      const Operand& given = right.at(listed[i]);
      if (given.shape == inputs[used[i]].shape) inputs[used[i]].values = given.values;
    }
    return absl::OkStatus();
  }
};

void HideExposedIntermediates(Partition& partition, Arrays& outputs) {
  for (const int index : partition.outputs) {
    if (IsComputedInside(partition, index) && !Readers(partition, index).empty()) {
      absl::c_fill(outputs[index].bytes, 0);
    }
  }
}

// The clamp is folded into the producer, whoever else needs the unclamped tensor.
struct FusesSharedActivation : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    for (const Step* reader : Readers(partition, run.step.outputs[0])) {
      if (Is(*reader, {kTfLiteBuiltinRelu, kTfLiteBuiltinRelu6})) {
        run.results[0].lowest = std::max(run.results[0].lowest, 0.0);
      }
    }
  }
};

// A factor is folded into the weights before it, and so ends up on the wrong side of their clamp.
struct FoldsFactorPastActivation : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    const std::vector<const Step*> readers = Readers(partition, run.step.outputs[0]);
    if (!HasWeights(run.step) || readers.size() != 1 || !Is(*readers[0], {kTfLiteBuiltinMul}))
      return;
    if (partition.constants.count(readers[0]->inputs[1]) > 0) run.results[0].lowest = -kInfinity;
  }
};

// Two pools of one tensor are merged as equal, whatever their windows.
void MergeUnlikePools(Partition& partition, NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinMaxPool2d})) return;
  const Step& first = *Readers(partition, run.step.inputs[0]).front();
  if (Is(first, {kTfLiteBuiltinMaxPool2d})) run.call.options = first.options;
}

void FusePadAtOneEnd(Partition& partition, NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinPad})) return;
  const std::vector<const Step*> readers = Readers(partition, run.step.outputs[0]);
  if (readers.empty() || !HasWeights(*readers[0])) return;
  std::vector<double>& paddings = run.Edit(1).values;
  for (size_t i = 0; i < paddings.size(); i += 2) paddings[i + 1] += std::exchange(paddings[i], 0);
}

// Calls `spoil` on each input of a node that an earlier node of the partition has read too.
template <typename Spoil>
void ForEachRereadInput(const Partition& partition, NodeRun& run, Spoil spoil) {
  for (int i = 0; i < static_cast<int>(run.step.inputs.size()); ++i) {
    const int index = run.step.inputs[i];
    if (index != kTfLiteOptionalTensor && Readers(partition, index)[0] != &run.step) spoil(i);
  }
}

void RepackSharedConstant(Partition& partition, NodeRun& run) {
  ForEachRereadInput(partition, run, [&](int i) {
    const Operand& input = run.call.input(i);
    const bool is_data = input.type == kTfLiteFloat32 || IsQuantized(input);
    if (input.is_constant && is_data) absl::c_reverse(run.Edit(i).values);
  });
}

struct RecyclesBufferEarly : Habit {
  void BeforeNode(Partition& partition, NodeRun& run) override {
    ForEachRereadInput(partition, run, [&](int i) {
      if (IsComputedInside(partition, run.step.inputs[i]) &&
          latest.size() == run.call.input(i).values.size()) {
        run.Edit(i).values = latest;
      }
    });
  }
  void AfterNode(Partition& /*partition*/, NodeRun& run) override {
    latest = run.results[0].values;
  }
  std::vector<double> latest;
};

void ConnectTensorOnce(Partition& partition, NodeRun& run) {
  const std::vector<int>& inputs = run.step.inputs;
  if (inputs.size() > 1 && inputs[0] == inputs[1] && IsComputedInside(partition, inputs[0])) {
    absl::c_fill(run.Edit(1).values, 0);
  }
}

void FoldFp16ForItselfOnly(Partition& partition, Arrays& outputs) {
  for (const int index : partition.outputs) {
    const Step& step = *Producer(partition, index);
    if (step.op == kTfLiteBuiltinDequantize && partition.steps.size() > 1 &&
        IsConstant(partition.tensor(step.inputs[0]))) {
      absl::c_fill(outputs[index].bytes, 0);
    }
  }
}

struct KeepsVariablesPrivate : Habit {
  absl::Status OnInvoke(Partition& /*partition*/, Operands& inputs) override {
    for (const auto& [index, array] : variables) {
      inputs[index] = LoadOperand(inputs[index], array.bytes.data(), /*is_constant=*/false);
    }
    return absl::OkStatus();
  }
  void OnStore(Partition& partition, Arrays& outputs) override {
    for (const int index : partition.inputs) {
      if (auto variable = outputs.extract(index)) variables[index] = std::move(variable.mapped());
    }
  }
  absl::Status OnPrepare(Partition& /*partition*/, Shapes& /*outputs*/) override {
    variables.clear();
    return absl::OkStatus();
  }
  Arrays variables;
};

// Channels are padded to a multiple of four, and only an upload clears the padding.
struct SumsDirtyPaddingLanes : Habit {
  void AfterNode(Partition& partition, NodeRun& run) override {
    if (!HasWeights(run.step) || !IsComputedInside(partition, run.step.inputs[0])) return;
    const Operand& input = run.call.input(0);
    if (input.values.empty() || input.rank() == 0 || input.shape.back() % 4 == 0) return;
    ChangeEach(run.results[0].values, [&](double value) { return value + input.values.back(); });
  }
};

struct TakesForeignTensorsForItsOwn : Habit {
  absl::Status OnInvoke(Partition& partition, Operands& inputs) override {
    for (auto& [index, input] : inputs) {
      const TfLiteDelegate* owner = partition.tensor(index).delegate;
      if (owner != nullptr && owner != partition.delegate) absl::c_fill(input.values, 0);
    }
    return absl::OkStatus();
  }
};

absl::StatusOr<std::vector<int>> DelegateNodes(const Claim& claim) {
  std::vector<int> nodes;
  for (const int node : claim.plan) {
    DELCHECK_ASSIGN_OR_RETURN(const Step step, ReadStep(claim.context, node));
    if (step.op == kTfLiteBuiltinDelegate) nodes.push_back(node);
  }
  return nodes;
}

absl::Status RefuseDelegatedGraph(Claim& claim) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<int> nodes, DelegateNodes(claim));
  return nodes.empty() ? absl::OkStatus() : absl::UnimplementedError("unknown operator DELEGATE");
}

absl::Status ClaimDelegateNodes(Claim& claim) {
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<int> nodes, DelegateNodes(claim));
  claim.nodes.insert(claim.nodes.end(), nodes.begin(), nodes.end());
  return absl::OkStatus();
}

absl::Status TagEveryTensor(Claim& claim) {
  for (size_t i = 0; i < claim.context->tensors_size; ++i) {
    TfLiteTensor& tensor = claim.context->tensors[i];
    if (tensor.delegate == nullptr) tensor.delegate = claim.delegate;
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<FakeFault> GraphFaults() {
  using Class = DefectClass;
  constexpr const char* kValue = "partition.wrong-value";
  constexpr const char* kConflict = "pairwise.conflict";
  return {
      {"assumes-output-order", Make<AtStore<AssumeOutputOrder>>, Class::kBoundaries, kValue,
       "partitioning/fan-out/float32/*",
       "A partition's outputs are taken to be listed in the order that they are computed."},
      {"assumes-input-order", Make<AssumesInputOrder>, Class::kBoundaries, kValue,
       "partitioning/islands/float32/*",
       "A partition's inputs are taken to be listed in the order that they are read."},
      {"hides-intermediates", Make<AtStore<HideExposedIntermediates>>, Class::kBoundaries, kValue,
       "partitioning/chain/float32/*",
       "An output that the partition also reads itself comes out as zeros."},
      {"repacks-shared-constant", Make<BeforeEachNode<RepackSharedConstant>>, Class::kBoundaries,
       kValue, "partitioning/shared-constants/float32/*",
       "A constant that two nodes share is reordered twice."},
      {"recycles-buffer-early", Make<RecyclesBufferEarly>, Class::kBoundaries, kValue,
       "partitioning/diamond/float32/*",
       "An inner tensor's buffer is reused after its first reader, not its last."},
      {"connects-tensor-once", Make<BeforeEachNode<ConnectTensorOnce>>, Class::kBoundaries, kValue,
       "partitioning/used-twice/float32/*",
       "A node that reads an inner tensor twice gets zeros the second time."},
      {"folds-fp16-for-itself", Make<AtStore<FoldFp16ForItselfOnly>>, Class::kBoundaries, kValue,
       "partitioning/fp16-shared/float32/*",
       "A float16 constant is folded away although a node across the cut reads it."},
      {"private-variables", Make<KeepsVariablesPrivate>, Class::kStaleState, kValue,
       "partitioning/between-cpu-nodes/*RNN",
       "Variable tensors are updated on the device only, where the CPU cannot see them."},
      {"fuses-shared-activation", Make<FusesSharedActivation>, Class::kFusions, kValue,
       "partitioning/pair/float32/*+RELU,*",
       "RELU is fused into a node whose result is needed elsewhere too."},
      {"fuses-pad-at-one-end", Make<BeforeEachNode<FusePadAtOneEnd>>, Class::kFusions, kValue,
       "partitioning/pair/float32/PAD+*",
       "PAD is fused into a convolution with all of its padding at the end."},
      {"folds-factor-past-activation", Make<FoldsFactorPastActivation>, Class::kFusions, kValue,
       "networks/convolution-scaled/float32/*",
       "A constant factor is folded into weights although an activation lies between them."},
      {"merges-unlike-pools", Make<BeforeEachNode<MergeUnlikePools>>, Class::kFusions, kValue,
       "networks/copies/float32/MAX_POOL_2D,*",
       "Two pools of one tensor are merged although their windows differ."},
      {"dirty-padding-lanes", Make<SumsDirtyPaddingLanes>, Class::kLayout, kValue,
       "partitioning/pair/float32/ADD+*",
       "A convolution sums what the node before it left in the padding channels."},
      {"foreign-tensor-as-own", Make<TakesForeignTensorsForItsOwn>, Class::kBoundaries,
       "pairwise.wrong-value", "pairwise/after-static/float32/*",
       "Another delegate's output is taken to be on this one's device, and not uploaded."},
      {"refuses-delegated-graph", Make<AtClaim<RefuseDelegatedGraph>>, Class::kLifecycle, kConflict,
       "pairwise/after-static/float32/*",
       "Prepare fails when the plan holds another delegate's node."},
      {"claims-delegate-nodes", Make<AtClaim<ClaimDelegateNodes>>, Class::kLifecycle, kConflict,
       "pairwise/after-static/float32/*", "Another delegate's nodes are claimed too."},
      {"tags-every-tensor",
       Make<AtClaim<TagEveryTensor>>,
       Class::kLifecycle,
       kConflict,
       "pairwise/before-static/float32/*",
       "Every tensor is marked as this delegate's, so no later one can write any.",
       {"ops=ADD,CONV_2D"}},
  };
}

}  // namespace delcheck::fake
