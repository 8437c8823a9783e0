// One graph with its context: preparing it, giving it memory and running it.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/abi/host_context.h"
#include "interpreter_shim/runtime/arena.h"
#include "interpreter_shim/runtime/node_table.h"
#include "interpreter_shim/runtime/tensor_table.h"

namespace delcheck {

// All that a subgraph needs to know of the delegates applied to it. See delegation/.
class AppliedDelegates {
 public:
  virtual ~AppliedDelegates() = default;

  // Back to the model's own plan, until Redo applies the same delegates again.
  virtual void Undo() = 0;
  virtual TfLiteStatus Redo() = 0;

  // Whether replaced nodes must still be prepared, for the sake of their output shapes.
  virtual bool NeedPropagatedShapes() const = 0;

  // The interpreter is to pass over this subgraph when it applies a delegate.
  virtual void MarkSkippable() = 0;
};

class Subgraph final : public ContextOwner {
 public:
  enum class State { kNotReady, kReady, kFrozen };

  Subgraph(Host& host, int index);

  // The owner of a context that the host has handed out.
  static Subgraph& Of(const TfLiteContext* context);

  // Builds the tables from the host's model.
  absl::Status Load(std::unique_ptr<AppliedDelegates> delegates);
  // The part of destruction that calls kernels and delegates.
  void FreeKernelsAndHandles();

  Host& host() const { return host_; }
  int index() const { return index_; }
  const Graph& source() const { return host_.model.graphs[index_]; }
  TfLiteContext& context() { return context_; }
  TensorTable& tensors() { return tensors_; }
  NodeTable& nodes() { return nodes_; }
  AppliedDelegates& delegates() { return *delegates_; }
  DelegateCaller caller() { return {host_, context_, index_}; }

  const std::string& name() const override { return source().name; }
  // An input that DropUnusedInputs has dropped reads as -1.
  const std::vector<int>& inputs() const override { return inputs_; }
  const std::vector<int>& outputs() const override { return source().outputs; }
  const std::vector<int>& variables() const override { return variables_; }
  int nodes_size() const override { return nodes_.size(); }
  std::vector<int>& plan() { return plan_; }
  std::vector<int> OriginalPlan() const;

  State state() const { return state_; }
  void set_state(State state) { state_ = state; }
  // Whether the last preparation met a tensor whose shape is known only in mid-run.
  bool has_dynamic_tensors() const { return has_dynamic_tensors_; }

  // How often each tensor is read by the plan or listed as an output.
  std::vector<int> CountReaders();
  void DropUnusedInputs();

  TfLiteStatus SetTensorParameters(int tensor, const Tensor& parameters);
  TfLiteStatus ResizeInput(int tensor, const Shape& shape);
  TfLiteStatus SetCustomAllocation(int tensor, const TfLiteCustomAllocation& allocation,
                                   int64_t flags);
  TfLiteStatus SetBufferHandle(int tensor, TfLiteBufferHandle handle, TfLiteDelegate* delegate);
  TfLiteStatus MakeReadable(int tensor);
  TfLiteStatus CheckTensorIndex(int tensor);
  TfLiteStatus MarkSubgraphAsDelegationSkippable(int subgraph) override;

  // Prepares nodes as far as the first dynamic one, and assigns no memory.
  TfLiteStatus PrepareOnly();
  // Does nothing if the subgraph is ready.
  TfLiteStatus Allocate();
  TfLiteStatus Reallocate();
  void ReleaseArena();

  TfLiteStatus Invoke();
  TfLiteStatus MakeOutputsReadable();

 private:
  TfLiteStatus PrepareFrom(int first, const std::vector<int>& plan, int& last_prepared);
  TfLiteStatus PrepareNextStretch();
  TfLiteStatus CheckCustomAllocations(absl::Span<const int> tensors);
  TfLiteStatus CheckInputsOf(int node);
  TfLiteStatus InvokeAt(int position);
  TfLiteStatus RunKernel(int node, TensorTable::KernelStep step);
  void FreeDeadDynamicTensors(int position);

  Host& host_;
  int index_;
  HostContext context_ = {};
  Block decoy_;
  std::list<Tensor> new_parameters_;  // Tensors point into these, as they do into the model.
  TensorTable tensors_;
  NodeTable nodes_;
  Arena arena_;
  std::unique_ptr<AppliedDelegates> delegates_;

  std::vector<int> inputs_;
  std::vector<int> variables_;
  std::vector<int> plan_;
  std::map<int, size_t> custom_bytes_;  // By tensor.
  State state_ = State::kNotReady;
  int unprepared_ = 0;  // The plan position from which nodes lack their `prepare` and their memory.
  bool has_dynamic_tensors_ = true;  // Until a preparation shows otherwise.
};

}  // namespace delcheck
