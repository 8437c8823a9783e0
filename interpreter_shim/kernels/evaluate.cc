#include "interpreter_shim/kernels/evaluate.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/channels.h"
#include "interpreter_shim/kernels/ignored_activation.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pieces.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/sparsity.h"
#include "interpreter_shim/model/validate.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck {
namespace {

absl::Status WithOperatorName(const Call& call, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(call.custom_name.empty() ? OperatorName(call.op) : call.custom_name, ": ",
                       status.message())};
}

absl::Status NoKernel() { return absl::UnimplementedError("there is no reference kernel"); }

absl::Status CheckTaken(const Kernel& kernel, TfLiteType type) {
  if (IsNumeric(type) || (type == kTfLiteComplex64 && kernel.takes_complex) ||
      (type == kTfLiteString && kernel.moves_data))
    return absl::OkStatus();
  return absl::UnimplementedError(
      absl::StrCat("the reference kernel does not take ", TypeName(type), " tensors"));
}

absl::Status CheckBlocks(const Call& call, int position) {
  const bool are_weights = position == 1 && (call.op == kTfLiteBuiltinFullyConnected ||
                                             call.op == kTfLiteBuiltinEmbeddingLookup);
  if (call.input(position).quantization.block_size == 0 ||
      (are_weights && TypeLabel(call) == "dynamic-range"))
    return absl::OkStatus();
  return absl::UnimplementedError("the reference kernel does not take block-wise quantization");
}

absl::Status CheckOperands(const Kernel& kernel, const Call& call) {
  const int count = static_cast<int>(call.inputs.size());
  if (count < kernel.min_inputs || count > kernel.max_inputs) {
    const bool too_few = count < kernel.min_inputs;
    return absl::InvalidArgumentError(
        absl::StrCat("the node has ", count, " inputs, but takes at ", too_few ? "least " : "most ",
                     too_few ? kernel.min_inputs : kernel.max_inputs));
  }
  for (int i = 0; i < count; ++i) {
    if (call.inputs[i] != nullptr) {
      DELCHECK_RETURN_IF_ERROR(CheckTaken(kernel, call.input(i).type));
      DELCHECK_RETURN_IF_ERROR(CheckBlocks(call, i));
    } else if (i < kernel.min_inputs) {
      return absl::InvalidArgumentError(absl::StrCat("input ", i, " is left out, but is needed"));
    }
  }
  for (const int i : kernel.shape_inputs) {
    const Operand* input = call.optional_input(i);
    if (input != nullptr && input->values.size() != ElementCount(input->shape)) {
      return absl::FailedPreconditionError(
          absl::StrCat("input ", i, " decides a shape, but has no values yet"));
    }
  }
  for (const TensorFormat& output : call.outputs) {
    DELCHECK_RETURN_IF_ERROR(CheckTaken(kernel, output.type));
  }
  return Require(!call.outputs.empty(), "the node has no output");
}

absl::Status CheckOutputShape(const Shape& shape) {
  if (shape.size() <= kMaxRank && IsPossibleSize(shape)) return absl::OkStatus();
  const bool negative = absl::c_any_of(shape, [](int size) { return size < 0; });
  return absl::InvalidArgumentError(absl::StrCat(
      "an output would have the shape ", ShapeText(shape), negative ? "" : ", which is too large"));
}

absl::Status SetOutputShapes(Call& call) {
  const Kernel* kernel = KernelOf(call);
  if (kernel == nullptr) return NoKernel();
  DELCHECK_RETURN_IF_ERROR(CheckOperands(*kernel, call));
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Shape> shapes, kernel->shapes(call));
  if (shapes.size() != call.outputs.size()) {
    return absl::InvalidArgumentError(absl::StrCat("the node has ", call.outputs.size(),
                                                   " outputs, but must have ", shapes.size()));
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    DELCHECK_RETURN_IF_ERROR(CheckOutputShape(shapes[i]));
    call.outputs[i].shape = std::move(shapes[i]);
  }
  return absl::OkStatus();
}

// Which input holds the data that the operator works on. -1 where the output says it better.
int DataPosition(TfLiteBuiltinOperator op) {
  switch (op) {
    case kTfLiteBuiltinOneHot:
    case kTfLiteBuiltinQuantize:
    case kTfLiteBuiltinReadVariable:
      return -1;
    case kTfLiteBuiltinAssignVariable:
    case kTfLiteBuiltinEmbeddingLookup:
    case kTfLiteBuiltinFill:
    case kTfLiteBuiltinIf:
    case kTfLiteBuiltinScatterNd:
    case kTfLiteBuiltinSelect:
    case kTfLiteBuiltinSelectV2:
    case kTfLiteBuiltinSplit:
      return 1;
    case kTfLiteBuiltinConv3dTranspose:
    case kTfLiteBuiltinSparseToDense:
    case kTfLiteBuiltinTransposeConv:
      return 2;
    default:
      return 0;
  }
}

std::string LabelOf(TfLiteBuiltinOperator op, const std::vector<const TensorFormat*>& inputs,
                    const TensorFormat* output) {
  const int position = DataPosition(op);
  const bool has_input = position >= 0 && position < inputs.size() && inputs[position] != nullptr;
  const TensorFormat* data = has_input ? inputs[position] : output;
  if (data == nullptr) return "none";
  const bool reads_quantized = absl::c_any_of(
      inputs, [](const auto* input) { return input != nullptr && IsQuantized(*input); });
  const bool gives_float = output != nullptr && IsFloat(output->type);
  const bool float_data = IsFloat(data->type) || op == kTfLiteBuiltinEmbeddingLookup;
  return reads_quantized && float_data && gives_float ? "dynamic-range" : TypeName(data->type);
}

// Early converters stored dynamic-range weights as uint8, and the real kernels read those as int8.
auto AreSignedInTruth(const Call& call) {
  return [&call](const Operand* input) {
    return input != nullptr && input->type == kTfLiteUInt8 && IsQuantized(*input) &&
           TypeLabel(call) == "dynamic-range" && call.op != kTfLiteBuiltinCustom;
  };
}

Operand AsInt8(const Operand& weights) {
  TensorFormat format = weights;
  format.type = kTfLiteInt8;
  absl::c_fill(format.quantization.zero_points, 0);
  return LoadOperand(format, StoredBytes({weights.values}, weights).data(), weights.is_constant);
}

}  // namespace

Operand LoadOperand(const TensorFormat& format, const void* data, bool is_constant) {
  Operand operand;
  static_cast<TensorFormat&>(operand) = format;
  operand.is_constant = is_constant;
  if (data != nullptr && format.type == kTfLiteComplex64)
    operand.values = ToNumbers(kTfLiteFloat32, data, 2 * ElementCount(format.shape));
  if (data == nullptr || !IsNumeric(format.type)) return operand;
  std::vector<double>& values = operand.values;
  values = ToNumbers(format.type, data, ElementCount(format.shape));
  if (!IsQuantized(format)) return operand;
  ForEachChannelRun(format, static_cast<int64_t>(values.size()), [&](const ChannelRun& run) {
    ForEachIndex(run.begin, run.end, [run, x = values.data()](int64_t i) {
      x[i] = run.scale * (x[i] - run.zero_point);
    });
  });
  return operand;
}

Operand LoadLazily(const TensorFormat& format, const Buffer& data, bool is_constant) {
  const bool is_large = IsNumeric(format.type) && ElementCount(format.shape) > kMostDecodedAtOnce;
  Operand operand = LoadOperand(format, is_large ? nullptr : data.data(), is_constant);
  if (is_large) operand.stored = data;
  if (format.type == kTfLiteString) {
    operand.values = ToNumbers({format.type, format.shape, data.Copy()});
    operand.values.resize(ElementCount(format.shape));
  }
  return operand;
}

Operand Decoded(Operand operand) {
  if (operand.stored == nullptr) return operand;
  return LoadOperand(operand, operand.stored.data(), operand.is_constant);
}

bool HasReference(const Node& node) {
  constexpr TfLiteBuiltinOperator kStateful[] = {
      kTfLiteBuiltinCallOnce,       kTfLiteBuiltinVarHandle,    kTfLiteBuiltinReadVariable,
      kTfLiteBuiltinAssignVariable, kTfLiteBuiltinHashtable,    kTfLiteBuiltinHashtableImport,
      kTfLiteBuiltinHashtableFind,  kTfLiteBuiltinHashtableSize};
  return KernelOf(node) != nullptr || RunsSubgraphs(node) ||
         absl::c_linear_search(kStateful, node.op);
}

Call CallOf(const Graph& graph, const Node& node) {
  Call call = {node.op, node.options};
  for (const int output : node.outputs) {
    if (output >= 0) call.outputs.push_back(graph.tensors[output]);
  }
  for (const int inner : node.intermediates) call.intermediates.push_back(graph.tensors[inner]);
  call.custom_name = node.custom_name;
  call.custom_options = node.custom_options;
  return call;
}

absl::StatusOr<Operand> LoadConstant(const Tensor& tensor) {
  DELCHECK_RETURN_IF_ERROR(Require(tensor.is_constant(), "the tensor is not a constant"));
  const Buffer& stored = tensor.data;
  if (tensor.sparsity.has_value()) {
    DELCHECK_ASSIGN_OR_RETURN(const Bytes dense,
                              Densify(tensor, *tensor.sparsity, stored.data(), stored.size()));
    return LoadOperand(tensor, dense.data(), /*is_constant=*/true);
  }
  DELCHECK_RETURN_IF_ERROR(
      Require(stored.size() >= ByteCount(tensor.type, ElementCount(tensor.shape)),
              "a constant is shorter than its shape needs"));
  return Decoded(LoadLazily(tensor, stored, /*is_constant=*/true));
}

absl::Status InferShapes(Call& call) { return WithOperatorName(call, SetOutputShapes(call)); }

absl::StatusOr<std::vector<Result>> Compute(const Call& call) {
  const Kernel* kernel = KernelOf(call);
  if (kernel == nullptr) return WithOperatorName(call, NoKernel());
  if (HasStoredInput(call)) return ComputeInPieces(call, [](Operand& /*decoded*/) {});
  if (const auto weights = absl::c_find_if(call.inputs, AreSignedInTruth(call));
      weights != call.inputs.end()) {
    const Operand as_int8 = AsInt8(**weights);
    Call signed_call = call;
    signed_call.inputs[weights - call.inputs.begin()] = &as_int8;
    return Compute(signed_call);
  }
  std::vector<Result> results;
  results.reserve(call.outputs.size() + kernel->state_inputs.size());
  for (const TensorFormat& output : call.outputs) {
    results.emplace_back().values.resize(ElementCount(output.shape) *
                                         (output.type == kTfLiteComplex64 ? 2 : 1));
  }
  for (const int position : kernel->state_inputs) {
    const Operand* state = call.optional_input(position);
    results.emplace_back().values.resize(state == nullptr ? 0 : ElementCount(state->shape));
  }
  const absl::Status status = IgnoredActivation(call) == kTfLiteActNone
                                  ? kernel->compute(call, results)
                                  : ComputeIgnoringActivation(*kernel, call, results);
  DELCHECK_RETURN_IF_ERROR(WithOperatorName(call, status));
  return results;
}

void StoreResult(const Result& result, const TensorFormat& format, void* data) {
  if (result.values.empty()) return;
  if (format.type == kTfLiteComplex64) return FromNumbers(kTfLiteFloat32, result.values, data);
  const bool clamped = result.lowest > -kInfinity || result.highest < kInfinity;
  const bool quantized = IsQuantized(format);
  if (!clamped && !quantized) return FromNumbers(format.type, result.values, data);
  const auto count = static_cast<int64_t>(result.values.size());
  const auto clamp = [x = result.values.data(), lowest = result.lowest,
                      highest = result.highest](int64_t i) { return Clamp(x[i], lowest, highest); };
  if (!quantized) return FromNumbers(format.type, Tabulate(count, clamp), data);
  std::vector<double> codes;
  codes.reserve(count);
  ForEachChannelRun(format, count, [&](const ChannelRun& run) {
    GrowTo(codes, run.end, [clamp, run](int64_t i) {
      return RoundHalfAway(clamp(i) / run.scale) + run.zero_point;
    });
  });
  FromNumbers(format.type, codes, data);
}

Bytes StoredBytes(const Result& result, const TensorFormat& format) {
  if (format.type == kTfLiteString) return PackStrings(result.values);
  Bytes bytes(ByteCount(format.type, ElementCount(format.shape)));
  StoreResult(result, format, bytes.data());
  return bytes;
}

int OperatorVersion(const Call& call) {
  const Kernel* kernel = KernelOf(call);
  return kernel == nullptr || kernel->version == nullptr ? 1 : kernel->version(call);
}

std::string TypeLabel(const Call& call) {
  return LabelOf(call.op, {call.inputs.begin(), call.inputs.end()},
                 call.outputs.empty() ? nullptr : call.outputs.data());
}

std::string TypeLabel(const Graph& graph, const Node& node) {
  const auto format_at = [&](int tensor) -> const TensorFormat* {
    return tensor < 0 ? nullptr : &graph.tensors[tensor];
  };
  std::vector<const TensorFormat*> inputs(node.inputs.size());
  absl::c_transform(node.inputs, inputs.begin(), format_at);
  return LabelOf(node.op, inputs, node.outputs.empty() ? nullptr : format_at(node.outputs[0]));
}

}  // namespace delcheck
