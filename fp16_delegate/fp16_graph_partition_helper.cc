#include "fp16_delegate/fp16_graph_partition_helper.h"

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

bool DequantizesFp16Constant(const TfLiteContext& context, const TfLiteNode& node,
                             const TfLiteRegistration& registration) {
  if (registration.builtin_code != kTfLiteBuiltinDequantize || node.inputs->size != 1 ||
      node.outputs->size != 1 || node.inputs->data[0] == kTfLiteOptionalTensor) {
    return false;
  }
  const TfLiteTensor& input = context.tensors[node.inputs->data[0]];
  return input.type == kTfLiteFloat16 && input.allocation_type == kTfLiteMmapRo;
}

}  // namespace

bool FP16GraphPartitionHelper::IsNodeSupported(int index, TfLiteNode* node,
                                               TfLiteRegistration* registration,
                                               std::string* reason) {
  if (DequantizesFp16Constant(*context(), *node, *registration)) {
    dequantize_nodes_.insert(index);
    constant_behind_[node->outputs->data[0]] = node->inputs->data[0];
    *reason = "its readers can take the float16 constant";
    return false;
  }
  inputs_of_[index] = node->inputs;
  // The predicate gets a copy, so a node that is not chosen is never touched.
  const MallocPtr<TfLiteIntArray> inputs = MakeIntArray(ToVector(node->inputs));
  PointAtConstants(*inputs);
  TfLiteNode remapped = *node;
  remapped.inputs = inputs.get();
  return GraphPartitionHelper::IsNodeSupported(index, &remapped, registration, reason);
}

std::vector<int> FP16GraphPartitionHelper::GetNodesOfFirstNLargestPartitions(
    int n, int min_nodes_per_partition) {
  std::vector<int> nodes =
      GraphPartitionHelper::GetNodesOfFirstNLargestPartitions(n, min_nodes_per_partition);
  for (const int node : nodes) PointAtConstants(*inputs_of_.at(node));
  const bool all_else_chosen = nodes.size() + dequantize_nodes_.size() == plan().size();
  return all_else_chosen && !nodes.empty() ? plan() : nodes;
}

void FP16GraphPartitionHelper::PointAtConstants(TfLiteIntArray& inputs) const {
  for (int i = 0; i < inputs.size; ++i) {
    const auto found = constant_behind_.find(inputs.data[i]);
    if (found != constant_behind_.end()) inputs.data[i] = found->second;
  }
}

}  // namespace delcheck
