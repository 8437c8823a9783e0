#include "harness/triage/pattern.h"

#include <functional>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphs/blocks/program.h"
#include "graphs/rewrites.h"
#include "harness/cases/tidy.h"
#include "harness/triage/causes.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

// The longest rewrite is that of a normalization which is spelled out.
constexpr size_t kMostNodes = 10;
constexpr size_t kMostSteps = 12;

std::string KindOf(const Node& node) {
  for (const ProgramOperator& each : ProgramOperators()) {
    const OperatorKind kind =
        each.kind == OperatorKind::kDense ? OperatorKind::kConvolution : each.kind;
    if (each.op == node.op && each.op != kCutOperator) return absl::StrCat(static_cast<int>(kind));
  }
  return NodeName(node);
}

// What a delegate may get wrong whatever the operator, in a graph that is reduced to little else.
const char* OddityOf(const Graph& graph, Rule rule) {
  const std::vector<int> nodes = WorkingNodes(graph);
  if (nodes.empty() || nodes.size() > 2 || graph.outputs.empty()) return "";
  const std::vector<int>& inputs = graph.nodes[nodes.back()].inputs;
  if (rule == Rule::kPartitionWrongValue && inputs.size() > 1 && inputs[0] == inputs[1])
    return "one tensor as two operands";
  // Wrong values at odd shapes are seldom the fault of what the operators share.
  if (IsOf(rule, kAboutResults)) return "";
  if (graph.outputs.size() > 1) return "several outputs";
  const Shape& shape = graph.tensors[graph.outputs.front()].shape;
  if (shape.empty()) return "a scalar";
  if (ElementCount(shape) == 0) return "no elements";
  return shape.size() > 4 ? "a high rank" : "";
}

}  // namespace

std::vector<int> WorkingNodes(const Graph& graph) {
  std::vector<int> nodes;
  for (int i = 0; i < static_cast<int>(graph.nodes.size()); ++i) {
    const Node& node = graph.nodes[i];
    if (!UnpacksConstant(graph, node) || !IsRead(graph, node.outputs.front())) nodes.push_back(i);
  }
  return nodes;
}

Pattern::Pattern(const Case& reduced, const Finding& finding, std::string condition)
    : condition_(std::move(condition)) {
  const Graph& graph = reduced.model.graphs.front();
  const Symptom symptom = SymptomOf(finding);
  skeleton_ = absl::StrCat(Describe(symptom.first).id, symptom.second, reduced.model.graphs.size());
  if (const std::string oddity = OddityOf(graph, finding.rule); !oddity.empty())
    oddity_ = skeleton_ + oddity;
  for (const Step& step : reduced.steps)
    absl::StrAppend(&skeleton_, ",", static_cast<int>(step.kind));
  std::map<int, size_t> writers;
  for (const int index : WorkingNodes(graph)) {
    const Node& node = graph.nodes[index];
    std::set<size_t> read;
    for (const int input : node.inputs) {
      if (input < 0) continue;
      if (writers.count(input) > 0) read.insert(writers[input]);
      absl::StrAppend(&operands_, ShapeText(graph.tensors[input].shape),
                      graph.tensors[input].is_constant() ? "c," : ",");
    }
    absl::StrAppend(&skeleton_, ";", absl::StrJoin(read, ","));
    is_plain_chain_ &= operators_.empty() || read == std::set{operators_.size() - 1};
    for (const int output : node.outputs) {
      writers[output] = operators_.size();
      if (!absl::c_linear_search(graph.outputs, output) || !IsRead(graph, output)) continue;
      skeleton_ += "!";
      is_plain_chain_ = false;
    }
    operators_.push_back(NodeName(node));
    kinds_.push_back(KindOf(node));
  }
  is_plain_chain_ &= reduced.steps.size() <= kPlainSteps;
  is_long_ = operators_.size() > kMostNodes || reduced.steps.size() > kMostSteps;
}

bool Pattern::Matches(const Pattern& other) const {
  if (!oddity_.empty() && oddity_ == other.oddity_) return true;
  if (skeleton_ != other.skeleton_) return false;
  if (is_long_) return true;
  if (operators_.size() > 1) return kinds_ == other.kinds_;
  return !condition_.empty() && condition_ == other.condition_ &&
         (operands_ == other.operands_ || operators_ == other.operators_);
}

bool Pattern::Resembles(const Pattern& other) const {
  return skeleton_ == other.skeleton_ &&
         (!is_plain_chain_ ||
          (kinds_.size() > 1 && absl::c_inner_product(kinds_, other.kinds_, 0, std::plus<>(),
                                                      std::not_equal_to<>()) <= 1));
}

std::set<std::string> Pattern::needs() const {
  return is_long_ ? std::set<std::string>() : std::set(operators_.begin(), operators_.end());
}

}  // namespace delcheck
