#include "harness/report/pictures.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

std::string OptionsText(const Node& node) {
  std::string text;
  for (const OptionText& option : DescribeOptions(node.op, node.options)) {
    absl::StrAppend(&text, text.empty() ? "" : ", ", option.name, "=", option.value);
  }
  return text;
}

}  // namespace

GraphSketch SketchNodes(const Graph& graph, const std::vector<int>& nodes,
                        std::optional<int> wrong_tensor) {
  GraphSketch sketch;
  std::map<int, int> positions;  // Of the graph's tensors in the sketch.
  const auto add_tensors = [&](const std::vector<int>& tensors) {
    std::vector<int> added;
    for (const int index : tensors) {
      if (index < 0) continue;
      const auto [position, is_new] = positions.emplace(index, positions.size());
      added.push_back(position->second);
      if (!is_new) continue;
      const Tensor& tensor = graph.tensors[index];
      sketch.tensors.push_back({tensor.name,
                                absl::StrCat(TypeName(tensor.type), " ", ShapeText(tensor.shape)),
                                tensor.is_constant(), wrong_tensor == index});
    }
    return added;
  };
  for (const int index : nodes) {
    const Node& node = graph.nodes[index];
    sketch.nodes.push_back(
        {NodeName(node), OptionsText(node), add_tensors(node.inputs), add_tensors(node.outputs)});
    sketch.nodes.back().index = index;
  }
  sketch.is_excerpt = nodes.size() < graph.nodes.size();
  for (const int output : graph.outputs) {
    if (sketch.is_excerpt && positions.count(output) == 0) continue;
    sketch.outputs.push_back(add_tensors({output}).front());
  }
  return sketch;
}

}  // namespace delcheck
