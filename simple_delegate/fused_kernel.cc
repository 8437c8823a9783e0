#include "simple_delegate/fused_kernel.h"

#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "simple_delegate/compiler.h"

namespace delcheck::fake {

FusedKernel::FusedKernel(const FakeConfig& config, DeviceBuffers& buffers,
                         const std::vector<std::unique_ptr<Habit>>& habits)
    : config_(config), buffers_(buffers) {
  for (const auto& habit : habits) habits_.push_back(habit->Clone());
}

absl::Status FusedKernel::FailIfAsked(int option, const char* callback) const {
  if ((config_.options & option) == 0) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("the fake delegate was told to fail in ", callback));
}

absl::Status FusedKernel::Init(TfLiteContext* context, const TfLiteDelegateParams& params) {
  DELCHECK_RETURN_IF_ERROR(FailIfAsked(SimpleDelegateOptions::kFailOnInit, "init"));
  partition_.context = context;
  partition_.delegate = params.delegate;
  partition_.inputs = ToVector(params.input_tensors);
  partition_.outputs = ToVector(params.output_tensors);
  for (const int node : ToVector(params.nodes_to_replace)) {
    DELCHECK_ASSIGN_OR_RETURN(partition_.steps.emplace_back(), ReadStep(context, node));
  }
  for (const auto& habit : habits_) DELCHECK_RETURN_IF_ERROR(habit->OnInit(partition_));
  return partition_.compiles_lazily ? absl::OkStatus() : Compile();
}

absl::Status FusedKernel::Compile() {
  DELCHECK_ASSIGN_OR_RETURN(const bool from_cache, CompilePartition(config_, partition_));
  for (const auto& habit : habits_) habit->AfterCompile(partition_, from_cache);
  compiled_ = true;
  return absl::OkStatus();
}

absl::Status FusedKernel::Prepare() {
  DELCHECK_RETURN_IF_ERROR(FailIfAsked(SimpleDelegateOptions::kFailOnPrepare, "prepare"));
  DELCHECK_ASSIGN_OR_RETURN(Shapes shapes,
                            InferPartitionShapes(*partition_.context, partition_.steps));
  for (const int index : partition_.InteriorTensors()) shapes.erase(index);
  for (const auto& habit : habits_) DELCHECK_RETURN_IF_ERROR(habit->OnPrepare(partition_, shapes));
  for (const auto& [index, shape] : shapes) DELCHECK_RETURN_IF_ERROR(PrepareOutput(index, shape));
  return absl::OkStatus();
}

absl::Status FusedKernel::PrepareOutput(int index, const Shape& shape) {
  TfLiteTensor& tensor = partition_.tensor(index);
  if (config_.buffer_handles && tensor.buffer_handle == kTfLiteNullBufferHandle) {
    tensor.buffer_handle = buffers_.Allocate();
  }
  if ((config_.options & SimpleDelegateOptions::kSetOutputTensorDynamic) != 0 &&
      tensor.allocation_type == kTfLiteArenaRw) {
    tensor.allocation_type = kTfLiteDynamic;
    tensor.data.data = nullptr;
  }
  if ((config_.options & SimpleDelegateOptions::kAutomaticShapePropagation) == 0) {
    return Resize(partition_.context, index, shape);
  }
  if (ToVector(tensor.dims) == shape) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the shape ", ShapeText(shape), " was not propagated to tensor ", index,
                   ", which is ", ShapeText(ToVector(tensor.dims))));
}

absl::Status FusedKernel::Invoke() {
  DELCHECK_RETURN_IF_ERROR(FailIfAsked(SimpleDelegateOptions::kFailOnInvoke, "invoke"));
  if (!compiled_) DELCHECK_RETURN_IF_ERROR(Compile());
  Operands values;
  for (const int index : partition_.RuntimeInputs()) {
    DELCHECK_ASSIGN_OR_RETURN(values[index], ReadInput(index));
  }
  for (const auto& habit : habits_) DELCHECK_RETURN_IF_ERROR(habit->OnInvoke(partition_, values));
  Arrays outputs;
  for (const Step& step : partition_.steps) {
    DELCHECK_RETURN_IF_ERROR(RunStep(step, values, outputs));
  }
  for (const auto& habit : habits_) habit->OnStore(partition_, outputs);
  for (const auto& [index, array] : outputs) DELCHECK_RETURN_IF_ERROR(WriteOutput(index, array));
  for (const auto& habit : habits_) habit->AfterInvoke(partition_);
  return absl::OkStatus();
}

bool FusedKernel::HasOwnHandle(const TfLiteTensor& tensor) const {
  return tensor.delegate == partition_.delegate && tensor.buffer_handle != kTfLiteNullBufferHandle;
}

// The host does not refresh a stale tensor for a node of the delegate that holds its contents.
absl::StatusOr<Operand> FusedKernel::ReadInput(int index) const {
  const TfLiteTensor& tensor = partition_.tensor(index);
  if (!tensor.data_is_stale || !HasOwnHandle(tensor)) return LoadOperand(tensor);
  const std::optional<Bytes> bytes = buffers_.Read(tensor.buffer_handle);
  if (!bytes || bytes->size() != tensor.bytes) {
    return absl::FailedPreconditionError(
        absl::StrCat("the buffer handle of tensor ", index, " does not hold its contents"));
  }
  return LoadOperand(FormatOf(tensor), bytes->data(), /*is_constant=*/false);
}

absl::Status FusedKernel::RunStep(const Step& step, Operands& values, Arrays& outputs) {
  DELCHECK_ASSIGN_OR_RETURN(
      NodeRun run, NodeRun::Create(*partition_.context, step, values, partition_.constants));
  const bool has_habits = config_.fault_node.value_or(step.node) == step.node;
  if (has_habits) {
    for (const auto& habit : habits_) habit->BeforeNode(partition_, run);
  }
  DELCHECK_RETURN_IF_ERROR(run.Compute());
  if (has_habits) {
    for (const auto& habit : habits_) habit->AfterNode(partition_, run);
  }

  std::vector<int> written = step.outputs;
  std::vector<TensorFormat> formats = run.call.outputs;
  for (const int position : FindKernel(step.op)->state_inputs) {
    written.push_back(step.inputs[position]);
    formats.push_back(run.call.input(position));
  }
  for (size_t i = 0; i < written.size(); ++i) {
    Array array = {formats[i].type, formats[i].shape, StoredBytes(run.results[i], formats[i])};
    values[written[i]] = LoadOperand(formats[i], array.bytes.data(), /*is_constant=*/false);
    const bool is_variable = i >= step.outputs.size();
    if (is_variable || absl::c_linear_search(partition_.outputs, written[i])) {
      outputs[written[i]] = std::move(array);
    }
  }
  return absl::OkStatus();
}

absl::Status FusedKernel::WriteOutput(int index, const Array& array) {
  if (partition_.tensor(index).allocation_type == kTfLiteDynamic) {
    DELCHECK_RETURN_IF_ERROR(Resize(partition_.context, index, array.shape));
  }
  TfLiteTensor& tensor = partition_.tensor(index);
  if (array.bytes.size() > tensor.bytes || (tensor.data.data == nullptr && tensor.bytes > 0)) {
    return absl::FailedPreconditionError(
        absl::StrCat("tensor ", index, " has no room for ", array.bytes.size(), " bytes"));
  }
  if (HasOwnHandle(tensor)) {
    buffers_.Write(tensor.buffer_handle, array.bytes);
    tensor.data_is_stale = true;
  } else {
    absl::c_copy(array.bytes, tensor.data.uint8);
  }
  return absl::OkStatus();
}

void FusedKernel::Free() {
  // Undoing a delegation leaves stale flags set, and the host would copy our old results over the
  // CPU's new ones.
  for (const int index : partition_.outputs) {
    TfLiteTensor& tensor = partition_.tensor(index);
    if (HasOwnHandle(tensor)) tensor.data_is_stale = false;
  }
  for (const auto& habit : habits_) habit->OnFree(partition_);
}

}  // namespace delcheck::fake
