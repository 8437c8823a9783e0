#include "harness/report/case_text.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/json_text.h"
#include "base/text.h"
#include "harness/cases/case_json.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/model/element_type.h"
#include "nlohmann/json.hpp"

namespace delcheck {
namespace {

constexpr size_t kLineWidth = 96;

// The fewest digits that give the same float32 back.
std::string NumberText(double number) {
  if (number == std::floor(number) && std::abs(number) < 0x1p63)
    return absl::StrFormat("%.0f", number);
  std::string text;
  float read = 0;
  for (int digits = 6; digits <= 9; ++digits) {
    text = absl::StrFormat("%.*g", digits, number);
    if (absl::SimpleAtof(text, &read) && read == static_cast<float>(number)) break;
  }
  return text;
}

template <typename Number>
std::vector<std::string> NumberTexts(const std::vector<Number>& numbers, size_t most) {
  std::vector<std::string> texts;
  for (size_t i = 0; i < std::min(numbers.size(), most); ++i)
    texts.push_back(NumberText(static_cast<double>(numbers[i])));
  if (numbers.size() > most) texts.push_back(absl::StrCat("(", numbers.size() - most, " more)"));
  return texts;
}

// A row ends with the last axis, unless that is too short to be worth a line.
std::string Rows(const std::vector<double>& numbers, const Shape& shape, size_t most) {
  size_t row = 1;
  for (auto size = shape.rbegin(); size != shape.rend() && row < 3; ++size)
    row *= std::max(*size, 1);
  std::string text;
  std::string line;
  size_t count = 0;
  for (const std::string& number : NumberTexts(numbers, most)) {
    if (!line.empty() && (count % row == 0 || line.size() + number.size() > kLineWidth))
      absl::StrAppend(&text, "   ", std::exchange(line, ""), "\n");
    absl::StrAppend(&line, " ", number);
    ++count;
  }
  return line.empty() ? text : absl::StrCat(text, "   ", line, "\n");
}

std::string TensorList(const std::vector<int>& tensors) {
  return absl::StrJoin(tensors, ", ", [](std::string* out, int tensor) {
    absl::StrAppend(out, tensor < 0 ? "none" : absl::StrCat("t", tensor));
  });
}

std::string NodeText(const Node& node) {
  std::string text = absl::StrCat(TensorList(node.outputs), " = ", Printable(NodeName(node)), "(",
                                  TensorList(node.inputs), ")");
  for (const OptionText& option : DescribeOptions(node.op, node.options))
    absl::StrAppend(&text, " ", option.name, "=", Printable(option.value));
  if (!node.custom_options.empty())
    absl::StrAppend(&text, " with ", Counted(node.custom_options.size(), "byte"), " of options");
  return text;
}

// Those of a constant, as they are stored.
std::string ConstantText(Tensor tensor, size_t most) {
  constexpr int64_t kMostDecoded = 1 << 24;
  if (ElementCount(tensor.shape) > kMostDecoded) return "    (too large to show)\n";
  tensor.quantization = {};
  const absl::StatusOr<Operand> constant = LoadConstant(tensor);
  return constant.ok() ? Rows(constant->values, tensor.shape, most) : "    (not numbers)\n";
}

std::string TensorText(const Tensor& tensor, size_t most) {
  std::string text = absl::StrCat(TypeName(tensor.type), " ", ShapeText(tensor.shape));
  if (!tensor.name.empty()) absl::StrAppend(&text, " '", Printable(tensor.name, 80), "'");
  if (const Quantization& scaling = tensor.quantization; scaling.block_size > 0) {
    const auto blocks = static_cast<int64_t>(scaling.block_scales.size() / 2);
    const int64_t decoded = std::min<int64_t>(blocks, static_cast<int64_t>(most));
    absl::StrAppend(
        &text, ", ", Counted(blocks, "block"), " of ", scaling.block_size, " with scales ",
        absl::StrJoin(
            NumberTexts(ToNumbers(kTfLiteFloat16, scaling.block_scales.data(), decoded), most),
            " "),
        decoded < blocks ? " ..." : "");
  } else if (!scaling.scales.empty()) {
    absl::StrAppend(&text, ", scale ", absl::StrJoin(NumberTexts(scaling.scales, most), " "),
                    ", zero point ", absl::StrJoin(NumberTexts(scaling.zero_points, most), " "));
    if (scaling.per_channel()) absl::StrAppend(&text, ", along axis ", scaling.dimension);
  }
  absl::StrAppend(&text, tensor.is_variable ? ", variable" : "", tensor.sparsity ? ", sparse" : "");
  return tensor.is_constant() ? text + ", constant\n" + ConstantText(tensor, most) : text + "\n";
}

std::string GraphText(const Graph& graph, size_t most) {
  std::string text =
      absl::StrCat("(", TensorList(graph.inputs), ") -> (", TensorList(graph.outputs), ")\n");
  for (size_t i = 0; i < graph.nodes.size(); ++i)
    absl::StrAppend(&text, "  node ", i, ": ", NodeText(graph.nodes[i]), "\n");
  text += "\n";
  for (size_t i = 0; i < graph.tensors.size(); ++i)
    absl::StrAppend(&text, "  t", i, ": ", TensorText(graph.tensors[i], most));
  return text;
}

// In the words of case.json.
std::string StepsText(const Case& test_case, size_t most) {
  nlohmann::json script = ScriptToJson(test_case);
  std::vector<std::string> steps;
  for (nlohmann::json& step : script["steps"]) {
    std::string& text = steps.emplace_back(step["do"]);
    step.erase("do");
    for (const auto& item : step.items())
      absl::StrAppend(&text, " ", item.key(), "=", JsonText(item.value()));
  }
  if (steps.size() > most) {
    steps[most] = absl::StrCat("(", steps.size() - most, " more)");
    steps.resize(most + 1);
  }
  std::string text = absl::StrCat("Steps: ", absl::StrJoin(steps, "; "), "\n");
  script.erase("steps");
  for (const auto& item : script.items())
    absl::StrAppend(&text, "  ", item.key(), ": ", Printable(JsonText(item.value())), "\n");
  return text;
}

std::string ArraysText(const char* role, const std::vector<Array>& arrays,
                       const std::vector<int>& tensors, size_t most) {
  std::string text;
  for (size_t i = 0; i < std::min(arrays.size(), tensors.size()); ++i) {
    absl::StrAppend(&text, "  ", role, " ", i, " (t", tensors[i], "): ", TypeName(arrays[i].type),
                    " ", ShapeText(arrays[i].shape), "\n");
    if (IsNumeric(arrays[i].type)) text += Rows(ToNumbers(arrays[i]), arrays[i].shape, most);
  }
  return text;
}

}  // namespace

std::string CaseText(const Case& test_case, size_t most_values) {
  std::string text = absl::StrCat("Case: ", Printable(test_case.label.id), "\n",
                                  StepsText(test_case, most_values));
  const std::vector<Graph>& graphs = test_case.model.graphs;
  for (size_t i = 0; i < graphs.size(); ++i)
    absl::StrAppend(&text, "\nGraph ", i, ": ", GraphText(graphs[i], most_values));
  for (size_t set = 0; set < test_case.input_sets.size(); ++set) {
    absl::StrAppend(
        &text, "\nInput set ", set, "\n",
        ArraysText("input", test_case.input_sets[set], graphs.front().inputs, most_values));
    if (set >= test_case.recorded_outputs.size()) continue;
    text += ArraysText("expected output", test_case.recorded_outputs[set], graphs.front().outputs,
                       most_values);
  }
  return text;
}

}  // namespace delcheck
