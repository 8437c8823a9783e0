#include "harness/execute/compiled_case.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

using Kind = Step::Kind;

// A compiler that takes longer over one of our small models is stuck.
constexpr double kCompileSeconds = 300;

constexpr char kNeedsCpu[] =
    "a compiled model cannot be resized, shared with another delegate or left to the CPU";

class CompiledCase {
 public:
  // An error is never the delegate's fault. Unimplemented means that the case cannot run this way.
  static absl::StatusOr<CompiledCase> Make(const Case& original, ModelCompiler& compiler,
                                           double seconds);

  const Case& test_case() const { return case_; }

  // A claim of one of the compiler's operators is a claim of every node that the compiler took.
  Observation Translate(Observation observation) const;

 private:
  CompiledCase() = default;

  void MatchNodes(const Graph& original);
  absl::Status MatchInputs(const Graph& original);
  absl::Status MatchOutputs(const Graph& original);
  std::vector<int> CompilersNodes() const;
  std::optional<Finding> FindUnclaimedOperator(const Observation& observation) const;
  void TranslateClaim(Claim& claim) const;

  Case case_;
  // By node. Absent for one that the compiler made.
  std::vector<std::optional<int>> original_nodes_;
  std::vector<int> absorbed_nodes_;  // Of the original.
  std::vector<int> output_places_;   // By output of the original.
};

// The compiler's operators have fixed shapes, and no kernel but the delegate's.
absl::StatusOr<std::vector<Step>> StepsWithoutCpu(const Case& original) {
  std::vector<Step> steps = original.steps;
  std::set<int> delegated;  // Interpreters.
  for (Step& step : steps) {
    if (step.kind == Kind::kRestart) delegated.clear();
    if (step.kind == Kind::kClose) delegated.erase(step.interpreter);
    const bool is_delegated = delegated.count(step.interpreter) > 0;
    if ((step.kind == Kind::kInvoke && !is_delegated) ||
        (step.kind == Kind::kApply && is_delegated)) {
      return absl::UnimplementedError(kNeedsCpu);
    }
    if (step.kind == Kind::kApply) delegated.insert(step.interpreter);
    // It cannot be allocated yet. A step that does nothing keeps the others in their places.
    if (step.kind == Kind::kAllocate && !is_delegated) step.kind = Kind::kClose;
  }
  return steps;
}

// Compilers renumber and reorder tensors, but keep their names.
void NameTensorsApart(Graph& graph) {
  std::set<std::string> names = {""};
  for (size_t i = 0; i < graph.tensors.size(); ++i) {
    std::string& name = graph.tensors[i].name;
    while (!names.insert(name).second) absl::StrAppend(&name, "t", i);
  }
}

// For each of `ports`, its place among `others`: by name, or by place if no name is left.
std::vector<std::optional<int>> MatchPorts(const Graph& graph, const std::vector<int>& ports,
                                           const Graph& other, const std::vector<int>& others) {
  std::vector<std::optional<int>> places(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    const auto namesake = absl::c_find_if(others, [&](int tensor) {
      return other.tensors[tensor].name == graph.tensors[ports[i]].name;
    });
    if (namesake != others.end()) places[i] = static_cast<int>(namesake - others.begin());
  }
  const bool named = absl::c_any_of(places, [](const auto& place) { return place.has_value(); });
  if (!named && ports.size() == others.size()) absl::c_iota(places, 0);
  return places;
}

absl::Status PortsChanged() {
  return absl::FailedPreconditionError(
      "the compiled model's inputs or outputs differ from the original's in name, type or size");
}

std::string ResultName(const Graph& graph, const Node& node) {
  return node.outputs.empty() || node.outputs[0] < 0 ? "" : graph.tensors[node.outputs[0]].name;
}

absl::StatusOr<CompiledCase> CompiledCase::Make(const Case& original, ModelCompiler& compiler,
                                                double seconds) {
  CompiledCase compiled;
  compiled.case_ = original;
  DELCHECK_ASSIGN_OR_RETURN(compiled.case_.steps, StepsWithoutCpu(original));
  Model source = original.model;
  Graph& graph = source.graphs.front();
  NameTensorsApart(graph);
  DELCHECK_ASSIGN_OR_RETURN(compiled.case_.model, compiler.Compile(source, seconds));

  compiled.MatchNodes(graph);
  DELCHECK_RETURN_IF_ERROR(compiled.MatchInputs(graph));
  DELCHECK_RETURN_IF_ERROR(compiled.MatchOutputs(graph));
  if (!original.focus.empty()) {
    compiled.case_.focus.resize(compiled.original_nodes_.size());
    absl::c_iota(compiled.case_.focus, 0);
  }
  return compiled;
}

void CompiledCase::MatchNodes(const Graph& original) {
  const Graph& graph = case_.model.graphs.front();
  original_nodes_.resize(graph.nodes.size());
  absorbed_nodes_.resize(original.nodes.size());
  absl::c_iota(absorbed_nodes_, 0);
  for (const bool by_name : {true, false}) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      const Node& node = graph.nodes[i];
      const auto kept = absl::c_find_if(absorbed_nodes_, [&](int index) {
        const Node& before = original.nodes[index];
        return NodeName(before) == NodeName(node) &&
               (!by_name || ResultName(original, before) == ResultName(graph, node));
      });
      if (original_nodes_[i] || kept == absorbed_nodes_.end()) continue;
      original_nodes_[i] = *kept;
      absorbed_nodes_.erase(kept);
    }
  }
}

absl::Status CompiledCase::MatchInputs(const Graph& original) {
  const Graph& graph = case_.model.graphs.front();
  const auto sources = MatchPorts(graph, graph.inputs, original, original.inputs);
  // An input may be dropped, if nothing reads it, or added, as scratch memory is. Both at once is
  // more likely a new name.
  const size_t matched =
      absl::c_count_if(sources, [](const auto& each) { return each.has_value(); });
  if (matched < std::min(graph.inputs.size(), original.inputs.size())) return PortsChanged();

  for (std::vector<Array>& inputs : case_.input_sets) {
    std::vector<Array> reordered;
    for (size_t i = 0; i < sources.size(); ++i) {
      const Tensor& tensor = graph.tensors[graph.inputs[i]];
      const size_t bytes = ByteCount(tensor.type, ElementCount(tensor.shape));
      Array array = sources[i] ? inputs[*sources[i]] : Array{tensor.type, {}, Bytes(bytes)};
      if (array.type != tensor.type || array.bytes.size() != bytes) return PortsChanged();
      array.shape = tensor.shape;
      reordered.push_back(std::move(array));
    }
    inputs = std::move(reordered);
  }
  return absl::OkStatus();
}

absl::Status CompiledCase::MatchOutputs(const Graph& original) {
  const Graph& graph = case_.model.graphs.front();
  for (const auto& place : MatchPorts(original, original.outputs, graph, graph.outputs)) {
    if (!place) return PortsChanged();
    output_places_.push_back(*place);
  }
  return absl::OkStatus();
}

std::vector<int> CompiledCase::CompilersNodes() const {
  const std::vector<Node>& nodes = case_.model.graphs.front().nodes;
  std::vector<int> made;
  for (int i = 0; i < static_cast<int>(nodes.size()); ++i) {
    if (!original_nodes_[i] && nodes[i].op == kTfLiteBuiltinCustom) made.push_back(i);
  }
  return made;
}

std::optional<Finding> CompiledCase::FindUnclaimedOperator(const Observation& observation) const {
  const auto applies = [](const Step& step) { return step.kind == Kind::kApply; };
  const size_t first = absl::c_find_if(case_.steps, applies) - case_.steps.begin();
  if (first >= observation.steps.size() || observation.steps[first].status != kTfLiteOk) {
    return std::nullopt;
  }
  for (const int node : CompilersNodes()) {
    const auto holds_it = [node](const Claim& claim) {
      return claim.subgraph == 0 && absl::c_linear_search(claim.nodes, node);
    };
    if (absl::c_any_of(observation.steps[first].claims, holds_it)) continue;
    return Finding{Rule::kFailedAfterClaim,
                   absl::StrCat("the compiler made the operator ",
                                NodeName(case_.model.graphs.front().nodes[node]),
                                ", and the delegate left it to the CPU, which cannot run it")};
  }
  return std::nullopt;
}

void CompiledCase::TranslateClaim(Claim& claim) const {
  if (claim.subgraph != 0) return;
  std::set<int> nodes;
  for (const size_t node : claim.nodes) {
    if (node < original_nodes_.size() && original_nodes_[node]) {
      nodes.insert(*original_nodes_[node]);
    } else {
      nodes.insert(absorbed_nodes_.begin(), absorbed_nodes_.end());
    }
  }
  claim.nodes.assign(nodes.begin(), nodes.end());
}

Observation CompiledCase::Translate(Observation observation) const {
  if (std::optional<Finding> unclaimed = FindUnclaimedOperator(observation)) {
    observation.findings.push_back(*std::move(unclaimed));
  }
  // These number the compiled model's nodes and tensors.
  const auto forget_place = [](Finding& finding) { finding.node = finding.tensor = std::nullopt; };
  absl::c_for_each(observation.findings, forget_place);
  if (observation.unwritten_output) forget_place(*observation.unwritten_output);

  for (StepResult& step : observation.steps) {
    for (Claim& claim : step.claims) TranslateClaim(claim);
    if (step.outputs.size() != case_.model.graphs.front().outputs.size()) continue;
    std::vector<Array> reordered;
    for (const int place : output_places_) reordered.push_back(step.outputs[place]);
    step.outputs = std::move(reordered);
  }
  return observation;
}

Gap GapOf(const absl::Status& failure) {
  if (absl::IsCancelled(failure)) return Interrupted();
  if (absl::IsUnimplemented(failure)) return {GapCause::kCannotApply, kNeedsCpu};
  return {
      GapCause::kCompiler,
      absl::IsNotFound(failure) ? "the model is not in the compile cache" : "the compiler failed",
      std::string(failure.message())};
}

class CompilingExecutor : public ExecutorWrapper, Pipeline {
 public:
  CompilingExecutor(ModelCompiler& compiler, std::unique_ptr<Executor> executor)
      : ExecutorWrapper(std::move(executor)), compiler_(compiler), abilities_(inner().abilities()) {
    abilities_.lacks_steps = {Kind::kResize, Kind::kRemoveDelegates, Kind::kInvokeWithFallback};
    abilities_.neighbours = abilities_.fails_calls = false;
    abilities_.cpu_is_trusted = true;  // No other delegate could stand in.
    abilities_.limit = kNeedsCpu;
  }

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    if (auto gap = WhyNot(inner().abilities(), test_case)) return NotObserved(*std::move(gap));
    if (test_case.inspects_loading) return inner().Run(test_case, deadline);
    const Stopwatch stopwatch;
    const absl::StatusOr<CompiledCase> compiled = CompiledCase::Make(
        test_case, compiler_, std::min(deadline.budget_seconds, kCompileSeconds));
    const Deadline left = deadline.After(stopwatch.Seconds());
    if (!compiled.ok())
      return NotObserved(left.budget_seconds <= 0 ? BudgetSpent() : GapOf(compiled.status()));
    return compiled->Translate(inner().Run(compiled->test_case(), left));
  }

  const Abilities& abilities() const override { return abilities_; }
  Pipeline* pipeline() override {
    return (board_ = inner().pipeline()) == nullptr ? nullptr : this;
  }

 private:
  // Nothing is sent ahead: what runs is another case, and beside a compiler a round trip is little.
  const std::string& device() const override { return board_->device(); }
  bool HasRoom() override { return false; }
  void SendAhead(const std::shared_ptr<const Case>& /*test_case*/,
                 const Deadline& /*deadline*/) override {}
  bool Holds(const Case& /*test_case*/) override { return false; }

  const Pipeline* board_ = nullptr;
  ModelCompiler& compiler_;
  Abilities abilities_;
};

class CompilerOnly : public Executor {
 public:
  explicit CompilerOnly(Abilities abilities) : abilities_(std::move(abilities)) {}

  absl::StatusOr<Observation> Start(double /*budget_seconds*/) override { return Observation(); }
  void Restart() override {}
  const Abilities& abilities() const override { return abilities_; }

  Observation Run(const Case& test_case, const Deadline& /*deadline*/) override {
    const std::vector<Node>& nodes = test_case.model.graphs.front().nodes;
    StepResult step;
    for (int i = 0; i < static_cast<int>(nodes.size()); ++i) {
      if (nodes[i].op == kTfLiteBuiltinCustom) step.claims.push_back({kSubjectSlot, 0, {i}});
    }
    return {std::vector(test_case.steps.size(), step)};
  }

 private:
  const Abilities abilities_;
};

}  // namespace

std::unique_ptr<Executor> WithCompiler(ModelCompiler& compiler, std::unique_ptr<Executor> inner) {
  return std::make_unique<CompilingExecutor>(compiler, std::move(inner));
}

std::unique_ptr<Executor> OpenCompilerOnly(const RunConfig& /*config*/, const Abilities& can) {
  return std::make_unique<CompilerOnly>(can);
}

}  // namespace delcheck
