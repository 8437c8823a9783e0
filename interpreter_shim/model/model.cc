#include "interpreter_shim/model/model.h"

#include <set>

#include "absl/algorithm/container.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {

bool IsQuantized(const TensorFormat& format) {
  return IsInteger(format.type) && !format.quantization.empty();
}

std::string NodeName(const Node& node) {
  const std::vector<std::string>& texts = node.options.strings();
  if (node.op == kTfLiteBuiltinStablehloComposite && !texts.empty() && !texts.front().empty())
    return texts.front();
  const bool has_own_name = node.op == kTfLiteBuiltinCustom && !node.custom_name.empty();
  return has_own_name ? node.custom_name : OperatorName(node.op);
}

int FindScalesTensor(const std::vector<Tensor>& tensors, const Quantization& quantization) {
  const auto found = absl::c_find_if(tensors, [&](const Tensor& tensor) {
    return tensor.type == kTfLiteFloat16 && tensor.data == quantization.block_scales;
  });
  return found == tensors.end() ? -1 : static_cast<int>(found - tensors.begin());
}

void AddScalesTensors(Model& model) {
  for (Graph& graph : model.graphs) {
    for (size_t i = 0; i < graph.tensors.size(); ++i) {
      const Tensor& weights = graph.tensors[i];
      const Quantization& blocks = weights.quantization;
      if (blocks.block_size <= 0 || weights.shape.empty() ||
          FindScalesTensor(graph.tensors, blocks) >= 0)
        continue;
      Tensor scales;
      scales.type = kTfLiteFloat16;
      scales.shape = weights.shape;
      scales.name = weights.name + "_scales";
      scales.data = blocks.block_scales;
      scales.shape.back() /= blocks.block_size;
      graph.tensors.push_back(std::move(scales));
    }
  }
}

int64_t ConstantBytes(const Model& model) {
  std::set<Buffer> seen;
  int64_t bytes = 0;
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (!tensor.data.empty() && seen.insert(tensor.data).second)
        bytes += static_cast<int64_t>(tensor.data.size());
    }
  }
  return bytes;
}

}  // namespace delcheck
