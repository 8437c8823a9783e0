// Values that are easier to follow by hand, and values that give nobody's weights away.
#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <set>
#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "harness/cases/tidy.h"
#include "harness/reduce/passes.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

double ZeroPoint(const Tensor& tensor) {
  const std::vector<int64_t>& zero_points = tensor.quantization.zero_points;
  return IsQuantized(tensor) && !zero_points.empty() ? static_cast<double>(zero_points.front()) : 0;
}

// Calls `change` on the stored numbers of each of a tensor's contents.
template <typename Change>
void Rewrite(Case& test_case, int graph, int tensor, const Change& change) {
  std::vector<Array> contents = ContentsOf(test_case, graph, tensor);
  for (Array& array : contents) {
    std::vector<double> numbers = ToNumbers(array);
    change(numbers);
    array = MakeArray(array.type, array.shape, numbers);
  }
  SetContents(test_case, graph, tensor, std::move(contents));
}

// Neither gives 0, which is outside the domain of some operators.
double One(double /*number*/) { return 1; }
double Whole(double number) {
  return std::copysign(std::max(std::round(std::abs(number)), 1.0), number);
}

// Plain integers are usually indices, and so must stay in the range that they had.
void DrawIntegers(std::vector<double>& numbers, Random& random) {
  const auto [least, most] = absl::c_minmax_element(numbers);
  const double lowest = std::min(*least, 0.0);
  const double highest = std::max(*most, 0.0);
  // One that has no zero may be a divisor.
  const bool has_zero = absl::c_linear_search(numbers, 0.0);
  for (double& number : numbers) {
    number = std::round(random.Real(lowest, highest));
    if (number == 0 && !has_zero) number = highest > 0 ? 1 : -1;
  }
}

// Keeps only the signs that occur and, to the nearest power of two, the RMS, so that sums still
// fit their output's scale.
void DrawReals(const Tensor& tensor, std::vector<double>& numbers, Random& random) {
  constexpr double kReach = 1.75;  // A uniform draw has an RMS of 1 if it reaches to sqrt(3).
  constexpr double kMargin = 0.25;
  const double zero = ZeroPoint(tensor);
  double squares = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) squares += (number - zero) * (number - zero);
  }
  const double rms = std::sqrt(squares / static_cast<double>(numbers.size()));
  const double unit = rms > 0 ? std::exp2(std::round(std::log2(rms))) : 0;
  const auto [least, most] = absl::c_minmax_element(numbers);
  const double lowest = *least < zero ? -kReach : kMargin;
  const double highest = *least < zero && *most <= zero ? -kMargin : kReach;
  // Symmetric weights never hold their type's lowest code.
  const double floor = RangeOf(tensor.type).lowest + (tensor.is_constant() ? 1 : 0);
  for (double& number : numbers) {
    number =
        std::clamp(zero + unit * random.Real(lowest, highest), floor, RangeOf(tensor.type).highest);
  }
}

// A scale tells the largest weight of its channel. Equal scales stay equal, and those that an
// operator prescribes, which are powers of two, stay as they are.
void RoundScales(Graph& graph) {
  constexpr double kPerOctave = 3;
  for (Tensor& tensor : graph.tensors) {
    if (Buffer& blocks = tensor.quantization.block_scales; !blocks.empty()) {
      std::vector<double> scales =
          ToNumbers(kTfLiteFloat16, blocks.data(), static_cast<int64_t>(blocks.size() / 2));
      for (double& scale : scales) scale = std::exp2(std::round(std::log2(std::abs(scale))));
      blocks = Buffer(MakeArray(kTfLiteFloat16, {}, scales).bytes);
    }
    for (float& scale : tensor.quantization.scales) {
      if (scale > 0)
        scale =
            static_cast<float>(std::exp2(std::round(kPerOctave * std::log2(scale)) / kPerOctave));
    }
  }
  for (const Node& node : graph.nodes) {
    const bool is_transposed = node.op == kTfLiteBuiltinTransposeConv;
    const size_t bias = is_transposed ? 3 : 2;
    if (!is_transposed && node.op != kTfLiteBuiltinConv2d &&
        node.op != kTfLiteBuiltinDepthwiseConv2d && node.op != kTfLiteBuiltinFullyConnected)
      continue;
    if (node.inputs.size() <= bias || node.inputs[bias] < 0) continue;
    const auto scales = [&](size_t i) -> auto& {
      return graph.tensors[node.inputs[i]].quantization.scales;
    };
    const std::vector<float>& input = scales(is_transposed ? 2 : 0);
    if (input.empty() || scales(bias).size() != scales(1).size()) continue;
    for (size_t i = 0; i < scales(1).size(); ++i) scales(bias)[i] = input.front() * scales(1)[i];
  }
}

// False if a node has a name or options that only its author understands.
std::set<int> DecompositionsOf(const Model& model) {
  std::set<int> graphs;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (node.op == kTfLiteBuiltinStablehloComposite)
        graphs.insert(SubgraphsCalledBy(node).front());
    }
  }
  return graphs;
}

bool DropNames(Model& model) {
  model.metadata.clear();
  model.signatures.clear();
  std::map<std::vector<std::string>, size_t> variables;
  for (Graph& graph : model.graphs) {
    // The runtime keeps such a graph from delegates.
    graph.name = absl::StartsWith(graph.name, kValidationPrefix) ? kValidationPrefix : "graph";
    for (size_t i = 0; i < graph.tensors.size(); ++i) graph.tensors[i].name = absl::StrCat("t", i);
    for (Node& node : graph.nodes) {
      if (node.op == kTfLiteBuiltinCustom) return false;
      node.custom_name.clear();
      node.custom_options.clear();
      if (node.op != kTfLiteBuiltinVarHandle) continue;
      const std::string name = absl::StrCat(
          "v", variables.emplace(node.options.strings(), variables.size()).first->second);
      node.options = TfLiteVarHandleParams{"", name.c_str()};
    }
  }
  return true;
}

}  // namespace

std::vector<Edit> SimplifyValues(const Case& test_case) {
  const Graph& graph = test_case.model.graphs.front();
  std::vector<Edit> edits;
  for (const auto simplify : {One, Whole}) {
    for (int tensor = 0; tensor < static_cast<int>(graph.tensors.size()); ++tensor) {
      const bool is_given =
          graph.tensors[tensor].is_constant() || absl::c_linear_search(graph.inputs, tensor);
      if (!is_given || !IsFloat(graph.tensors[tensor].type) || !HoldsData(graph, tensor)) continue;
      edits.emplace_back([tensor, simplify](Case& edited) {
        Rewrite(edited, 0, tensor, [simplify](std::vector<double>& numbers) {
          absl::c_transform(numbers, numbers.begin(), simplify);
        });
        return true;
      });
    }
  }
  return edits;
}

bool SynthesizeValues(Case& test_case, Random& random) {
  if (!DropNames(test_case.model)) return false;
  const std::set<int> decompositions = DecompositionsOf(test_case.model);
  for (int index = 0; index < static_cast<int>(test_case.model.graphs.size()); ++index) {
    Graph& graph = test_case.model.graphs[index];
    RoundScales(graph);
    for (int i = 0; i < static_cast<int>(graph.tensors.size()); ++i) {
      const Tensor& tensor = graph.tensors[i];
      if (ContentsOf(test_case, index, i).empty() || !HoldsData(graph, i)) continue;
      // A decomposition must go on meaning what its name says. Only a large constant is a weight.
      constexpr int kMostFixedElements = 8;
      if (decompositions.count(index) > 0 && ElementCount(tensor.shape) <= kMostFixedElements)
        continue;
      if (decompositions.count(index) > 0) return false;
      // Where a sparse constant has its zeros is data too.
      if (!IsNumeric(tensor.type) || tensor.sparsity) return false;
      Rewrite(test_case, index, i, [&](std::vector<double>& numbers) {
        if (numbers.empty()) return;
        const bool is_real = IsFloat(tensor.type) || IsQuantized(tensor);
        is_real ? DrawReals(tensor, numbers, random) : DrawIntegers(numbers, random);
      });
    }
  }
  return true;
}

}  // namespace delcheck
