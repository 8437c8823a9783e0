#include "interpreter_shim/model/validate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/other_options.h"
#include "interpreter_shim/model/sparsity.h"

namespace delcheck {
namespace {

// Checks each item. An error says which one it was.
template <typename Item, typename Check>
absl::Status CheckEach(const char* noun, const std::vector<Item>& items, Check check) {
  for (size_t i = 0; i < items.size(); ++i) {
    const absl::Status status = check(items[i]);
    if (!status.ok()) return InvalidInput(noun, " ", i, ": ", status.message());
  }
  return absl::OkStatus();
}

template <typename Item>
bool IsIndexInto(const std::vector<Item>& items, int index) {
  return index >= 0 && static_cast<size_t>(index) < items.size();
}

absl::Status CheckShape(const Tensor& tensor) {
  if (std::max(tensor.shape.size(), tensor.shape_signature.size()) > kMaxRank) {
    return InvalidInput("it has more than ", kMaxRank, " dimensions");
  }
  for (const int size : tensor.shape) {
    if (size < 0)
      return InvalidInput("its shape ", ShapeText(tensor.shape), " has a negative size");
  }
  if (!IsPossibleSize(tensor.shape)) {
    return InvalidInput("its shape ", ShapeText(tensor.shape), " is past the limit of ",
                        kMaxTensorElements, " elements");
  }
  return absl::OkStatus();
}

absl::Status CheckQuantization(const Tensor& tensor) {
  const auto& [scales, zero_points, dimension, block_size, block_scales] = tensor.quantization;
  if (block_size != 0 &&
      (block_size < 0 || !IsInteger(tensor.type) || scales.size() != 1 || tensor.shape.empty() ||
       tensor.shape.back() % block_size != 0 ||
       block_scales.size() != ByteCount(kTfLiteFloat16, ElementCount(tensor.shape) / block_size))) {
    return InvalidInput("its scales for blocks of ", block_size, " do not fit ",
                        TypeName(tensor.type), " ", ShapeText(tensor.shape));
  }
  if (scales.empty()) return absl::OkStatus();
  if (zero_points.size() != scales.size()) {
    return InvalidInput("it has ", scales.size(), " scales but ", zero_points.size(),
                        " zero points");
  }
  if (scales.size() > 1 &&
      (!IsIndexInto(tensor.shape, dimension) || tensor.shape[dimension] != scales.size())) {
    return InvalidInput("its ", scales.size(), " scales do not fit dimension ", dimension,
                        " of shape ", ShapeText(tensor.shape));
  }
  if (!IsQuantized(tensor)) return absl::OkStatus();
  for (const float scale : scales) {
    if (!std::isfinite(scale) || scale < 0) return InvalidInput("it has the scale ", scale);
  }
  for (const int64_t zero_point : zero_points) {
    if (zero_point != static_cast<int32_t>(zero_point))
      return InvalidInput("its zero point ", zero_point, " does not fit 32 bits");
  }
  return absl::OkStatus();
}

absl::Status CheckData(const Tensor& tensor) {
  if (!tensor.is_constant()) {
    return tensor.sparsity ? InvalidInput("it is sparse but holds no data") : absl::OkStatus();
  }
  if (tensor.is_variable) return InvalidInput("it is both a variable and a constant");
  int64_t elements = ElementCount(tensor.shape);
  if (tensor.sparsity) {
    DELCHECK_ASSIGN_OR_RETURN(elements, StoredElementCount(tensor.shape, *tensor.sparsity));
  }
  if (tensor.type == kTfLiteString && !StringsIn(tensor.data, elements))
    return InvalidInput("its strings are corrupt");
  const size_t needed = ByteCount(tensor.type, elements);
  if (tensor.data.size() < needed) {
    return InvalidInput("it holds ", tensor.data.size(), " bytes, but ", TypeName(tensor.type), " ",
                        ShapeText(tensor.shape), " needs ", needed);
  }
  return absl::OkStatus();
}

absl::Status CheckTensor(const Tensor& tensor) {
  DELCHECK_RETURN_IF_ERROR(CheckShape(tensor));
  DELCHECK_RETURN_IF_ERROR(CheckQuantization(tensor));
  return CheckData(tensor);
}

absl::Status CheckTensorIndex(const Graph& graph, int index) {
  return IsIndexInto(graph.tensors, index) ? absl::OkStatus()
                                           : InvalidInput("tensor ", index, " does not exist");
}

absl::Status CheckTensorIndices(const Graph& graph, const char* noun,
                                const std::vector<int>& list) {
  return CheckEach(noun, list, [&](int index) { return CheckTensorIndex(graph, index); });
}

absl::Status CheckNode(const Model& model, const Graph& graph, const Node& node) {
  if (node.op < 0 || node.op == kTfLiteBuiltinDelegate) {
    return InvalidInput("operator code ", static_cast<int>(node.op), " cannot stand in a model");
  }
  DELCHECK_RETURN_IF_ERROR(CheckEach("input", node.inputs, [&](int index) {
    return index == -1 ? absl::OkStatus() : CheckTensorIndex(graph, index);
  }));
  DELCHECK_RETURN_IF_ERROR(CheckTensorIndices(graph, "output", node.outputs));
  DELCHECK_RETURN_IF_ERROR(CheckTensorIndices(graph, "intermediate", node.intermediates));
  for (const int output : node.outputs) {
    if (graph.tensors[output].is_constant())
      return InvalidInput("it writes tensor ", output, ", a constant");
  }
  for (const int callee : SubgraphsCalledBy(node)) {
    if (!IsIndexInto(model.graphs, callee))
      return InvalidInput("subgraph ", callee, " does not exist");
  }
  return absl::OkStatus();
}

// A second writer could give a tensor another size than its memory has.
absl::Status CheckWriters(const Graph& graph) {
  std::vector<bool> written(graph.tensors.size());
  const auto write = [&](const std::vector<int>& tensors) {
    for (const int tensor : tensors) {
      if (written[tensor]) return InvalidInput("tensor ", tensor, " gets its value in two places");
      written[tensor] = true;
    }
    return absl::OkStatus();
  };
  DELCHECK_RETURN_IF_ERROR(write(graph.inputs));
  return CheckEach("node", graph.nodes, [&](const Node& node) { return write(node.outputs); });
}

absl::Status CheckGraph(const Model& model, const Graph& graph) {
  if (graph.nodes.size() > kMaxNodes) return InvalidInput("it has more than ", kMaxNodes, " nodes");
  DELCHECK_RETURN_IF_ERROR(CheckEach("tensor", graph.tensors, CheckTensor));
  DELCHECK_RETURN_IF_ERROR(CheckTensorIndices(graph, "input", graph.inputs));
  DELCHECK_RETURN_IF_ERROR(CheckTensorIndices(graph, "output", graph.outputs));
  return CheckEach("node", graph.nodes,
                   [&](const Node& node) { return CheckNode(model, graph, node); });
}

absl::Status CheckSignature(const Model& model, const Signature& signature) {
  if (!IsIndexInto(model.graphs, signature.graph))
    return InvalidInput("subgraph ", signature.graph, " does not exist");
  const auto check_port = [&](const Signature::Port& port) {
    return CheckTensorIndex(model.graphs[signature.graph], port.tensor);
  };
  DELCHECK_RETURN_IF_ERROR(CheckEach("input", signature.inputs, check_port));
  return CheckEach("output", signature.outputs, check_port);
}

// Round k finds the graphs that start a chain of k calls. In a cycle, chains never end.
absl::Status CheckNesting(const Model& model) {
  std::vector<std::pair<size_t, int>> calls;
  for (size_t caller = 0; caller < model.graphs.size(); ++caller) {
    for (const Node& node : model.graphs[caller].nodes) {
      for (const int callee : SubgraphsCalledBy(node)) calls.emplace_back(caller, callee);
    }
  }
  std::vector<bool> starts_chain(model.graphs.size(), true);
  for (int round = 0; round <= kMaxSubgraphNesting; ++round) {
    std::vector<bool> starts_longer(model.graphs.size(), false);
    for (const auto& [caller, callee] : calls) {
      if (starts_chain[callee]) starts_longer[caller] = true;
    }
    if (std::count(starts_longer.begin(), starts_longer.end(), true) == 0) return absl::OkStatus();
    starts_chain = std::move(starts_longer);
  }
  return InvalidInput("a subgraph calls itself, or calls nest more than ", kMaxSubgraphNesting,
                      " deep");
}

// Branches, conditions and bodies borrow their callers' memory in different ways.
absl::Status CheckRoles(const Model& model) {
  std::map<int, absl::string_view> roles;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (!RunsSubgraphs(node)) continue;
      const std::vector<int> callees = SubgraphsCalledBy(node);
      for (size_t i = 0; i < callees.size(); ++i) {
        const char* part_of_loop = i == 0 ? "a loop's condition" : "a loop's body";
        const absl::string_view role = node.op == kTfLiteBuiltinWhile ? part_of_loop : "a branch";
        const absl::string_view first = roles.emplace(callees[i], role).first->second;
        if (first != role)
          return InvalidInput("subgraph ", callees[i], " is both ", first, " and ", role);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool IsPossibleSize(const Shape& shape) {
  int64_t elements = 1;
  for (const int size : shape) {
    elements *= std::max(size, 1);
    if (size < 0 || elements > kMaxTensorElements) return false;
  }
  return true;
}

std::vector<int> SubgraphsCalledBy(const Node& node) {
  if (node.op == kTfLiteBuiltinIf) {
    const auto params = node.options.As<TfLiteIfParams>();
    return {params.then_subgraph_index, params.else_subgraph_index};
  }
  if (node.op == kTfLiteBuiltinWhile) {
    const auto params = node.options.As<TfLiteWhileParams>();
    return {params.cond_subgraph_index, params.body_subgraph_index};
  }
  if (node.op == kTfLiteBuiltinCallOnce)
    return {node.options.As<TfLiteCallOnceParams>().init_subgraph_index};
  if (node.op == kTfLiteBuiltinStablehloComposite)
    return {node.options.As<TfLiteStablehloCompositeParams>().subgraph_index};
  std::vector<int> callees;
  for (const auto& [slot, bytes] : node.other_options) {
    const char kind = OtherOptionsOf(node.op).fields[slot];
    if (kind != 'g' && kind != 'G') continue;
    for (const double callee : ToNumbers(kTfLiteInt32, bytes.data(),
                                         static_cast<int64_t>(bytes.size() / sizeof(int32_t))))
      callees.push_back(static_cast<int>(callee));
  }
  return callees;
}

bool RunsSubgraphs(const Node& node) {
  return node.op == kTfLiteBuiltinIf || node.op == kTfLiteBuiltinWhile ||
         node.op == kTfLiteBuiltinStablehloComposite;
}

void SetSubgraphsCalledBy(Node& node, const std::vector<int>& callees) {
  if (node.op == kTfLiteBuiltinIf) node.options = TfLiteIfParams{callees[0], callees[1]};
  if (node.op == kTfLiteBuiltinWhile) node.options = TfLiteWhileParams{callees[0], callees[1]};
  if (node.op == kTfLiteBuiltinCallOnce) node.options = TfLiteCallOnceParams{callees[0]};
  if (node.op == kTfLiteBuiltinStablehloComposite) {
    const std::vector<std::string>& texts = node.options.strings();
    node.options = Options::OfComposite(texts[0], callees[0], texts[1],
                                        node.options.As<TfLiteStablehloCompositeParams>().version);
  }
}

absl::Status ValidateModel(const Model& model) {
  if (model.graphs.empty()) return InvalidInput("the model has no subgraph");
  DELCHECK_RETURN_IF_ERROR(CheckEach("subgraph", model.graphs,
                                     [&](const Graph& graph) { return CheckGraph(model, graph); }));
  DELCHECK_RETURN_IF_ERROR(
      CheckEach("signature", model.signatures,
                [&](const Signature& signature) { return CheckSignature(model, signature); }));
  return CheckNesting(model);
}

absl::Status ValidateForRunning(const Model& model) {
  DELCHECK_RETURN_IF_ERROR(ValidateModel(model));
  DELCHECK_RETURN_IF_ERROR(CheckEach("subgraph", model.graphs, CheckWriters));
  return CheckRoles(model);
}

}  // namespace delcheck
