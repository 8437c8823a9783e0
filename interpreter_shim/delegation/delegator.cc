#include "interpreter_shim/delegation/delegator.h"

#include <map>
#include <utility>

#include "absl/algorithm/container.h"

namespace delcheck {
namespace {

using State = Subgraph::State;

bool IsStatic(int64_t flags) { return (flags & kTfLiteDelegateFlagsAllowDynamicTensors) == 0; }

bool PromisesWholeGraph(int64_t flags) {
  return (flags & kTfLiteDelegateFlagsHintFullyDelegatedToSingleDelegate) != 0;
}

TfLiteStatus Refuse(Host& host, const char* reason) {
  host.Fail(reason);
  return kTfLiteApplicationError;
}

}  // namespace

TfLiteStatus Delegator::Apply(TfLiteDelegate* delegate) {
  if (delegate == nullptr) {
    graph_.host().Fail("the delegate is null");
    return kTfLiteDelegateError;
  }
  DELCHECK_RETURN_IF_FAILED(Redo());
  const int64_t flags = DelegateCaller::Flags(*delegate);
  const State entry_state = graph_.state();
  if (entry_state == State::kFrozen) {
    graph_.set_state(State::kNotReady);
  } else if (IsStatic(flags) && !PromisesWholeGraph(flags)) {
    DELCHECK_RETURN_IF_FAILED(RequireStaticShapes());
  }

  offered_ = true;
  editor_.Open();
  const TfLiteStatus status = graph_.caller().Prepare(*delegate);
  editor_.Close();
  DELCHECK_RETURN_IF_FAILED(RollBackUnlessOk(status));
  if (PromisesWholeGraph(flags) && !IsFullyDelegated()) {
    return Refuse(graph_.host(),
                  "the delegate's flags promise the whole graph, but it left nodes out");
  }
  DELCHECK_RETURN_IF_FAILED(Settle(flags, entry_state));
  applied_.push_back(delegate);
  return kTfLiteOk;
}

TfLiteStatus Delegator::RemoveAll() {
  Undo();
  applied_.clear();
  undone_ = false;
  return graph_.Reallocate();
}

void Delegator::Undo() {
  if (!std::exchange(offered_, false)) return;
  NodeTable& nodes = graph_.nodes();
  const int original_count = static_cast<int>(graph_.source().nodes.size());
  for (const int index : graph_.plan()) {
    if (index >= original_count && nodes.node(index).delegate != nullptr) nodes.Free(index);
  }
  graph_.plan() = graph_.OriginalPlan();
  nodes.DropFrom(original_count, !graph_.host().options.leak_abandoned_kernels);
  RestoreFloat32Inputs();
  for (const std::unique_ptr<Subgraph>& any : graph_.host().subgraphs) Of(*any).skippable_ = false;
  graph_.set_state(State::kNotReady);
  undone_ = true;
}

TfLiteStatus Delegator::Redo() {
  if (!std::exchange(undone_, false)) return kTfLiteOk;
  for (TfLiteDelegate* delegate : std::exchange(applied_, {})) {
    DELCHECK_RETURN_IF_FAILED(Apply(delegate));
  }
  return kTfLiteOk;
}

bool Delegator::NeedPropagatedShapes() const {
  return offered_ && absl::c_any_of(applied_, [](TfLiteDelegate* delegate) {
           return (DelegateCaller::Flags(*delegate) &
                   kTfLiteDelegateFlagsRequirePropagatedShapes) != 0;
         });
}

bool Delegator::IsFullyDelegated() const {
  return absl::c_all_of(
      graph_.plan(), [this](int index) { return graph_.nodes().node(index).delegate != nullptr; });
}

// Also brings every shape up to date, so that the delegate sees them right.
TfLiteStatus Delegator::RequireStaticShapes() {
  DELCHECK_RETURN_IF_FAILED(graph_.PrepareOnly());
  if (!graph_.has_dynamic_tensors()) return kTfLiteOk;
  DELCHECK_RETURN_IF_FAILED(graph_.Reallocate());
  return Refuse(graph_.host(), "the graph has a dynamic tensor, which the delegate does not allow");
}

// Leaves the graph as ready as it was, and frozen if any of its delegates is static.
TfLiteStatus Delegator::Settle(int64_t flags, State entry_state) {
  const bool freezes = IsStatic(flags) || entry_state == State::kFrozen;
  if (!IsStatic(flags) && entry_state == State::kFrozen) {
    DELCHECK_RETURN_IF_FAILED(RollBackUnlessOk(graph_.PrepareOnly()));
    if (graph_.has_dynamic_tensors()) {
      DELCHECK_RETURN_IF_FAILED(RemoveAll());
      return Refuse(graph_.host(), "the delegate made a tensor dynamic after a static delegate");
    }
  }
  const bool allocates =
      IsStatic(flags) ? !PromisesWholeGraph(flags) : entry_state != State::kNotReady;
  if (allocates) DELCHECK_RETURN_IF_FAILED(RollBackUnlessOk(graph_.Reallocate()));
  if (freezes) graph_.set_state(State::kFrozen);
  return kTfLiteOk;
}

TfLiteStatus Delegator::RollBackUnlessOk(TfLiteStatus status) {
  if (status == kTfLiteOk) return kTfLiteOk;
  DELCHECK_RETURN_IF_FAILED(RemoveAll());
  return kTfLiteDelegateError;
}

// An fp16 delegate points the nodes that it claims at the constants behind their DEQUANTIZE nodes.
void Delegator::RestoreFloat32Inputs() {
  const NodeTable& nodes = graph_.nodes();
  const TensorTable& tensors = graph_.tensors();
  const auto dequantizes = [&](int index) {
    return nodes.registration(index).builtin_code == kTfLiteBuiltinDequantize;
  };
  std::map<int, int> float32_of;
  for (const int index : graph_.plan()) {
    const TfLiteNode& node = nodes.node(index);
    if (!dequantizes(index) || node.inputs->size != 1 || node.outputs->size != 1) continue;
    const int input = node.inputs->data[0];
    if (tensors.contains(input) && tensors[input].type == kTfLiteFloat16) {
      float32_of[input] = node.outputs->data[0];
    }
  }
  for (const int index : graph_.plan()) {
    if (dequantizes(index)) continue;
    TfLiteIntArray& inputs = *nodes.node(index).inputs;
    for (int i = 0; i < inputs.size; ++i) {
      const auto mapped = float32_of.find(inputs.data[i]);
      if (mapped != float32_of.end()) inputs.data[i] = mapped->second;
    }
  }
}

}  // namespace delcheck
