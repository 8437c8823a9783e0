#include "harness/model/model_inputs.h"

#include <algorithm>
#include <limits>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// It closes a place to attention, and fits fp16.
constexpr double kMasked = -1e4;
constexpr int kUsualPosition = 5;

// The tensor, and those that hold its values in another shape or type.
std::set<int> Aliases(const Graph& graph, int tensor) {
  constexpr TfLiteBuiltinOperator kRelabelling[] = {kTfLiteBuiltinReshape, kTfLiteBuiltinSqueeze,
                                                    kTfLiteBuiltinExpandDims, kTfLiteBuiltinCast};
  std::set<int> aliases = {tensor};
  for (const Node& node : graph.nodes) {
    if (absl::c_linear_search(kRelabelling, node.op) && !node.inputs.empty() &&
        aliases.count(node.inputs[0]) > 0)
      aliases.insert(node.outputs.begin(), node.outputs.end());
  }
  return aliases;
}

// The rows of the smallest table in which it is looked up, or 0.
int RowsAddressedBy(const Graph& graph, int tensor) {
  const std::set<int> aliases = Aliases(graph, tensor);
  int rows = 0;
  for (const Node& node : graph.nodes) {
    const bool is_gather =
        node.op == kTfLiteBuiltinGather && node.options.As<TfLiteGatherParams>().axis == 0;
    if ((!is_gather && node.op != kTfLiteBuiltinEmbeddingLookup) || node.inputs.size() != 2)
      continue;
    const int table = node.inputs[is_gather ? 0 : 1];
    if (aliases.count(node.inputs[is_gather ? 1 : 0]) == 0 || table < 0 ||
        graph.tensors[table].shape.empty())
      continue;
    const int size = graph.tensors[table].shape.front();
    rows = rows == 0 ? size : std::min(rows, size);
  }
  return rows;
}

// A divisor must not be 0, and a single number may be a length, of which 0 leaves nothing to check.
bool MustBeOne(const Graph& graph, int input) {
  const Tensor& tensor = graph.tensors[input];
  const auto casts_it = [&](const Node& node) {
    return node.op == kTfLiteBuiltinCast && node.inputs == std::vector{input} &&
           node.outputs.size() == 1 && node.outputs[0] >= 0 &&
           IsInteger(graph.tensors[node.outputs[0]].type);
  };
  const auto divides_by_it = [&](const Node& node) {
    return (node.op == kTfLiteBuiltinDiv || node.op == kTfLiteBuiltinFloorDiv ||
            node.op == kTfLiteBuiltinFloorMod) &&
           !node.inputs.empty() && node.inputs.back() == input;
  };
  if (!IsNumeric(tensor.type) || IsQuantized(tensor)) return false;
  if (ElementCount(tensor.shape) != 1)
    return IsInteger(tensor.type) && absl::c_any_of(graph.nodes, divides_by_it);
  return IsInteger(tensor.type) || absl::c_any_of(graph.nodes, casts_it);
}

// The length of the shortest axis along which a cache is updated.
int CacheLength(const Model& model) {
  int length = std::numeric_limits<int>::max();
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (node.op != kTfLiteBuiltinDynamicUpdateSlice || node.inputs.size() < 2 ||
          std::min(node.inputs[0], node.inputs[1]) < 0)
        continue;
      const Shape& cache = graph.tensors[node.inputs[0]].shape;
      const Shape& update = graph.tensors[node.inputs[1]].shape;
      for (size_t axis = 0; axis < std::min(cache.size(), update.size()); ++axis) {
        if (update[axis] < cache[axis]) length = std::min(length, cache[axis]);
      }
    }
  }
  return length;
}

// Words that the model knows, and one that it does not.
std::vector<std::string> Vocabulary(const Model& model) {
  std::vector<std::string> words = {"delcheck"};
  for (const Graph& graph : model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (tensor.type != kTfLiteString || !tensor.is_constant()) continue;
      absl::c_copy(*StringsIn(tensor.data, ElementCount(tensor.shape)), std::back_inserter(words));
    }
  }
  return words;
}

Array SeededStrings(const Shape& shape, const std::vector<std::string>& words, Random& random) {
  std::vector<std::string> strings(ElementCount(shape));
  for (std::string& text : strings) text = random.Pick(words);
  return {kTfLiteString, shape, PackStrings(strings)};
}

}  // namespace

std::vector<std::string> PortNames(const Model& model, int subgraph, bool of_outputs) {
  const Graph& graph = model.graphs[subgraph];
  std::vector<std::string> names;
  for (const int tensor : of_outputs ? graph.outputs : graph.inputs) {
    std::string& name = names.emplace_back(graph.tensors[tensor].name);
    for (const Signature& signature : model.signatures) {
      for (const Signature::Port& port : of_outputs ? signature.outputs : signature.inputs) {
        if (signature.graph == subgraph && port.tensor == tensor) name = port.name;
      }
    }
  }
  return names;
}

Array SeededArray(const TensorFormat& format, Random& random) {
  if (format.type == kTfLiteString)
    return SeededStrings(format.shape, {"one", "two", "three", ""}, random);
  if (!HasValues(format.type)) return {};
  const TensorFormat numeric = AsNumbers(format);
  Range range{IsFloat(numeric.type) ? -1.0 : 0.0, 1};
  if (IsQuantized(numeric)) range = RangeOf(numeric.type);
  std::vector<double> numbers(ElementCount(numeric.shape));
  for (double& number : numbers)
    number =
        format.type == kTfLiteBool ? random.Int(0, 1) : random.Real(range.lowest, range.highest);
  return {format.type, format.shape, MakeArray(numeric.type, {}, numbers).bytes};
}

InputSeeder::InputSeeder(const Model& model, int subgraph, const Graph& graph)
    : model_(model), graph_(graph), roles_(graph.inputs.size()) {
  const std::vector<std::string> names = PortNames(model, subgraph);
  const auto is_called = [&](size_t i, const char* word) {
    return absl::StrContains(absl::AsciiStrToLower(names[i]), word);
  };
  const auto tensor = [&](size_t i) -> const Tensor& { return graph.tensors[graph.inputs[i]]; };
  const auto is_whole = [&](size_t i) { return IsInteger(tensor(i).type) && IsPlain(tensor(i)); };
  for (size_t i = 0; i < roles_.size(); ++i) {
    if (is_whole(i) && (is_called(i, "input_pos") || is_called(i, "position"))) {
      roles_[i] = Role::kPositions;
      tokens_ = std::max(tensor(i).shape.empty() ? 1 : tensor(i).shape.back(), 1);
      const int rows = RowsAddressedBy(graph, graph.inputs[i]);
      capacity_ = rows > 0 ? std::min(rows, CacheLength(model)) : CacheLength(model);
    } else if (is_whole(i) && RowsAddressedBy(graph, graph.inputs[i]) > 0) {
      roles_[i] = Role::kIndices;
    } else if (MustBeOne(graph, graph.inputs[i])) {
      roles_[i] = Role::kOne;
    }
  }
  for (size_t i = 0; i < roles_.size() && tokens_ > 0; ++i) {
    const Shape& shape = tensor(i).shape;
    if (is_called(i, "mask") && IsNumeric(tensor(i).type) && !IsQuantized(tensor(i)) &&
        !shape.empty()) {
      roles_[i] = Role::kMask;
      capacity_ = std::min(capacity_, shape.back());
    } else if (is_called(i, "param") && is_whole(i) && ElementCount(shape) >= 3) {
      roles_[i] = Role::kExtent;
    }
  }
}

absl::StatusOr<std::vector<Array>> InputSeeder::Seed(Random& random,
                                                     std::optional<int> position) const {
  Budget budget;
  budget.AllowFor(model_);
  for (const int input : graph_.inputs) {
    const Tensor& tensor = graph_.tensors[input];
    DELCHECK_RETURN_IF_ERROR(budget.CheckOperands(ElementCount(tensor.shape)));
    DELCHECK_RETURN_IF_ERROR(budget.Hold(
        &tensor, static_cast<int64_t>(ByteCount(tensor.type, ElementCount(tensor.shape)))));
  }
  std::vector<Array> inputs;
  inputs.reserve(roles_.size());
  for (size_t i = 0; i < roles_.size(); ++i)
    inputs.push_back(
        SeedOne(i, random, position.value_or(std::clamp(capacity_ - tokens_, 0, kUsualPosition))));
  return inputs;
}

Array InputSeeder::SeedOne(size_t input, Random& random, int position) const {
  const Tensor& tensor = graph_.tensors[graph_.inputs[input]];
  if (tensor.type == kTfLiteString) return SeededStrings(tensor.shape, Vocabulary(model_), random);
  const Role role = roles_[input];
  if (role == Role::kData) return SeededArray(tensor, random);

  const int rows = RowsAddressedBy(graph_, graph_.inputs[input]);
  const int64_t places = tensor.shape.empty() ? 1 : tensor.shape.back();
  const bool has_row_per_token = tensor.shape.size() > 1 && tensor.shape.end()[-2] == tokens_;
  std::vector<double> numbers(ElementCount(tensor.shape), 1);
  for (int64_t i = 0; i < numbers.size(); ++i) {
    if (role == Role::kIndices) numbers[i] = random.Int(0, rows - 1);
    if (role == Role::kPositions) numbers[i] = static_cast<double>(position + i % tokens_);
    // Where the run starts, and twice where it ends.
    if (role == Role::kExtent) numbers[i] = i == 0 ? position : i < 3 ? position + tokens_ : 0;
    if (role != Role::kMask) continue;
    const bool is_open =
        i % places <= position + (has_row_per_token ? i / places % tokens_ : tokens_ - 1);
    numbers[i] = IsFloat(tensor.type) ? (is_open ? 0 : kMasked) : (is_open ? 1 : 0);
  }
  return MakeArray(tensor.type, tensor.shape, numbers);
}

}  // namespace delcheck
