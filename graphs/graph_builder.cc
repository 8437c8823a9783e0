#include "graphs/graph_builder.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "graphs/tensor_data.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/sparsity.h"

namespace delcheck {
namespace {

// A version rule sees dense operands only. Sparse weights make a FULLY_CONNECTED version 8, unless
// it has one of the forms from version 11 on.
int WithSparseWeights(int version) { return version >= 11 ? version : 8; }

}  // namespace

class GraphBuilder::State {
 public:
  State(Random random, int input_sets) : random_(random), input_sets_(std::max(input_sets, 1)) {}

  const Graph& graph() const { return graph_; }
  absl::Status& status() { return status_; }
  const std::vector<Operand>& OperandsOf(int tensor) const { return operands_[tensor]; }

  absl::StatusOr<int> AddTensor(const TensorRecipe& recipe, const std::vector<int>& earlier) {
    DELCHECK_RETURN_IF_ERROR(CheckIndices(earlier));
    switch (recipe.source) {
      case Source::kOmitted:
      case Source::kAbsent:
        return -1;
      case Source::kRepeat:
        DELCHECK_RETURN_IF_ERROR(Require(!earlier.empty(), "there is no input to repeat"));
        return earlier.front();
      case Source::kFp16: {
        if (recipe.type != kTfLiteFloat32) return AddSource(recipe, earlier);
        TensorRecipe halved = recipe;
        halved.type = kTfLiteFloat16;
        return AddBehind(kTfLiteBuiltinDequantize, halved, earlier, {kTfLiteFloat32});
      }
      case Source::kSparse:
        return AddBehind(kTfLiteBuiltinDensify, recipe, earlier,
                         {recipe.type, Scaling::LikeInput(0)});
      default:
        return AddSource(recipe, earlier);
    }
  }

  absl::StatusOr<std::vector<int>> AddNode(Node node, const std::vector<OutputRecipe>& recipes,
                                           bool is_last = false) {
    DELCHECK_RETURN_IF_ERROR(CheckIndices(node.inputs));
    const bool runs = !is_last || absl::c_any_of(recipes, IsFittedToResults);
    std::vector<Call> calls;
    std::vector<std::vector<Result>> results;
    for (size_t set = 0; set < input_sets_.size(); ++set) {
      Call& call = calls.emplace_back(MakeCall(node, recipes, set));
      DELCHECK_RETURN_IF_ERROR(InferShapes(call));
      if (!runs) break;
      DELCHECK_ASSIGN_OR_RETURN(results.emplace_back(), Compute(call));
    }
    for (size_t i = 0; i < recipes.size(); ++i) {
      std::vector<const Result*> by_set;
      for (const std::vector<Result>& of_set : results) by_set.push_back(&of_set[i]);
      DELCHECK_ASSIGN_OR_RETURN(const Quantization quantization,
                                QuantizeOutput(recipes[i], calls.front().outputs[i].shape,
                                               FormatsOf(node.inputs), by_set, random_));
      std::vector<Operand> operands;
      for (size_t set = 0; set < calls.size(); ++set) {
        TensorFormat& format = calls[set].outputs[i];
        format.quantization = quantization;
        operands.push_back(
            is_last ? Operand{format}
                    : LoadOperand(format, StoredBytes(*by_set[set], format).data(), false));
      }
      node.outputs.push_back(
          Append(absl::AsciiStrToLower(OperatorName(node.op)), std::move(operands)));
    }
    const bool sparse_weights = node.op == kTfLiteBuiltinFullyConnected &&
                                graph_.tensors[node.inputs[1]].sparsity.has_value();
    node.version = OperatorVersion(calls.front());
    if (sparse_weights) node.version = WithSparseWeights(node.version);
    return graph_.nodes.emplace_back(std::move(node)).outputs;
  }

  std::vector<int> TryNode(Node node, const std::vector<OutputRecipe>& outputs, bool is_last) {
    if (status_.ok()) {
      absl::StatusOr<std::vector<int>> tensors = AddNode(std::move(node), outputs, is_last);
      if (tensors.ok()) return *std::move(tensors);
      status_ = tensors.status();
    }
    return std::vector<int>(outputs.size(), -1);
  }

  absl::StatusOr<Sample> Finish(const std::vector<int>& outputs) {
    DELCHECK_RETURN_IF_ERROR(status_);
    DELCHECK_RETURN_IF_ERROR(CheckIndices(outputs, /*lowest=*/0));
    graph_.name = "main";
    graph_.outputs = outputs;
    Sample sample;
    sample.model.graphs.push_back(std::move(graph_));
    sample.input_sets = std::move(input_sets_);
    return sample;
  }

 private:
  absl::Status CheckIndices(const std::vector<int>& tensors, int lowest = -1) const {
    const int count = static_cast<int>(graph_.tensors.size());
    return Require(std::all_of(tensors.begin(), tensors.end(),
                               [&](int tensor) { return tensor >= lowest && tensor < count; }),
                   "a tensor index is out of range");
  }

  std::vector<const TensorFormat*> FormatsOf(const std::vector<int>& tensors) const {
    std::vector<const TensorFormat*> formats;
    for (const int tensor : tensors) {
      formats.push_back(tensor < 0 ? nullptr : &graph_.tensors[tensor]);
    }
    return formats;
  }

  Call MakeCall(const Node& node, const std::vector<OutputRecipe>& outputs, size_t set) const {
    Call call = {node.op, node.options};
    for (const int tensor : node.inputs) {
      call.inputs.push_back(tensor < 0 ? nullptr
                                       : &operands_[tensor][set % operands_[tensor].size()]);
    }
    for (const OutputRecipe& output : outputs) call.outputs.push_back({output.type});
    return call;
  }

  int Append(const std::string& name, std::vector<Operand> operands) {
    const int index = static_cast<int>(graph_.tensors.size());
    Tensor& tensor = graph_.tensors.emplace_back();
    static_cast<TensorFormat&>(tensor) = operands.front();
    tensor.name = absl::StrCat(name, "_", index);
    operands_.push_back(std::move(operands));
    return index;
  }

  // A tensor that no node produces.
  absl::StatusOr<int> AddSource(const TensorRecipe& recipe, const std::vector<int>& earlier) {
    const int64_t count = ElementCount(recipe.shape);
    DELCHECK_RETURN_IF_ERROR(
        Require(IsNumeric(recipe.type) && count >= 0 && count <= kMaxMadeElements,
                "a recipe needs a numeric type and a possible shape"));
    TensorFormat format = {recipe.type, recipe.shape};
    DELCHECK_ASSIGN_OR_RETURN(format.quantization,
                              QuantizeInput(recipe, FormatsOf(earlier), random_));
    if (recipe.source == Source::kRuntime) return AddInput(recipe, format);
    if (recipe.source != Source::kVariable) return AddConstant(recipe, format);
    const int index = Append(recipe.name, {Operand{format, false, std::vector<double>(count)}});
    graph_.tensors[index].is_variable = true;
    return index;
  }

  Bytes Draw(const TensorRecipe& recipe, const TensorFormat& format) {
    return StoredBytes({DrawValues(recipe, format, random_)}, format);
  }

  int AddInput(const TensorRecipe& recipe, const TensorFormat& format) {
    std::vector<Operand> operands;
    for (std::vector<Array>& inputs : input_sets_) {
      inputs.push_back({format.type, format.shape, Draw(recipe, format)});
      operands.push_back(LoadOperand(format, inputs.back().bytes.data(), false));
    }
    return graph_.inputs.emplace_back(Append(recipe.name, std::move(operands)));
  }

  int AddConstant(const TensorRecipe& recipe, const TensorFormat& format) {
    auto bytes = std::make_shared<const Bytes>(Draw(recipe, format));
    std::vector<Operand> operands;
    operands.push_back(LoadOperand(format, bytes->data(), true));
    const int index = Append(recipe.name, std::move(operands));
    Tensor& tensor = graph_.tensors[index];
    tensor.data = std::move(bytes);
    if (recipe.source == Source::kSparse || recipe.source == Source::kSparseDirect) {
      tensor = Sparsify(tensor, recipe.sparse_block);
    }
    return index;
  }

  // A constant, and the node that unpacks it.
  absl::StatusOr<int> AddBehind(TfLiteBuiltinOperator op, const TensorRecipe& recipe,
                                const std::vector<int>& earlier, const OutputRecipe& unpacked) {
    DELCHECK_ASSIGN_OR_RETURN(const int constant, AddSource(recipe, earlier));
    DELCHECK_ASSIGN_OR_RETURN(const std::vector<int> outputs,
                              AddNode({op, {constant}}, {unpacked}));
    return outputs.front();
  }

  Random random_;
  absl::Status status_;
  Graph graph_;
  std::vector<std::vector<Array>> input_sets_;
  // By tensor: its values in each input set, or just once if they are the same in all.
  std::deque<std::vector<Operand>> operands_;
};

GraphBuilder::GraphBuilder(Random random, int input_sets)
    : state_(std::make_unique<State>(random, input_sets)) {}
GraphBuilder::GraphBuilder(GraphBuilder&&) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

int GraphBuilder::AddTensor(const TensorRecipe& recipe, const std::vector<int>& earlier) {
  if (!status().ok()) return -1;
  const absl::StatusOr<int> tensor = state_->AddTensor(recipe, earlier);
  state_->status() = tensor.status();
  return tensor.value_or(-1);
}

std::vector<int> GraphBuilder::AddNode(TfLiteBuiltinOperator op, const Options& options,
                                       const std::vector<int>& inputs,
                                       const std::vector<OutputRecipe>& outputs) {
  return state_->TryNode({op, inputs, {}, options}, outputs, /*is_last=*/false);
}

std::vector<int> GraphBuilder::AddLastNode(TfLiteBuiltinOperator op, const Options& options,
                                           const std::vector<int>& inputs,
                                           const std::vector<OutputRecipe>& outputs) {
  return state_->TryNode({op, inputs, {}, options}, outputs, /*is_last=*/true);
}

std::vector<double> GraphBuilder::ValuesOf(int tensor) const {
  std::vector<double> values;
  if (tensor < 0) return values;
  for (const Operand& each : state_->OperandsOf(tensor))
    values.insert(values.end(), each.values.begin(), each.values.end());
  return values;
}

const Graph& GraphBuilder::graph() const { return state_->graph(); }

const absl::Status& GraphBuilder::status() const { return state_->status(); }

absl::StatusOr<Sample> GraphBuilder::Finish(const std::vector<int>& outputs) && {
  return state_->Finish(outputs);
}

}  // namespace delcheck
