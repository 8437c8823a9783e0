#include "program.h"

#include <cstring>

#include "operators.h"

namespace example {
namespace {

constexpr size_t kMaxValuesPerNode = 4;  // Three inputs and an output.

// Tells XNNPACK a tensor's type, shape and quantization. `constant` is null for other tensors.
xnn_status DefineValue(xnn_subgraph_t subgraph, const TfLiteTensor& tensor, const void* constant,
                       uint32_t id, uint32_t flags) {
  const std::vector<size_t> shape = XnnShape(tensor);
  if (tensor.type == kTfLiteFloat32) {
    return xnn_define_tensor_value(subgraph, xnn_datatype_fp32, shape.size(), shape.data(),
                                   constant, id, flags, &id);
  }
  const TfLiteAffineQuantization& quantization = *AffineQuantization(tensor);
  const bool is_bias = tensor.type == kTfLiteInt32;
  if (quantization.scale->size == 1) {
    return xnn_define_quantized_tensor_value(
        subgraph, is_bias ? xnn_datatype_qint32 : xnn_datatype_qint8,
        quantization.zero_point->data[0], quantization.scale->data[0], shape.size(), shape.data(),
        constant, id, flags, &id);
  }
  return xnn_define_channelwise_quantized_tensor_value(
      subgraph, is_bias ? xnn_datatype_qcint32 : xnn_datatype_qcint8, quantization.scale->data,
      shape.size(), quantization.quantized_dimension, shape.data(), constant, id, flags, &id);
}

}  // namespace

std::unique_ptr<Program> Program::Compile(const TfLiteContext& context,
                                          const std::vector<Node>& nodes, pthreadpool_t threads) {
  xnn_subgraph_t subgraph = nullptr;
  if (xnn_create_subgraph(nodes.size() * kMaxValuesPerNode, /*flags=*/0, &subgraph) !=
      xnn_status_success)
    return nullptr;
  const std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> owner(subgraph,
                                                                            xnn_delete_subgraph);

  auto program = std::make_unique<Program>();
  for (const Node& node : nodes) {
    if (!program->AddNode(context, node, subgraph)) return nullptr;
  }

  xnn_runtime_t runtime = nullptr;
  if (xnn_create_runtime_v2(subgraph, threads, /*flags=*/0, &runtime) != xnn_status_success)
    return nullptr;
  program->runtime_.reset(runtime);
  // Our buffers never move, so once is enough.
  const std::vector<xnn_external_value>& bindings = program->bindings_;
  if (xnn_setup_runtime(runtime, bindings.size(), bindings.data()) != xnn_status_success)
    return nullptr;
  return program;
}

bool Program::AddNode(const TfLiteContext& context, const Node& node, xnn_subgraph_t subgraph) {
  const Operator& op = *FindOperator(node.op);
  // Any result may be wanted outside the partition, also one that a later node reads.
  const std::optional<uint32_t> out =
      ValueId(context, node.outputs[0], XNN_VALUE_FLAG_EXTERNAL_OUTPUT, subgraph);
  if (!out) return false;
  Lowering lowering = {context, node, subgraph, {}, *out};
  lowering.in.fill(XNN_INVALID_VALUE_ID);
  for (int i = 0; i < static_cast<int>(op.inputs); ++i) {
    if (!node.HasInput(i)) continue;
    const std::optional<uint32_t> in =
        ValueId(context, node.inputs[i], XNN_VALUE_FLAG_EXTERNAL_INPUT, subgraph);
    if (!in) return false;
    lowering.in[i] = *in;
  }
  return op.lower(lowering) == xnn_status_success;
}

// Defines a tensor's value where it is first met. Every later use shares that value.
std::optional<uint32_t> Program::ValueId(const TfLiteContext& context, int index, uint32_t role,
                                         xnn_subgraph_t subgraph) {
  const auto [entry, is_new] = values_.try_emplace(index);
  Value& value = entry->second;
  if (!is_new) return value.id;

  const TfLiteTensor& tensor = context.tensors[index];
  value.id = values_.size() - 1;
  value.bytes = tensor.bytes;
  value.buffer.resize(tensor.bytes + XNN_EXTRA_BYTES);
  xnn_status status = xnn_status_success;
  if (IsConstant(tensor)) {
    std::memcpy(value.buffer.data(), tensor.data.raw_const, tensor.bytes);
    status = DefineValue(subgraph, tensor, value.buffer.data(), value.id, /*flags=*/0);
  } else {
    bindings_.push_back({value.id, value.buffer.data()});
    status = DefineValue(subgraph, tensor, /*constant=*/nullptr, value.id, role);
  }
  if (status != xnn_status_success) return std::nullopt;
  return value.id;
}

bool Program::CopyIn(int index, const TfLiteTensor& tensor) {
  // A partition's inputs include its constants, and operands that only lowering has read.
  const auto found = values_.find(index);
  if (found == values_.end() || IsConstant(tensor)) return true;
  Value& value = found->second;
  if (tensor.bytes != value.bytes) return false;
  std::memcpy(value.buffer.data(), tensor.data.raw_const, value.bytes);
  return true;
}

bool Program::CopyOut(int index, const TfLiteTensor& tensor) const {
  const auto found = values_.find(index);
  if (found == values_.end() || tensor.bytes != found->second.bytes) return false;
  std::memcpy(tensor.data.raw, found->second.buffer.data(), tensor.bytes);
  return true;
}

bool Program::Run() { return xnn_invoke_runtime(runtime_.get()) == xnn_status_success; }

}  // namespace example
