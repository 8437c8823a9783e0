#include "harness/model/traced_graph.h"

#include <deque>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "graphs/composites.h"
#include "graphs/control_flow.h"
#include "harness/cases/tidy.h"
#include "harness/cases/variants.h"
#include "harness/model/excerpt.h"
#include "harness/model/model_inputs.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

// Whether the reference kernel says that it lacks this form of the operator.
bool LacksKernel(const Graph& graph, const Node& node) {
  std::deque<Operand> operands;
  Call call = CallOf(graph, node);
  for (const int input : node.inputs) {
    call.inputs.push_back(input < 0 ? nullptr
                                    : &operands.emplace_back(Operand{graph.tensors[input]}));
  }

  return absl::IsUnimplemented(InferShapes(call));
}

// Finds the operators that we have no reference for, through any depth of calls.
class Lacks {
 public:
  explicit Lacks(const Model& model) : model_(model) {}

  std::optional<std::string> Of(const Graph& graph, const Node& node) {
    if (!HasReference(node)) return NodeName(node);
    for (const int callee : SubgraphsCalledBy(node)) {
      if (std::optional<std::string> lack = In(callee)) return lack;
    }
    if (KernelOf(node) == nullptr || !LacksKernel(graph, node)) return std::nullopt;
    return absl::StrCat("this form of ", NodeName(node));
  }

  std::optional<std::string> In(int subgraph) {
    const auto [entry, is_new] = by_subgraph_.try_emplace(subgraph);
    const Graph& graph = model_.graphs[subgraph];
    for (size_t i = 0; is_new && !entry->second && i < graph.nodes.size(); ++i) {
      entry->second = Of(graph, graph.nodes[i]);
    }
    return entry->second;
  }

  bool Anywhere() {
    for (int subgraph = 0; subgraph < model_.graphs.size(); ++subgraph) {
      if (In(subgraph)) return true;
    }
    return false;
  }

 private:
  const Model& model_;
  std::map<int, std::optional<std::string>> by_subgraph_;
};

// With `are_supplied`, only a result that holds no values makes its readers gaps too.
std::map<int, std::string> FindGaps(const Graph& graph, Lacks& lacks, bool are_supplied) {
  std::map<int, std::string> gaps;
  std::map<int, std::string> unknown;  // By tensor, with why its readers are gaps.
  for (int i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const auto input =
        absl::c_find_if(node.inputs, [&unknown](int tensor) { return unknown.count(tensor) > 0; });
    std::string cause;
    if (const std::optional<std::string> lack = lacks.Of(graph, node)) {
      gaps[i] = absl::StrCat("there is no reference for ", *lack);
      cause = absl::StrCat("it depends on ", *lack, ", for which there is no reference");
    } else if (input != node.inputs.end()) {
      gaps[i] = cause = unknown[*input];
    } else {
      continue;
    }
    for (const int output : node.outputs) {
      if (output >= 0 && !(are_supplied && HasValues(graph.tensors[output].type)))
        unknown[output] = cause;
    }
  }
  return gaps;
}

void KeepOnCpuIn(Model& model, int subgraph, int node) {
  if (subgraph >= model.graphs.size() || node >= model.graphs[subgraph].nodes.size()) return;
  std::swap(model.graphs.front(), model.graphs[subgraph]);
  KeepOnCpu(model, node);
  std::swap(model.graphs.front(), model.graphs[subgraph]);
}

}  // namespace

std::string GraphId(const std::string& model_name, int subgraph) {
  return subgraph == 0 ? model_name : absl::StrCat(model_name, ",subgraph=", subgraph);
}

absl::StatusOr<TracedGraph> TracedGraph::Trace(const Model& model, const std::string& name,
                                               const GraphCall& call,
                                               const std::vector<Supplier>& suppliers) {
  TracedGraph traced;
  traced.name_ = GraphId(name, call.subgraph);
  traced.subgraph_ = call.subgraph;
  const Graph& graph = model.graphs[call.subgraph];
  traced.model_ = model;
  traced.model_.graphs.front() = graph;  // Nothing calls the primary graph, so it can go.
  for (const Node& node : graph.nodes) {
    const std::string type = TypeLabel(graph, node);
    traced.labels_.push_back({absl::StrCat("model/", NodeName(node), "/", type, "/", traced.name_,
                                           ",node=", traced.labels_.size()),
                              NodeName(node), type});
  }
  Lacks lacks(model);
  traced.gaps_ = FindGaps(graph, lacks, /*are_supplied=*/true);
  for (const int node : call.kept_on_cpu) traced.KeepOnCpu(call.subgraph, node);
  traced.wiring_ = Wiring(traced.graph());
  for (const auto& [tensor, node] : traced.wiring_.unpacker_of) traced.unpackers_.insert(node);

  traced.values_.resize(traced.graph().tensors.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) traced.values_[graph.inputs[i]] = call.inputs[i];
  const std::string source = traced.Supply(suppliers);
  absl::Status ran = traced.RunReference();
  if (ran.ok() && !source.empty()) {
    for (auto& [node, why] : traced.gaps_) why += "; what follows ran on " + source;
  } else if (!ran.ok() && !traced.gaps_.empty()) {
    // Seeded values need not make sense, nor have the shapes that the operator gives.
    traced.gaps_ = FindGaps(graph, lacks, /*are_supplied=*/false);
    ran = traced.RunReference();
  }
  DELCHECK_RETURN_IF_ERROR(ran);

  const std::vector<int> nodes = traced.Prefix(traced.size() - 1);
  // A delegate may pack the weights that signatures share once for each.
  constexpr int64_t kMostBytesWithOthers = 32 << 20;
  if (call.subgraph == 0 && !lacks.Anywhere() &&
      (model.signatures.size() < 2 || ConstantBytes(model) <= kMostBytesWithOthers)) {
    traced.whole_ = {{}, traced.model_, {call.inputs}};
    traced.whole_.steps = PlainSteps(traced.model_, traced.whole_.input_sets);
  } else {
    traced.whole_ = traced.InPlace(nodes);
    traced.whole_.focus.clear();
  }
  traced.whole_.steps.insert(traced.whole_.steps.end(), kWholeRuns - 1, Step::Invoke(0));
  traced.whole_.extreme = traced.TouchesEmptyTensor(nodes);
  traced.whole_.label = traced.Label("whole");
  return traced;
}

std::string TracedGraph::Supply(const std::vector<Supplier>& suppliers) {
  std::vector<int> wanted;
  for (const auto& [node, why] : gaps_) {
    absl::c_copy_if(graph().nodes[node].outputs, std::back_inserter(wanted), [this](int tensor) {
      return tensor >= 0 && HasValues(graph().tensors[tensor].type) && IsRead(graph(), tensor);
    });
  }
  if (wanted.empty()) return "";
  std::vector<int> nodes(gaps_.rbegin()->first + 1);
  absl::c_iota(nodes, 0);
  Case start = InPlace(nodes);
  start.model.graphs.front().outputs = wanted;
  start.label.origin = Origin::kUsersModel;
  start.focus.clear();
  for (const Supplier& supplier : suppliers) {
    const Observation seen = supplier.run(start);
    if (seen.steps.size() != start.steps.size() ||
        seen.steps.back().outputs.size() != wanted.size())
      continue;
    for (size_t i = 0; i < wanted.size(); ++i) values_[wanted[i]] = seen.steps.back().outputs[i];
    return "the values that " + supplier.name + " gave";
  }
  Random random(0);
  for (const int tensor : wanted) {
    if (Budget().CheckOperands(ElementCount(graph().tensors[tensor].shape)).ok())
      values_[tensor] = SeededArray(graph().tensors[tensor], random);
  }
  return "seeded values";
}

absl::Status TracedGraph::RunReference() {
  const Case runnable = InPlace(Prefix(size() - 1));
  const Stopwatch stopwatch;
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Array> values,
                            ReferenceTensors(runnable.model, runnable.input_sets.front()));
  seconds_ = stopwatch.Seconds();
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].type != kTfLiteNoType) values_[i] = std::move(values[i]);
  }
  return absl::OkStatus();
}

bool TracedGraph::CanRunAlone(int node) const {
  return gaps_.count(node) == 0 && CanIsolate(graph().nodes[node]);
}

Case TracedGraph::WithRuns(Case part, const std::vector<std::vector<Array>>& runs) const {
  const std::vector<int>& tensors = part.model.graphs.front().inputs;
  part.input_sets.assign(runs.size(), std::vector<Array>(tensors.size()));
  for (size_t i = 0; i < tensors.size(); ++i) {
    const size_t given = absl::c_find(graph().inputs, tensors[i]) - graph().inputs.begin();
    for (size_t run = 0; run < runs.size(); ++run)
      part.input_sets[run][i] = given < runs[run].size() ? runs[run][given] : values_[tensors[i]];
  }
  part.steps = PlainSteps(part.model, part.input_sets);
  return part;
}

void TracedGraph::Redecompose(int node, const Graph& decomposition) {
  delcheck::Redecompose(model_, node, decomposition);
  delcheck::Redecompose(whole_.model, node, decomposition);
}

CaseLabel TracedGraph::Label(const std::string& kind, const std::vector<int>& nodes) const {
  return {absl::StrCat("model/", kind, "/", name_,
                       nodes.empty() ? "" : ",nodes=", absl::StrJoin(nodes, "_"))};
}

absl::StatusOr<Case> TracedGraph::Alone(const std::vector<int>& nodes) const {
  DELCHECK_ASSIGN_OR_RETURN(Case alone, IsolateNodes(model_, wiring_, nodes, values_));
  alone.label.id = Label("alone", nodes).id;
  alone.extreme = TouchesEmptyTensor(nodes);
  return alone;
}

Case TracedGraph::InPlace(const std::vector<int>& nodes) const {
  Case excerpt = ExcerptInPlace(model_, nodes, values_);
  excerpt.label =
      Label("excerpt", nodes.size() <= 2 ? nodes : std::vector{nodes.front(), nodes.back()});
  excerpt.extreme = TouchesEmptyTensor(nodes);
  return excerpt;
}

bool TracedGraph::TouchesEmptyTensor(const std::vector<int>& nodes) const {
  const auto is_empty = [this](int tensor) {
    return tensor >= 0 && tensor < values_.size() && values_[tensor].type != kTfLiteNoType &&
           values_[tensor].bytes.empty();
  };
  return absl::c_any_of(nodes, [&](int index) {
    const Node& node = graph().nodes[index];
    return absl::c_any_of(node.inputs, is_empty) || absl::c_any_of(node.outputs, is_empty);
  });
}

std::vector<int> TracedGraph::Prefix(int last) const {
  const std::vector<int>& outputs = graph().outputs;
  std::vector<int> nodes;
  for (int node = 0; node <= last; ++node) {
    const bool only_unpacks =
        IsUnpacker(node) && absl::c_count(outputs, graph().nodes[node].outputs.front()) == 0;
    if (gaps_.count(node) == 0 && !only_unpacks) nodes.push_back(node);
  }
  return nodes;
}

std::vector<GraphCall> TracedGraph::CalleesOf(int index) const {
  const Node& node = graph().nodes[index];
  if (gaps_.count(index) > 0 || !RunsSubgraphs(node)) return {};
  std::vector<Array> arguments;
  for (size_t input = node.op == kTfLiteBuiltinIf ? 1 : 0; input < node.inputs.size(); ++input) {
    if (node.inputs[input] < 0) break;
    const Tensor& tensor = graph().tensors[node.inputs[input]];
    arguments.push_back(tensor.is_constant() ? Array{tensor.type, tensor.shape, tensor.data.Copy()}
                                             : values_[node.inputs[input]]);
  }
  std::vector<GraphCall> calls;
  for (const int callee : SubgraphsCalledBy(node)) {
    const Graph& called = model_.graphs[callee];
    if (absl::StartsWith(called.name, kValidationPrefix)) continue;
    if (called.inputs.size() == arguments.size()) calls.push_back({callee, arguments});
  }
  return calls;
}

void TracedGraph::KeepOnCpu(int subgraph, int node) {
  const bool is_here = subgraph == subgraph_;
  if (is_here && (gaps_.count(node) > 0 || !kept_on_cpu_.insert(node).second)) return;
  if (is_here) unpackers_.erase(node);
  KeepOnCpuIn(model_, is_here ? 0 : subgraph, node);
  KeepOnCpuIn(whole_.model, is_here ? 0 : subgraph, node);
  wiring_ = Wiring(graph());
}

}  // namespace delcheck
