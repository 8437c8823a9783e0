#include "harness/model/node_variants.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "harness/cases/variants.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/option_table.h"

namespace delcheck {
namespace {

constexpr int kSmallSize = 8;
constexpr float kInt8Scale = 1.0F / 128;

// A node with its operands as real numbers, so that a format can change by itself.
struct Draft {
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;
  Options options;
  std::vector<std::optional<Operand>> inputs;
  std::vector<TensorFormat> outputs;
};

struct Change {
  std::string text;
  std::function<bool(Draft&)> apply;  // False if it changes nothing.
};

std::optional<Operand> OperandOf(const TracedGraph& traced, int index) {
  if (index < 0) return std::nullopt;
  const Tensor& tensor = traced.graph().tensors[index];
  if (tensor.is_constant()) return LoadConstant(tensor).value_or(Operand{tensor});
  const Array& value = traced.value(index);
  if (value.type == kTfLiteNoType) return Operand{tensor};
  return LoadOperand({value.type, value.shape, tensor.quantization}, value.bytes.data(),
                     /*is_constant=*/traced.wiring().unpacker_of.count(index) > 0);
}

Draft DraftOf(const TracedGraph& traced, const Node& node) {
  Draft draft = {node.op, node.options};
  for (const int input : node.inputs) draft.inputs.push_back(OperandOf(traced, input));
  for (const int output : node.outputs) draft.outputs.push_back(traced.graph().tensors[output]);
  return draft;
}

// Nothing if the operator does not take such operands.
std::optional<Case> Build(Draft draft) {
  Call call = {draft.op, draft.options, {}, draft.outputs};
  for (std::optional<Operand>& input : draft.inputs) {
    if (input) input->values.resize(ElementCount(input->shape));
    call.inputs.push_back(input ? &*input : nullptr);
  }
  const auto has_blocks = [](const Operand* input) {
    return input != nullptr && input->quantization.block_size > 0;
  };
  for (const Operand* input : call.inputs) {
    // Their scales do not follow a change of size.
    if (has_blocks(input) &&
        ByteCount(kTfLiteFloat16, ElementCount(input->shape) / input->quantization.block_size) !=
            input->quantization.block_scales.size())
      return std::nullopt;
  }
  if (!InferShapes(call).ok()) return std::nullopt;

  Case built;
  Graph& graph = built.model.graphs.emplace_back();
  std::vector<Array>& arrays = built.input_sets.emplace_back();
  Node node = {draft.op, {}, {}, draft.options, OperatorVersion(call)};
  const std::vector<int>& state = FindKernel(draft.op)->state_inputs;
  for (const Operand* input : call.inputs) {
    const bool is_state = std::count(state.begin(), state.end(), node.inputs.size()) > 0;
    node.inputs.push_back(input == nullptr ? -1 : AppendTensor(graph, *input, "input"));
    if (input == nullptr) continue;
    Bytes bytes = StoredBytes({input->values}, *input);
    if (is_state) {
      graph.tensors.back().is_variable = true;
    } else if (input->is_constant) {
      graph.tensors.back().data = std::make_shared<const Bytes>(std::move(bytes));
    } else {
      graph.inputs.push_back(node.inputs.back());
      arrays.push_back({input->type, input->shape, std::move(bytes)});
    }
  }
  for (const TensorFormat& output : call.outputs) {
    node.outputs.push_back(AppendTensor(graph, output, "output"));
  }
  graph.outputs = node.outputs;
  graph.nodes = {std::move(node)};
  built.steps = PlainSteps(built.model, built.input_sets);
  return built;
}

bool DecidesShape(const Draft& draft, size_t input) {
  return absl::c_linear_search(FindKernel(draft.op)->shape_inputs, input);
}

// Changes the format of each tensor that holds data of the type that the node works on.
bool Retype(Draft& draft, const std::string& data_type, const TensorFormat& wanted) {
  const auto retype = [&](TensorFormat& format) {
    if (!IsFloat(format.type) && !IsQuantized(format) && TypeName(format.type) != data_type) return;
    format = {wanted.type, format.shape, wanted.quantization};
  };
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    if (draft.inputs[i] && !DecidesShape(draft, i)) retype(*draft.inputs[i]);
  }
  std::for_each(draft.outputs.begin(), draft.outputs.end(), retype);
  return data_type != TypeName(wanted.type);
}

// With the scales that the runtime's own kernels insist on.
bool Quantize(Draft& draft, const std::string& data_type) {
  const bool changed = Retype(draft, data_type, {kTfLiteInt8, {}, {{kInt8Scale}, {0}}});
  const bool has_bias = draft.op == kTfLiteBuiltinConv2d ||
                        draft.op == kTfLiteBuiltinFullyConnected ||
                        draft.op == kTfLiteBuiltinDepthwiseConv2d;
  if (has_bias && draft.inputs.size() > 2 && draft.inputs[2]) {
    draft.inputs[2]->type = kTfLiteInt32;
    draft.inputs[2]->quantization = {{kInt8Scale * kInt8Scale}, {0}};
  }
  if (draft.op == kTfLiteBuiltinSoftmax || draft.op == kTfLiteBuiltinLogistic) {
    draft.outputs.front().quantization = {{1.0F / 256}, {-128}};
  }
  return changed;
}

// Changes the shape of each input that arrives at run time.
Change Reshaping(std::string text, std::function<void(Shape&)> reshape) {
  return {std::move(text), [reshape = std::move(reshape)](Draft& draft) {
            bool changed = false;
            for (size_t i = 0; i < draft.inputs.size(); ++i) {
              std::optional<Operand>& input = draft.inputs[i];
              if (!input || input->is_constant || DecidesShape(draft, i)) continue;
              const Shape before = input->shape;
              reshape(input->shape);
              changed = changed || input->shape != before;
            }
            return changed;
          }};
}

void SetRank(Shape& shape, size_t rank) {
  for (; shape.size() > rank; shape.erase(shape.begin())) shape[1] *= shape[0];
  shape.insert(shape.begin(), rank - shape.size(), 1);
}

void AddShapeChanges(std::vector<Change>& changes) {
  changes.push_back(Reshaping("with batch 1", [](Shape& shape) {
    if (shape.size() > 1) shape.front() = 1;
  }));
  for (const size_t rank : {4, 2}) {
    changes.push_back(
        Reshaping(absl::StrCat("at rank ", rank), [rank](Shape& shape) { SetRank(shape, rank); }));
  }
  // The last dimension usually has to match the weights.
  changes.push_back(Reshaping("with a smaller input", [](Shape& shape) {
    for (size_t i = 1; i + 1 < shape.size(); ++i) shape[i] = std::min(shape[i], kSmallSize);
  }));
}

std::vector<Change> ChangesFor(const Draft& original, const std::string& type) {
  std::vector<Change> changes = {
      {"as float32", [type](Draft& draft) { return Retype(draft, type, {kTfLiteFloat32}); }},
      {"as int8", [type](Draft& draft) { return Quantize(draft, type); }}};
  AddShapeChanges(changes);
  for (const OptionText& option : DescribeOptions(original.op, original.options)) {
    changes.push_back({absl::StrCat("without ", option.name, "=", option.value),
                       [name = option.name](Draft& draft) {
                         draft.options = WithPlainField(draft.op, draft.options, name);
                         return true;
                       }});
  }
  for (size_t i = 1; i < original.inputs.size(); ++i) {
    if (!original.inputs[i]) continue;
    const bool was_constant = original.inputs[i]->is_constant;
    changes.push_back(
        {absl::StrCat("when input ", i, was_constant ? " is not" : " is", " a constant"),
         [i, was_constant](Draft& draft) {
           draft.inputs[i]->is_constant = !was_constant;
           return true;
         }});
  }
  return changes;
}

std::string AxisName(const Draft& draft, size_t input, size_t axis) {
  constexpr const char* kOfImage[] = {"batch", "height", "width", "channels"};
  constexpr const char* kOfFilter[] = {"filters", "kernel height", "kernel width", "channels"};
  const bool convolves = draft.op == kTfLiteBuiltinConv2d ||
                         draft.op == kTfLiteBuiltinDepthwiseConv2d ||
                         draft.op == kTfLiteBuiltinTransposeConv;
  if (draft.inputs[input]->rank() != 4) return absl::StrCat("axis ", axis, " of input ", input);
  return convolves && input == 1 ? kOfFilter[axis] : kOfImage[axis];
}

void SetSize(Operand& operand, size_t axis, int size) {
  operand.shape[axis] = size;
  Quantization& quantization = operand.quantization;
  if (!quantization.per_channel() || quantization.dimension != axis) return;
  quantization.scales.resize(size);
  quantization.zero_points.resize(size);
}

// Where the operator demands it, the other operands' last axes of that size follow, or all.
std::optional<Case> WithSize(Draft draft, size_t input, size_t axis, int size) {
  const int old_size = draft.inputs[input]->shape[axis];
  SetSize(*draft.inputs[input], axis, size);
  for (const bool only_last : {true, false}) {
    if (std::optional<Case> built = Build(draft)) return built;
    for (size_t i = 0; i < draft.inputs.size(); ++i) {
      if (i == input || !draft.inputs[i] || DecidesShape(draft, i)) continue;
      const size_t rank = draft.inputs[i]->shape.size();
      // The bias of as many filters as there are channels must not follow the channels.
      if (only_last && rank == 1 && axis > 0 && draft.op != kTfLiteBuiltinDepthwiseConv2d) continue;
      if (only_last && rank > 1 && axis == 0) continue;
      for (size_t other = only_last && rank > 0 ? rank - 1 : 0; other < rank; ++other) {
        if (draft.inputs[i]->shape[other] == old_size) SetSize(*draft.inputs[i], other, size);
      }
    }
  }
  return Build(draft);
}

}  // namespace

bool HasVariants(const Graph& graph, const Node& node) {
  constexpr int64_t kMostElements = 1 << 22;
  const auto is_usable = [&](int input) {
    return input < 0 || (IsNumeric(graph.tensors[input].type) &&
                         ElementCount(graph.tensors[input].shape) <= kMostElements);
  };
  return FindKernel(node.op) != nullptr && absl::c_all_of(node.inputs, is_usable);
}

std::vector<NodeSize> SizesOf(const TracedGraph& traced, int node) {
  const auto draft = std::make_shared<const Draft>(DraftOf(traced, traced.graph().nodes[node]));
  std::vector<NodeSize> sizes;
  const std::vector<OptionField>& fields = LayoutOf(draft->op).fields;
  const std::vector<OptionValue> values = OptionValues(draft->op, draft->options);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].kind != OptionKind::kInt || fields[i].plain != 1) continue;
    sizes.push_back({fields[i].name, static_cast<int>(values[i].number), [=](int value) {
                       Draft changed = *draft;
                       std::vector<OptionValue> others = values;
                       others[i].number = value;
                       changed.options = OptionsFromValues(draft->op, others);
                       return Build(std::move(changed));
                     }});
  }
  for (size_t i = 0; i < draft->inputs.size(); ++i) {
    if (!draft->inputs[i] || DecidesShape(*draft, i)) continue;
    for (size_t axis = 0; axis < draft->inputs[i]->shape.size(); ++axis) {
      sizes.push_back({AxisName(*draft, i, axis), draft->inputs[i]->shape[axis],
                       [=](int size) { return WithSize(*draft, i, axis, size); }});
    }
  }
  return sizes;
}

std::vector<NodeVariant> VariantsOf(const TracedGraph& traced, int node) {
  const Node& original = traced.graph().nodes[node];
  const Draft draft = DraftOf(traced, original);
  std::vector<NodeVariant> variants;
  if (std::optional<Case> rebuilt = Build(draft)) {
    const int version = rebuilt->model.graphs.front().nodes.front().version;
    if (version != original.version) {
      variants.push_back({absl::StrCat("as version ", version), *std::move(rebuilt), true});
    } else if (WithUnpackers(traced.graph(), traced.wiring(), {node}).size() > 1) {
      variants.push_back({"with constants that need no unpacking", *std::move(rebuilt), true});
    }
  }
  for (const Change& change : ChangesFor(draft, traced.Label(node).type)) {
    Draft changed = draft;
    if (!change.apply(changed)) continue;
    if (std::optional<Case> built = Build(std::move(changed))) {
      variants.push_back({change.text, *std::move(built)});
    }
  }
  for (NodeVariant& variant : variants) variant.test_case.label = traced.Label("variant", {node});
  return variants;
}

}  // namespace delcheck
