#include "simple_delegate/partition.h"

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::fake {
namespace {

bool IsReadable(const TfLiteTensor& tensor) {
  return IsNumeric(tensor.type) && (tensor.quantization.type == kTfLiteNoQuantization ||
                                    tensor.quantization.type == kTfLiteAffineQuantization ||
                                    tensor.quantization.type == kTfLiteBlockwiseQuantization);
}

// Adds what a shape rule needs of the step's inputs: formats, and the values of shape operands.
absl::Status DescribeInputs(const TfLiteContext& context, const Step& step, Operands& operands) {
  const Kernel* kernel = FindKernel(step.op);
  if (kernel == nullptr) return absl::UnimplementedError("the operator has no reference kernel");
  for (int position = 0; position < static_cast<int>(step.inputs.size()); ++position) {
    const int index = step.inputs[position];
    if (index == kTfLiteOptionalTensor) continue;
    const TfLiteTensor& tensor = context.tensors[index];
    if (!IsReadable(tensor)) return absl::UnimplementedError("an input holds no plain numbers");
    if (absl::c_linear_search(kernel->shape_inputs, position)) {
      if (!IsConstant(tensor)) return absl::UnimplementedError("a shape operand is not constant");
      DELCHECK_ASSIGN_OR_RETURN(operands[index], LoadOperand(tensor));
    } else if (operands.count(index) == 0) {
      operands[index] = LoadOperand(FormatOf(tensor, &context), nullptr, IsConstant(tensor));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<int> Partition::RuntimeInputs() const {
  std::vector<int> found;
  for (const int index : inputs) {
    if (!IsConstant(tensor(index))) found.push_back(index);
  }
  return found;
}

std::vector<int> Partition::InteriorTensors() const {
  std::vector<int> found;
  for (const Step& step : steps) {
    for (const int index : step.outputs) {
      if (!absl::c_linear_search(outputs, index)) found.push_back(index);
    }
  }
  return found;
}

absl::StatusOr<NodeRun> NodeRun::Create(const TfLiteContext& context, const Step& step,
                                        const Operands& values, const Operands& constants) {
  NodeRun run(step);
  run.call.op = step.op;
  run.call.options = step.options;
  for (const int index : step.inputs) {
    const Operands& source = values.count(index) > 0 ? values : constants;
    const auto found = source.find(index);
    run.call.inputs.push_back(found == source.end() ? nullptr : &found->second);
  }
  for (const int index : step.outputs) run.call.outputs.push_back(FormatOf(context.tensors[index]));
  for (const int index : step.intermediates)
    run.call.intermediates.push_back(FormatOf(context.tensors[index]));
  run.WidenFp16Constants();
  DELCHECK_RETURN_IF_ERROR(InferShapes(run.call));
  run.unedited_ = run.call;
  return run;
}

// A partition helper may have pointed a float32 node at the float16 constant behind a DEQUANTIZE.
void NodeRun::WidenFp16Constants() {
  const auto is_fp16 = [](const TensorFormat& format) { return format.type == kTfLiteFloat16; };
  const auto is_runtime_fp16 = [&](const Operand* input) {
    return input != nullptr && !input->is_constant && is_fp16(*input);
  };
  if (call.op == kTfLiteBuiltinDequantize || absl::c_any_of(call.outputs, is_fp16) ||
      absl::c_any_of(call.inputs, is_runtime_fp16)) {
    return;
  }
  for (int i = 0; i < static_cast<int>(call.inputs.size()); ++i) {
    if (call.inputs[i] != nullptr && is_fp16(call.input(i))) Edit(i).type = kTfLiteFloat32;
  }
}

Operand& NodeRun::Edit(int position) {
  Operand& copy = copies_.emplace_back(call.input(position));
  call.inputs[position] = &copy;
  return copy;
}

absl::Status NodeRun::Compute() {
  if (!InferShapes(call).ok()) call = unedited_;
  DELCHECK_ASSIGN_OR_RETURN(results, delcheck::Compute(call));
  call.outputs = unedited_.outputs;
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    results[i].values.resize(ElementCount(call.outputs[i].shape));
  }
  return absl::OkStatus();
}

absl::StatusOr<Shapes> InferPartitionShapes(const TfLiteContext& context,
                                            const std::vector<Step>& steps) {
  Operands operands;
  Shapes shapes;
  for (const Step& step : steps) {
    DELCHECK_RETURN_IF_ERROR(DescribeInputs(context, step, operands));
    DELCHECK_ASSIGN_OR_RETURN(const NodeRun run, NodeRun::Create(context, step, operands, {}));
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      operands[step.outputs[i]] = LoadOperand(run.call.outputs[i], nullptr, /*is_constant=*/false);
      shapes[step.outputs[i]] = run.call.outputs[i].shape;
    }
  }
  return shapes;
}

absl::StatusOr<std::string> CheckRunnable(const TfLiteContext& context, const Step& step) {
  for (const int index : step.outputs) {
    // WHILE lists -1 in place of an output that it only passes through and that nothing reads.
    if (index == kTfLiteOptionalTensor || !IsReadable(context.tensors[index])) {
      return absl::UnimplementedError("an output holds no plain numbers");
    }
  }
  Operands operands;
  DELCHECK_RETURN_IF_ERROR(DescribeInputs(context, step, operands));
  DELCHECK_ASSIGN_OR_RETURN(const NodeRun run, NodeRun::Create(context, step, operands, {}));
  return TypeLabel(run.call);
}

}  // namespace delcheck::fake
