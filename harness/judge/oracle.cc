#include "harness/judge/oracle.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/movement/table.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pieces.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Its value as an operand, its exact value, and the two ends of its interval.
constexpr int64_t kBytesPerBoundedElement = 4 * sizeof(double);

using ResourceName = std::vector<std::string>;

// What a tensor holds: numbers, or the name of a resource variable.
struct Contents {
  Operand operand;                         // Has no elements if nothing can read them.
  std::optional<Expectation> expectation;  // For inputs and constants, made on demand.
  std::optional<ResourceName> resource;
};

// Shared, because control flow and variables hand values on unchanged.
using Value = std::shared_ptr<Contents>;
using Values = std::vector<Value>;

Value MakeValue(Operand operand) {
  return std::make_shared<Contents>(Contents{std::move(operand)});
}

Value MakeValue(Bounded bounded) {
  return std::make_shared<Contents>(
      Contents{std::move(bounded.operand), std::move(bounded.expectation)});
}

// The same value, where it could as well be any other.
Value Unknown(const Value& value) {
  if (value->resource.has_value()) return value;
  Operand operand = Decoded(value->operand);
  operand.radii.assign(operand.values.size(), kInfinity);
  return MakeValue(std::move(operand));
}

// The runtime fills an int8 variable with its zero point, and any other with zero bytes.
Value InitialValue(const Tensor& variable) {
  const bool from_zero_point = variable.type == kTfLiteInt8 && IsQuantized(variable);
  const Bytes bytes(ByteCount(variable.type, ElementCount(variable.shape)),
                    from_zero_point ? variable.quantization.zero_points.front() : 0);
  return MakeValue(Decoded(LoadLazily(variable, Buffer(bytes), /*is_constant=*/false)));
}

absl::StatusOr<Value> InputValue(const Tensor& tensor, const Array& array) {
  if (array.type != tensor.type ||
      (array.type != kTfLiteString &&
       array.bytes.size() != ByteCount(array.type, ElementCount(array.shape)))) {
    return absl::InvalidArgumentError(
        absl::StrCat("input '", tensor.name, "' needs a whole ", TypeName(tensor.type), " array"));
  }
  const TensorFormat format = {array.type, array.shape, tensor.quantization};
  return MakeValue(LoadLazily(format, Buffer(array.bytes), /*is_constant=*/false));
}

// How many nodes read each tensor.
std::vector<int> CountReaders(const Graph& graph) {
  std::vector<int> readers(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const int input : node.inputs) {
      if (input >= 0) ++readers[input];
    }
  }
  return readers;
}

// An infinity that follows from constants alone, as RSQRT of 0 does, is no overflow: it is what the
// model's author meant, and what later nodes make of it can be judged.
void FixPoles(const Call& call, std::vector<Bounded>& results) {
  const auto is_constant = [](const Operand* input) {
    return input == nullptr || input->is_constant;
  };
  if (!std::all_of(call.inputs.begin(), call.inputs.end(), is_constant)) return;
  for (Bounded& result : results) {
    Operand& operand = result.operand;
    for (size_t i = 0; i < operand.radii.size(); ++i) {
      if (std::isinf(operand.values[i])) operand.radii[i] = 0;
    }
  }
}

struct Condition {
  bool holds = false;
  bool certain = true;  // Legal rounding cannot turn it.
};

absl::StatusOr<Condition> ReadCondition(const Values& values) {
  DELCHECK_RETURN_IF_ERROR(
      Require(!values.empty() && values[0] != nullptr && values[0]->operand.values.size() == 1,
              "a condition must have one element"));
  const Operand& operand = values[0]->operand;
  return Condition{operand.values[0] != 0, operand.radius(0) == 0};
}

}  // namespace

class Oracle::State {
 public:
  State(const Model& model, const Arithmetic& arithmetic, const Hooks* hooks,
        const BudgetLimits& limits = {})
      : model_(model), arithmetic_(arithmetic), hooks_(hooks), budget_(limits) {
    budget_.AllowFor(model);
    for (const Graph& graph : model.graphs) tensors_.emplace_back(graph.tensors.size());
  }

  absl::Status Run(const std::vector<Array>& inputs) {
    DELCHECK_RETURN_IF_ERROR(Require(!model_.graphs.empty(), "the model has no graph"));
    const Graph& graph = model_.graphs.front();
    DELCHECK_RETURN_IF_ERROR(CheckCount("inputs", inputs.size(), graph.inputs.size()));
    budget_.StartRun();
    readers_ = CountReaders(graph);
    if (hooks_ != nullptr) {
      for (const int output : graph.outputs) ++readers_[output];
    }
    Values arguments;
    for (size_t i = 0; i < inputs.size(); ++i) {
      DELCHECK_ASSIGN_OR_RETURN(arguments.emplace_back(),
                                InputValue(graph.tensors[graph.inputs[i]], inputs[i]));
    }
    return RunGraph(0, arguments).status();
  }

  const Expectation* ExpectationOf(int tensor) {
    const absl::StatusOr<Value> value = Read(0, tensor);
    if (!value.ok() || *value == nullptr || (*value)->resource.has_value()) return nullptr;
    Contents& contents = **value;
    if (!HasValues(contents.operand.type)) return nullptr;
    if (!contents.expectation.has_value()) {
      contents.expectation = ExpectCopy(contents.operand, arithmetic_);
    }
    return &*contents.expectation;
  }

  void ResetVariables() {
    for (const auto& [graph, tensor] : variables_) tensors_[graph][tensor] = nullptr;
  }

  bool HasState() const { return !variables_.empty() || !resources_.empty(); }

 private:
  static absl::Status CheckCount(const char* what, size_t given, size_t wanted) {
    if (given == wanted) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("there are ", given, " ", what, " where ", wanted, " are needed"));
  }

  // Null for index -1. Constants and variables are loaded at their first use.
  absl::StatusOr<Value> Read(int graph, int index) {
    if (index < 0) return Value();
    Value& value = tensors_[graph][index];
    if (value != nullptr) return value;
    const Tensor& tensor = model_.graphs[graph].tensors[index];
    if (tensor.is_constant() && !tensor.sparsity && IsNumeric(tensor.type) &&
        ElementCount(tensor.shape) > kMostDecodedAtOnce)
      return value = MakeValue(LoadLazily(tensor, tensor.data, /*is_constant=*/true));
    DELCHECK_RETURN_IF_ERROR(budget_.Hold(&tensor, ElementCount(tensor.shape) * sizeof(double)));
    if (tensor.is_constant()) {
      DELCHECK_ASSIGN_OR_RETURN(Operand operand, LoadConstant(tensor));
      return value = MakeValue(std::move(operand));
    }
    if (tensor.is_variable) variables_.emplace(graph, index);
    if (tensor.is_variable || ElementCount(tensor.shape) == 0) return value = InitialValue(tensor);
    return absl::InvalidArgumentError(
        absl::StrCat("tensor ", index, " is read before anything writes it"));
  }

  absl::StatusOr<Values> Read(int graph, const std::vector<int>& indices) {
    Values values;
    for (const int index : indices) {
      DELCHECK_ASSIGN_OR_RETURN(values.emplace_back(), Read(graph, index));
    }
    return values;
  }

  absl::Status Write(int graph, const std::vector<int>& indices, const Values& values) {
    DELCHECK_RETURN_IF_ERROR(CheckCount("values", values.size(), indices.size()));
    for (size_t i = 0; i < indices.size(); ++i) {
      DELCHECK_RETURN_IF_ERROR(Require(values[i] != nullptr, "an operand is left out"));
      if (indices[i] >= 0) tensors_[graph][indices[i]] = values[i];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Values> RunGraph(int index, const Values& arguments) {
    DELCHECK_RETURN_IF_ERROR(
        Require(index >= 0 && index < model_.graphs.size(), "there is no such subgraph"));
    const Graph& graph = model_.graphs[index];
    DELCHECK_RETURN_IF_ERROR(budget_.Spend(kStepsPerNode * (graph.nodes.size() + 1)));
    DELCHECK_RETURN_IF_ERROR(Write(index, graph.inputs, arguments));
    for (const Node& node : graph.nodes) {
      DELCHECK_ASSIGN_OR_RETURN(const Values inputs, Read(index, node.inputs));
      DELCHECK_ASSIGN_OR_RETURN(const Values outputs, RunNode(index, node, inputs));
      DELCHECK_RETURN_IF_ERROR(Write(index, node.outputs, outputs));
      if (index == 0 && hooks_ != nullptr) WatchAndForget(node);
    }
    return Read(index, graph.outputs);
  }

  void WatchAndForget(const Node& node) {
    for (const int output : node.outputs) {
      if (output < 0) continue;
      Operand& value = tensors_[0][output]->operand;
      hooks_->watch(output, value = Decoded(std::move(value)));
    }
    for (const int input : node.inputs) {
      if (input < 0 || --readers_[input] != 0) continue;
      if (model_.graphs[0].tensors[input].is_variable) continue;
      tensors_[0][input] = nullptr;
      budget_.Hold(&model_.graphs[0].tensors[input], 0).IgnoreError();  // Less always fits.
    }
  }

  absl::StatusOr<Values> RunNode(int graph, const Node& node, const Values& inputs) {
    switch (node.op) {
      case kTfLiteBuiltinIf:
        return RunIf(node.options.As<TfLiteIfParams>(), inputs);
      case kTfLiteBuiltinWhile:
        return RunWhile(node.options.As<TfLiteWhileParams>(), inputs);
      case kTfLiteBuiltinCallOnce:
        return RunOnce(node.options.As<TfLiteCallOnceParams>().init_subgraph_index);
      case kTfLiteBuiltinVarHandle:
        return Values{std::make_shared<Contents>(Contents{{}, {}, node.options.strings()})};
      case kTfLiteBuiltinAssignVariable:
        return AssignVariable(inputs);
      case kTfLiteBuiltinReadVariable:
        return ReadVariable(inputs);
      case kTfLiteBuiltinStablehloComposite:
        return RunComposite(SubgraphsCalledBy(node).front(), inputs);
      case kTfLiteBuiltinHashtable:
        return Values{std::make_shared<Contents>(Contents{
            {},
            {},
            ResourceName{absl::StrCat(node.options.As<TfLiteHashtableParams>().table_id)}})};
      case kTfLiteBuiltinHashtableImport:
      case kTfLiteBuiltinHashtableFind:
      case kTfLiteBuiltinHashtableSize:
        return UseTable(node.op, inputs);
      default:
        if (node.op == kTfLiteBuiltinCustom && KernelOf(node) == nullptr) {
          return absl::UnimplementedError(
              absl::StrCat("there is no reference for the custom operator ", node.custom_name));
        }
        return RunKernel(graph, node, inputs);
    }
  }

  absl::StatusOr<Values> RunKernel(int graph, const Node& node, const Values& inputs) {
    Call call = CallOf(model_.graphs[graph], node);
    call.arithmetic = &arithmetic_;
    for (const Value& input : inputs) {
      DELCHECK_RETURN_IF_ERROR(Require(input == nullptr || !input->resource.has_value(),
                                       "a resource handle is read as numbers"));
      call.inputs.push_back(input == nullptr ? nullptr : &input->operand);
    }
    DELCHECK_RETURN_IF_ERROR(
        Require(call.outputs.size() == node.outputs.size(), "an output is left out"));
    DELCHECK_RETURN_IF_ERROR(InferShapes(call));
    DELCHECK_RETURN_IF_ERROR(budget_.SpendOn(call));
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      DELCHECK_RETURN_IF_ERROR(
          budget_.Hold(&model_.graphs[graph].tensors[node.outputs[i]],
                       ElementCount(call.outputs[i].shape) * kBytesPerBoundedElement));
    }
    DELCHECK_ASSIGN_OR_RETURN(std::vector<Bounded> results,
                              ComputeBounded(call, WantedOf(graph, node)));
    if (hooks_ != nullptr && arithmetic_.precision == Precision::kFp32) FixPoles(call, results);
    Values outputs;
    auto result = results.begin();
    while (outputs.size() < node.outputs.size()) outputs.push_back(Keep(std::move(*result++)));
    for (const int position : KernelOf(node)->state_inputs) {
      Value state = Keep(std::move(*result++));
      if (call.optional_input(position) == nullptr) continue;
      tensors_[graph][node.inputs[position]] = std::move(state);
    }
    return outputs;
  }

  Wanted WantedOf(int graph, const Node& node) const {
    if (hooks_ != nullptr) return Wanted::kOperand;
    const auto is_read = [this](int tensor) { return readers_[tensor] > 0; };
    const bool handed_on = graph != 0 || !KernelOf(node)->state_inputs.empty() ||
                           std::any_of(node.outputs.begin(), node.outputs.end(), is_read);
    return handed_on ? Wanted::kBoth : Wanted::kExpectation;
  }

  Value Keep(Bounded result) const {
    if (hooks_ == nullptr) return MakeValue(std::move(result));
    hooks_->alter(result.operand);
    return MakeValue(std::move(result.operand));
  }

  // After a branch that a correct delegate may take the other way, nothing that it may have
  // written can be judged.
  Values AfterBranch(bool certain, Values outputs) {
    if (certain) return outputs;
    for (Value& output : outputs) {
      if (output != nullptr) output = Unknown(output);
    }
    for (auto& [name, value] : resources_) value = Unknown(value);
    return outputs;
  }

  absl::StatusOr<Values> RunIf(const TfLiteIfParams& params, const Values& inputs) {
    DELCHECK_ASSIGN_OR_RETURN(const Condition condition, ReadCondition(inputs));
    DELCHECK_ASSIGN_OR_RETURN(Values outputs, RunGraph(condition.holds ? params.then_subgraph_index
                                                                       : params.else_subgraph_index,
                                                       {inputs.begin() + 1, inputs.end()}));
    return AfterBranch(condition.certain, std::move(outputs));
  }

  absl::StatusOr<Values> RunWhile(const TfLiteWhileParams& params, Values carried) {
    bool certain = true;
    for (int iteration = 0; iteration <= kMaxLoopIterations; ++iteration) {
      DELCHECK_ASSIGN_OR_RETURN(const Values answer, RunGraph(params.cond_subgraph_index, carried));
      DELCHECK_ASSIGN_OR_RETURN(const Condition condition, ReadCondition(answer));
      certain = certain && condition.certain;
      if (!condition.holds) return AfterBranch(certain, std::move(carried));
      DELCHECK_ASSIGN_OR_RETURN(carried, RunGraph(params.body_subgraph_index, carried));
    }
    return absl::ResourceExhaustedError(
        absl::StrCat("WHILE: the loop has not ended after ", kMaxLoopIterations, " iterations"));
  }

  // A decoder has hundreds, and nothing reads their tensors again.
  absl::StatusOr<Values> RunComposite(int graph, const Values& arguments) {
    DELCHECK_ASSIGN_OR_RETURN(Values outputs, RunGraph(graph, arguments));
    for (size_t i = 0; i < tensors_[graph].size(); ++i) {
      const Tensor& tensor = model_.graphs[graph].tensors[i];
      if (tensor.is_variable) continue;
      tensors_[graph][i] = nullptr;
      budget_.Hold(&tensor, 0).IgnoreError();  // Less always fits.
    }
    return outputs;
  }

  absl::StatusOr<Values> UseTable(TfLiteBuiltinOperator op, const Values& inputs) {
    DELCHECK_ASSIGN_OR_RETURN(const ResourceName name,
                              HandleOf(inputs, op == kTfLiteBuiltinHashtableSize ? 1 : 3));
    auto& [keys, values] = tables_[name];
    if (op == kTfLiteBuiltinHashtableSize)
      return Values{MakeValue(
          Operand{{kTfLiteInt64, {1}}, false, {static_cast<double>(keys.values.size())}})};
    DELCHECK_RETURN_IF_ERROR(Require(inputs[1] != nullptr, "an operand is left out"));
    Operand first = Decoded(inputs[1]->operand);
    Operand second = Decoded(inputs[2]->operand);
    if (op == kTfLiteBuiltinHashtableFind) {
      DELCHECK_ASSIGN_OR_RETURN(Operand found, FindInTable(keys, values, first, second));
      return Values{MakeValue(std::move(found))};
    }
    if (keys.values.empty())
      std::tie(keys, values) = std::pair(std::move(first), std::move(second));
    return Values();
  }

  absl::StatusOr<Values> RunOnce(int graph) {
    if (initialized_.insert(graph).second) DELCHECK_RETURN_IF_ERROR(RunGraph(graph, {}).status());
    return Values();
  }

  static absl::StatusOr<ResourceName> HandleOf(const Values& inputs, size_t count) {
    DELCHECK_RETURN_IF_ERROR(CheckCount("inputs", inputs.size(), count));
    DELCHECK_RETURN_IF_ERROR(Require(inputs.front() != nullptr && inputs.back() != nullptr &&
                                         inputs.front()->resource.has_value(),
                                     "a variable's node needs a handle from VAR_HANDLE"));
    return *inputs.front()->resource;
  }

  absl::StatusOr<Values> AssignVariable(const Values& inputs) {
    DELCHECK_ASSIGN_OR_RETURN(const ResourceName name, HandleOf(inputs, 2));
    resources_[name] = inputs[1];
    return Values();
  }

  absl::StatusOr<Values> ReadVariable(const Values& inputs) {
    DELCHECK_ASSIGN_OR_RETURN(const ResourceName name, HandleOf(inputs, 1));
    const auto found = resources_.find(name);
    DELCHECK_RETURN_IF_ERROR(
        Require(found != resources_.end(), "READ_VARIABLE: the variable has not been assigned"));
    return Values{found->second};
  }

  const Model& model_;
  const Arithmetic& arithmetic_;
  const Hooks* const hooks_;
  Budget budget_;
  std::vector<Values> tensors_;  // By graph, then by tensor.
  std::vector<int> readers_;     // Of the primary graph. A run with hooks counts them down.
  std::set<std::pair<int, int>> variables_;  // The graph and tensor of those in use.
  std::map<ResourceName, Value> resources_;
  std::map<ResourceName, std::pair<Operand, Operand>> tables_;  // Keys and values.
  std::set<int> initialized_;  // The graphs that CALL_ONCE has run.
};

Oracle::Oracle(const Model& model, const Arithmetic& arithmetic, const BudgetLimits& limits)
    : state_(std::make_unique<State>(model, arithmetic, /*hooks=*/nullptr, limits)) {}
Oracle::Oracle(const Model& model, const Arithmetic& arithmetic, const Hooks& hooks)
    : state_(std::make_unique<State>(model, arithmetic, &hooks)) {}
Oracle::~Oracle() = default;

absl::Status Oracle::Run(const std::vector<Array>& inputs) { return state_->Run(inputs); }
const Expectation* Oracle::ExpectationOf(int tensor) { return state_->ExpectationOf(tensor); }
void Oracle::ResetVariables() { state_->ResetVariables(); }
bool Oracle::HasState() const { return state_->HasState(); }

}  // namespace delcheck
