#include "tests/fuzz/model_mutator.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/option_table.h"

namespace delcheck {
namespace {

constexpr int64_t kMostConstantElements = 1024;

// Changes one graph, which has tensors and nodes.
class Mutator {
 public:
  Mutator(Graph& graph, Random& random) : graph_(graph), random_(random) {}

  void Mutate() {
    using Mutation = void (Mutator::*)();
    const auto mutation = random_.Pick<Mutation>(
        {&Mutator::ChangeOperands, &Mutator::ChangePorts, &Mutator::ChangeOperator,
         &Mutator::AppendNode, &Mutator::ChangeOption, &Mutator::ChangeOption,
         &Mutator::ChangeShape, &Mutator::ChangeSizeEverywhere, &Mutator::ChangeType,
         &Mutator::ChangeQuantization, &Mutator::ChangeValue, &Mutator::ChangeValue,
         &Mutator::ChangeRole});
    (this->*mutation)();
  }

 private:
  template <typename List>
  int PositionIn(const List& list) {
    return random_.Int(0, static_cast<int>(list.size()) - 1);
  }

  template <typename Item>
  Item& OneOf(std::vector<Item>& items) {
    return items[PositionIn(items)];
  }

  int Size() { return random_.Chance(0.85) ? random_.Int(0, 5) : 1 << random_.Int(3, 29); }

  int Integer() {
    using Limits = std::numeric_limits<int>;
    if (random_.Chance(0.7)) return random_.Int(-3, 6);
    return random_.Pick<int>({Limits::min(), Limits::max(), Limits::max() - 1,
                              1 << random_.Int(3, 30), -(1 << random_.Int(3, 30))});
  }

  double Real() {
    using Limits = std::numeric_limits<float>;
    if (random_.Chance(0.5)) return Integer();
    return (random_.Chance(0.75) ? 1 : -1) *
           random_.Pick<double>({0, 0.5, 1e-20, 0x1p63, Limits::denorm_min(), Limits::max(),
                                 Limits::infinity(), Limits::quiet_NaN()});
  }

  // Replaces, inserts or removes one item.
  template <typename Item>
  void Edit(std::vector<Item>& list, Item item) {
    if (list.empty()) return list.push_back(item);
    const auto place = list.begin() + PositionIn(list);
    if (random_.Chance(0.6)) {
      *place = item;
    } else if (random_.Chance(0.5)) {
      list.insert(place + random_.Int(0, 1), item);
    } else {
      list.erase(place);
    }
  }

  static bool CanBeConstant(const Tensor& tensor) {
    return IsNumeric(tensor.type) && ElementCount(tensor.shape) <= kMostConstantElements;
  }

  // As many as its shape needs.
  static std::vector<double> ValuesOf(const Tensor& tensor) {
    std::vector<double> values;
    if (tensor.is_constant()) values = ToNumbers({tensor.type, tensor.shape, tensor.data.Copy()});
    values.resize(ElementCount(tensor.shape), 1);
    return values;
  }

  static void SetValues(Tensor& tensor, const std::vector<double>& values) {
    tensor.data = std::make_shared<const Bytes>(MakeArray(tensor.type, {}, values).bytes);
    tensor.sparsity.reset();
    tensor.is_variable = false;
  }

  void MakeInput(Tensor& tensor) {
    tensor.data = nullptr;
    tensor.sparsity.reset();
    graph_.inputs.push_back(static_cast<int>(&tensor - graph_.tensors.data()));
  }

  // Makes a tensor's scales and data fit its new shape or type.
  void Refit(Tensor& tensor) {
    Quantization& quantization = tensor.quantization;
    if (quantization.per_channel()) {
      const bool has_axis = quantization.dimension < tensor.shape.size();
      const int channels = has_axis ? std::clamp(tensor.shape[quantization.dimension], 1, 64) : 1;
      quantization.scales.resize(channels, 1);
      quantization.zero_points.resize(channels);
    }
    if (!tensor.is_constant()) return;
    CanBeConstant(tensor) ? SetValues(tensor, ValuesOf(tensor)) : MakeInput(tensor);
  }

  void ChangeOperands() {
    Node& node = OneOf(graph_.nodes);
    if (random_.Chance(0.2)) return Edit(node.outputs, PositionIn(graph_.tensors));
    Edit(node.inputs, random_.Chance(0.2) ? -1 : PositionIn(graph_.tensors));
  }

  void ChangePorts() {
    Edit(random_.Chance(0.5) ? graph_.inputs : graph_.outputs, PositionIn(graph_.tensors));
  }

  void ChangeOperator() { SetOperator(OneOf(graph_.nodes)); }

  void SetOperator(Node& node) {
    const Kernel& kernel = AllKernels()[PositionIn(AllKernels())];
    node.op = kernel.op;
    node.options = PlainOptions(kernel.op);
    const int count = std::clamp<int>(node.inputs.size(), kernel.min_inputs, kernel.max_inputs);
    node.inputs.resize(count, PositionIn(graph_.tensors));
  }

  // A twin of some node, with outputs of its own. It may read what the original wrote.
  void AppendNode() {
    Node node = OneOf(graph_.nodes);
    if (!node.inputs.empty() && !node.outputs.empty() && random_.Chance(0.7)) {
      OneOf(node.inputs) = OneOf(node.outputs);
    }
    for (int& output : node.outputs) {
      graph_.tensors.push_back(Tensor(graph_.tensors[output]));
      output = static_cast<int>(graph_.tensors.size()) - 1;
    }
    if (random_.Chance(0.3)) SetOperator(node);
    graph_.nodes.push_back(std::move(node));
  }

  void ChangeOption() {
    Node& node = OneOf(graph_.nodes);
    const std::vector<OptionField>& fields = LayoutOf(node.op).fields;
    if (fields.empty()) return ChangeValue();
    const int position = PositionIn(fields);
    std::vector<OptionValue> values = OptionValues(node.op, node.options);
    ChangeField(fields[position], values[position]);
    node.options = OptionsFromValues(node.op, values);
  }

  void ChangeField(const OptionField& field, OptionValue& value) {
    switch (field.kind) {
      case OptionKind::kFlag:
        value.number = 1 - value.number;
        break;
      case OptionKind::kInt:
      case OptionKind::kSeed:
        value.number = Integer();
        break;
      case OptionKind::kFloat:
        value.number = Real();
        break;
      case OptionKind::kChoice:
        value.number = random_.Pick(field.choices).value;
        break;
      case OptionKind::kIntList:
      case OptionKind::kFloatList:
        Edit<double>(value.list, Integer());
        if (value.list.size() > kMaxOptionListLength) value.list.pop_back();
        break;
      case OptionKind::kString:
      case OptionKind::kBytes:
        value.text = random_.Chance(0.5) ? "" : "other";
        break;
    }
  }

  void ChangeShape() {
    Tensor& tensor = OneOf(graph_.tensors);
    Edit(tensor.shape, Size());
    Refit(tensor);
  }

  // Operands must agree in their sizes, which one change at a time never keeps.
  void ChangeSizeEverywhere() {
    Shape shape = OneOf(graph_.tensors).shape;
    if (shape.empty()) return;
    const int from = OneOf(shape);
    const int to = Size();
    for (Tensor& tensor : graph_.tensors) {
      if (std::count(tensor.shape.begin(), tensor.shape.end(), from) == 0) continue;
      std::replace(tensor.shape.begin(), tensor.shape.end(), from, to);
      Refit(tensor);
    }
  }

  // Of one tensor, or of all that share its type.
  void ChangeType() {
    const Tensor& chosen = OneOf(graph_.tensors);
    const TfLiteType from = chosen.type;
    const auto to = static_cast<TfLiteType>(random_.Pick(FileTypes()).value);
    const bool all = random_.Chance(0.5);
    for (Tensor& tensor : graph_.tensors) {
      if (all ? tensor.type != from : &tensor != &chosen) continue;
      tensor.type = to;
      Refit(tensor);
    }
  }

  void ChangeQuantization() {
    Tensor& tensor = OneOf(graph_.tensors);
    Quantization& quantization = tensor.quantization;
    if (quantization.empty()) {
      quantization = {{0.5}, {0}};
    } else if (random_.Chance(0.4)) {
      OneOf(quantization.scales) = static_cast<float>(Real());
    } else if (random_.Chance(0.4)) {
      OneOf(quantization.zero_points) = Integer();
    } else if (random_.Chance(0.5)) {
      quantization = {{0.5, 2}, {0, 1}, random_.Int(0, 4)};
      Refit(tensor);
    } else {
      quantization = {};
    }
  }

  // An input becomes a constant first.
  void ChangeValue() {
    const int index = PositionIn(graph_.tensors);
    Tensor& tensor = graph_.tensors[index];
    const auto input = std::find(graph_.inputs.begin(), graph_.inputs.end(), index);
    const bool is_input = input != graph_.inputs.end();
    if (!CanBeConstant(tensor) || !(is_input || tensor.is_constant())) return;
    if (is_input) graph_.inputs.erase(input);
    std::vector<double> values = ValuesOf(tensor);
    if (!values.empty())
      OneOf(values) = IsFloat(tensor.type) || random_.Chance(0.1) ? Real() : Integer();
    SetValues(tensor, values);
  }

  void ChangeRole() {
    Tensor& tensor = OneOf(graph_.tensors);
    if (tensor.is_constant()) return MakeInput(tensor);
    tensor.is_variable = !tensor.is_variable;
  }

  Graph& graph_;
  Random& random_;
};

}  // namespace

void MutateModel(Model& model, Random& random) {
  do {
    Graph& graph = model.graphs[random.Int(0, static_cast<int>(model.graphs.size()) - 1)];
    if (!graph.tensors.empty() && !graph.nodes.empty()) Mutator(graph, random).Mutate();
  } while (random.Chance(0.4));
}

}  // namespace delcheck
