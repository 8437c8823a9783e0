// Preparing a subgraph, giving it memory and running it.
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {

using KernelStep = TensorTable::KernelStep;

TfLiteStatus Subgraph::PrepareOnly() {
  int last_prepared = 0;
  return PrepareFrom(0, plan_, last_prepared);
}

TfLiteStatus Subgraph::Allocate() {
  DELCHECK_RETURN_IF_FAILED(delegates_->Redo());
  if (state_ != State::kNotReady && !tensors_.AnyDynamic(inputs_)) {
    for (const auto& [tensor, bytes] : custom_bytes_) {
      DELCHECK_RETURN_IF_FAILED(CheckCustomAllocations({tensor}));
    }
    return kTfLiteOk;
  }
  unprepared_ = 0;
  DELCHECK_RETURN_IF_FAILED(PrepareNextStretch());
  state_ = State::kReady;
  return tensors_.ResetVariables();
}

TfLiteStatus Subgraph::Reallocate() {
  state_ = State::kNotReady;
  return Allocate();
}

void Subgraph::ReleaseArena() {
  state_ = State::kNotReady;
  unprepared_ = 0;
  arena_.ReleaseAll();
}

TfLiteStatus Subgraph::Invoke() {
  if (state_ == State::kNotReady) return host_.Fail("tensors must be allocated before Invoke");
  if (host_.kernels_running == 0) host_.budget.StartRun();
  for (int position = 0; position < static_cast<int>(plan_.size()); ++position) {
    if (position == unprepared_) DELCHECK_RETURN_IF_FAILED(PrepareNextStretch());
    DELCHECK_RETURN_IF_FAILED(InvokeAt(position));
  }
  return kTfLiteOk;
}

TfLiteStatus Subgraph::MakeOutputsReadable() {
  size_t bytes = 0;  // The caller copies a tensor as often as it is listed.
  for (const int tensor : outputs()) {
    DELCHECK_RETURN_IF_FAILED(MakeReadable(tensor));
    bytes += tensors_[tensor].bytes;
  }
  return host_.Report(host_.budget.CheckCopy(bytes));
}

// Stops after the first node whose output shapes are known only once it has run.
TfLiteStatus Subgraph::PrepareFrom(int first, const std::vector<int>& plan, int& last_prepared) {
  if (first == 0 && host_.kernels_running == 0) host_.budget.StartRun();
  // The arena looks at every tensor after each stretch.
  DELCHECK_RETURN_IF_FAILED(host_.Report(host_.budget.Spend(kStepsPerElement * tensors_.size())));
  if (first == 0) has_dynamic_tensors_ = tensors_.AnyDynamic(outputs());
  for (int position = first; position < static_cast<int>(plan.size()); ++position) {
    const int node = plan[position];
    const TfLiteStatus status = RunKernel(node, KernelStep::kPrepare);
    if (status != kTfLiteOk && status != kTfLiteOutputShapeNotKnown) return status;
    last_prepared = position;
    if (status != kTfLiteOk || tensors_.AnyDynamic(View(nodes_.node(node).outputs))) {
      has_dynamic_tensors_ = true;
      break;
    }
  }
  return kTfLiteOk;
}

TfLiteStatus Subgraph::PrepareNextStretch() {
  const int first = unprepared_;
  if (delegates_->NeedPropagatedShapes()) {
    // In mid-run the real runtime resumes the original plan at a position of the delegated one.
    int ignored = 0;
    DELCHECK_RETURN_IF_FAILED(PrepareFrom(first, OriginalPlan(), ignored));
  }
  int last = 0;
  DELCHECK_RETURN_IF_FAILED(PrepareFrom(first, plan_, last));

  if (first == 0) arena_.Survey(plan_, inputs_, outputs());
  DELCHECK_RETURN_IF_FAILED(arena_.Assign(plan_, first, last));
  if (first == 0) DELCHECK_RETURN_IF_FAILED(CheckCustomAllocations(inputs_));
  for (int position = first; position <= last && !plan_.empty(); ++position) {
    DELCHECK_RETURN_IF_FAILED(CheckCustomAllocations(View(nodes_.node(plan_[position]).outputs)));
  }
  unprepared_ = last + 1;
  return kTfLiteOk;
}

TfLiteStatus Subgraph::CheckCustomAllocations(absl::Span<const int> tensors) {
  for (const int tensor : tensors) {
    const auto given = custom_bytes_.find(tensor);
    if (given == custom_bytes_.end() || given->second >= tensors_[tensor].bytes) continue;
    return host_.Fail(absl::StrCat("the custom allocation of tensor ", tensor, " has ",
                                   given->second, " bytes, and ", tensors_[tensor].bytes,
                                   " are needed"));
  }
  return kTfLiteOk;
}

TfLiteStatus Subgraph::CheckInputsOf(int node) {
  const absl::Span<const int> inputs = View(nodes_.node(node).inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kTfLiteOptionalTensor) continue;
    DELCHECK_RETURN_IF_FAILED(CheckTensorIndex(inputs[i]));
    const TfLiteDelegate* holder = tensors_[inputs[i]].delegate;
    if (holder != nullptr && holder != nodes_.node(node).delegate) {
      DELCHECK_RETURN_IF_FAILED(MakeReadable(inputs[i]));
    }
    const TfLiteTensor& input = tensors_[inputs[i]];
    if (input.data.raw != nullptr || input.bytes == 0) continue;
    // RESHAPE ignores a shape operand that is no vector.
    const bool ignored = nodes_.registration(node).builtin_code == kTfLiteBuiltinReshape &&
                         i == 1 && View(input.dims).size() != 1;
    if (ignored || input.allocation_type == kTfLiteNonCpu) continue;
    return host_.Fail(
        absl::StrCat(nodes_.Label(node), ": input tensor ", inputs[i], " lacks data"));
  }
  return kTfLiteOk;
}

TfLiteStatus Subgraph::InvokeAt(int position) {
  const int node = plan_[position];
  DELCHECK_RETURN_IF_FAILED(CheckInputsOf(node));
  if (host_.is_cancelled && host_.is_cancelled()) return host_.Fail("the run was cancelled");
  if (host_.cancel_requested) {
    host_.Fail("the run was cancelled");
    return kTfLiteCancelled;
  }
  if (const TfLiteStatus status = RunKernel(node, KernelStep::kInvoke); status != kTfLiteOk) {
    return status == kTfLiteCancelled ? status : kTfLiteError;
  }
  if (tensors_.shape_changed() && tensors_.AnyDynamic(View(nodes_.node(node).outputs))) {
    if (unprepared_ > position + 1) arena_.ReleaseAfter(position);
    unprepared_ = position + 1;
  }
  if (host_.options.release_dynamic_tensors) FreeDeadDynamicTensors(position);
  return kTfLiteOk;
}

TfLiteStatus Subgraph::RunKernel(int node, KernelStep step) {
  const bool preparing = step == KernelStep::kPrepare;
  const int64_t errors_before = host_.error_count;
  DELCHECK_RETURN_IF_FAILED(host_.Report(host_.budget.Spend(kStepsPerNode)));
  DELCHECK_RETURN_IF_FAILED(tensors_.EnterKernel(step, nodes_.HasOurKernel(node)));
  ++host_.kernels_running;
  const TfLiteStatus status = preparing ? nodes_.Prepare(node) : nodes_.Invoke(node);
  --host_.kernels_running;
  tensors_.LeaveKernel();
  if (status == kTfLiteOk || (preparing && status == kTfLiteOutputShapeNotKnown)) return status;

  std::string message =
      absl::StrCat(nodes_.Label(node), " failed to ", preparing ? "prepare" : "invoke");
  if (host_.error_count != errors_before) absl::StrAppend(&message, ": ", host_.last_error);
  host_.Fail(std::move(message));
  return status;
}

void Subgraph::FreeDeadDynamicTensors(int position) {
  const TfLiteNode& node = nodes_.node(plan_[position]);
  for (const TfLiteIntArray* operands : {node.inputs, node.outputs}) {
    for (const int tensor : View(operands)) {
      if (!arena_.DiesAt(tensor, position)) continue;
      TfLiteTensor& record = tensors_[tensor];
      if (record.allocation_type == kTfLiteDynamic && HasFixedElementSize(record.type)) {
        tensors_.FreeHeapData(record);
      }
    }
  }
}

}  // namespace delcheck
