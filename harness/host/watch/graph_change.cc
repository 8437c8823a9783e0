#include "harness/host/watch/graph_change.h"

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/runtime/host.h"

namespace delcheck {
namespace {

// XNNPACK repeats a single scale for each channel, in place, and the CPU kernels take that too.
bool MeansTheSame(const Quantization& before, const Quantization& after) {
  const auto same = [](const auto& old_values, const auto& new_values) {
    const auto is_old = [&old_values](auto value) { return value == old_values.front(); };
    return old_values == new_values ||
           (old_values.size() == 1 && !new_values.empty() && absl::c_all_of(new_values, is_old));
  };
  return same(before.scales, after.scales) && same(before.zero_points, after.zero_points);
}

std::string TensorChange(const Tensor& before, const TfLiteTensor& after) {
  const bool thawed = before.is_constant() && after.allocation_type != kTfLiteMmapRo;
  return thawed ? "is no longer constant" : FormatChange(before, after);
}

// The CPU's PACK counts a negative axis from the front once it has been prepared, in place.
Node AsPrepared(const Graph& graph, Node node, const TfLiteNode& now) {
  if (node.op != kTfLiteBuiltinPack || node.outputs.empty()) return node;
  auto params = node.options.As<TfLitePackParams>();
  const int axis = Options::FromBuiltinData(node.op, now.builtin_data).As<TfLitePackParams>().axis;
  const int rank = static_cast<int>(graph.tensors[node.outputs.front()].shape.size());
  if (params.axis < 0 && axis == params.axis + rank) params.axis = axis;
  node.options = params;
  return node;
}

Finding Changed(int subgraph, const std::string& what) {
  return {Rule::kGraphChanged,
          absl::StrCat("with the delegate gone, ", what,
                       subgraph == 0 ? "" : absl::StrCat(", in subgraph ", subgraph))};
}

}  // namespace

std::string NodeChange(const Node& before, const TfLiteNode& after) {
  const auto list = [](const std::vector<int>& tensors) { return absl::StrJoin(tensors, ","); };
  if (ToVector(after.inputs) != before.inputs) {
    return absl::StrCat("reads tensors ", list(ToVector(after.inputs)), " instead of ",
                        list(before.inputs));
  }
  if (ToVector(after.outputs) != before.outputs) {
    return absl::StrCat("writes tensors ", list(ToVector(after.outputs)), " instead of ",
                        list(before.outputs));
  }
  const Options options = Options::FromBuiltinData(before.op, after.builtin_data);
  const auto same = [](const OptionText& a, const OptionText& b) {
    return a.name == b.name && a.value == b.value;
  };
  const bool is_unchanged = absl::c_equal(DescribeOptions(before.op, options),
                                          DescribeOptions(before.op, before.options), same);
  return is_unchanged ? "" : "has other options";
}

bool HasJust(const Quantization& quantization, const TfLiteTensor& tensor) {
  if (tensor.quantization.type == kTfLiteNoQuantization)
    return quantization.empty() && tensor.params.scale == 0;
  const auto* affine = static_cast<const TfLiteAffineQuantization*>(tensor.quantization.params);
  return tensor.quantization.type == kTfLiteAffineQuantization && affine != nullptr &&
         affine->scale != nullptr && quantization.block_size == 0 &&
         absl::MakeConstSpan(affine->scale->data, affine->scale->size) == quantization.scales &&
         absl::c_equal(View(affine->zero_point), quantization.zero_points);
}

std::string FormatChange(const TensorFormat& before, const TfLiteTensor& after) {
  if (after.type != before.type) {
    return absl::StrCat("is ", TypeName(after.type), " instead of ", TypeName(before.type));
  }
  if (IsQuantized(before) && before.quantization.block_size == 0 &&
      !HasJust(before.quantization, after) &&
      !MeansTheSame(before.quantization, FormatOf(after).quantization)) {
    return "has another scale or zero point";
  }
  return "";
}

Finding AboutTensor(Rule rule, int subgraph, int tensor, const std::string& what) {
  const std::string place = subgraph == 0 ? "" : absl::StrCat(" of subgraph ", subgraph);
  Finding finding{rule, absl::StrCat("tensor ", tensor, place, " ", what)};
  if (subgraph == 0) finding.tensor = tensor;
  return finding;
}

std::vector<int> ExistingTensors(const TfLiteContext& context,
                                 std::initializer_list<const TfLiteIntArray*> arrays) {
  std::vector<int> tensors;
  for (const TfLiteIntArray* array : arrays) {
    for (int i = 0; array != nullptr && i < array->size; ++i) {
      const int index = array->data[i];
      if (index >= 0 && index < context.tensors_size) tensors.push_back(index);
    }
  }
  return tensors;
}

std::optional<Finding> FindGraphChange(Interpreter& interpreter) {
  for (int subgraph = 0; subgraph < interpreter.subgraphs_size(); ++subgraph) {
    const Graph& graph = interpreter.model().graphs[subgraph];
    for (int i = 0; i < static_cast<int>(graph.nodes.size()); ++i) {
      const TfLiteNode& node = *interpreter.node(i, subgraph);
      const std::string change = NodeChange(AsPrepared(graph, graph.nodes[i], node), node);
      if (change.empty()) continue;
      Finding finding =
          Changed(subgraph, absl::StrCat("node ", i, " (", NodeName(graph.nodes[i]), ") ", change));
      if (subgraph == 0) finding.node = i;
      return finding;
    }
    for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
      const std::string change = TensorChange(graph.tensors[i], *interpreter.tensor(i, subgraph));
      if (change.empty()) continue;
      Finding finding = Changed(subgraph, absl::StrCat("tensor ", i, " ", change));
      if (subgraph == 0) finding.tensor = i;
      return finding;
    }
  }
  return std::nullopt;
}

}  // namespace delcheck
