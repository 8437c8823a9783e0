#include "suites/suite_builder.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "graphs/control_flow.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/priority.h"

namespace delcheck {
namespace {

constexpr int kInputSets = 2;
constexpr size_t kStandardLeads = 7;

std::vector<const Layer*> LayersWith(const ClaimedLayers& layer_set, int traits) {
  std::vector<const Layer*> layers;
  std::copy_if(layer_set.layers.begin(), layer_set.layers.end(), std::back_inserter(layers),
               [traits](const Layer* layer) { return layer->Has(traits); });
  return layers;
}

// `lead`, and then the layers that come after it in `pool`.
std::vector<const Layer*> Sequence(const Layer* lead, const std::vector<const Layer*>& pool,
                                   int length) {
  std::vector<const Layer*> layers = {lead};
  size_t next = std::upper_bound(pool.begin(), pool.end(), lead) - pool.begin();
  while (static_cast<int>(layers.size()) < length) layers.push_back(pool[next++ % pool.size()]);
  return layers;
}

bool HasVariable(const Model& model) {
  const std::vector<Tensor>& tensors = model.graphs.front().tensors;
  return std::any_of(tensors.begin(), tensors.end(),
                     [](const Tensor& each) { return each.is_variable; });
}

}  // namespace

void HideCuts(Model& model) {
  for (size_t i = 0; i < model.graphs.front().nodes.size(); ++i) {
    if (model.graphs.front().nodes[i].op == kCutOperator) KeepOnCpu(model, static_cast<int>(i));
  }
}

Case OneOperatorCase(Sample sample) {
  Case test_case{{}, std::move(sample.model), std::move(sample.input_sets)};
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  test_case.focus = {static_cast<int>(test_case.model.graphs.front().nodes.size()) - 1};
  return test_case;
}

PlannedGraph PlannedGraph::Then(const std::string& label,
                                std::function<void(BuiltGraph&, Random&)> change) const {
  PlannedGraph changed = *this;
  if (!label.empty()) absl::StrAppend(&changed.name, ",", label);
  changed.draw = [draw = draw, change = std::move(change)](Random& random) {
    absl::StatusOr<BuiltGraph> built = draw(random);
    if (built.ok()) change(*built, random);
    return built;
  };
  return changed;
}

PlannedGraph PlannedGraph::CutAfterNode(int node) const {
  return Then(absl::StrCat("cut=", node),
              [node](BuiltGraph& built, Random&) { CutAfter(built.sample, built.results[node]); });
}

PlannedGraph PlannedGraph::From(Level lowest) const {
  PlannedGraph later = *this;
  later.level = std::max(level, lowest);
  return later;
}

std::vector<PlannedGraph> SuiteBuilder::ClaimedCases() const {
  std::vector<PlannedGraph> graphs;
  std::set<std::string> seen;
  for (const ClaimedCase& claimed_case : profile_.claimed_cases) {
    if (claimed_case.definition.op == kCutOperator) continue;
    // Only an operator with state can show what becomes of a variable tensor.
    const bool is_telling = FindLayer(claimed_case.definition.op) != nullptr ||
                            !FindKernel(claimed_case.definition.op)->state_inputs.empty();
    const bool leads = seen.insert(claimed_case.op).second && is_telling;
    const auto draw = [definition =
                           claimed_case.definition](Random& random) -> absl::StatusOr<BuiltGraph> {
      DELCHECK_ASSIGN_OR_RETURN(Sample sample, BuildSample(definition, random.Next()));
      sample.input_sets.resize(kInputSets, sample.input_sets.front());
      std::vector<int> results = sample.model.graphs.front().outputs;
      return BuiltGraph{std::move(sample), std::move(results)};
    };
    graphs.push_back({absl::StrCat(claimed_case.type, "/", claimed_case.op), claimed_case.op,
                      claimed_case.type,
                      leads || !request_.ops.empty() ? Level::kQuick : Level::kStandard, draw});
  }
  return graphs;
}

std::vector<PlannedGraph> SuiteBuilder::Graphs(const std::string& topology, int traits) const {
  const Topology& shape = TopologyNamed(topology);
  std::vector<PlannedGraph> graphs;
  for (const ClaimedLayers& layer_set : profile_.layer_sets) {
    const auto followers = LayersWith(layer_set, traits | shape.needs | Layer::kKeepsShape);
    if (followers.empty() && shape.layers > 1) continue;
    size_t rank = 0;
    for (const Layer* lead : LayersWith(layer_set, traits | shape.needs)) {
      if (!Wanted(OperatorName(lead->op))) continue;
      const bool common = rank < kStandardLeads || shape.layers == 1;
      const Level level = rank++ == 0 ? Level::kQuick : common ? Level::kStandard : Level::kDeep;
      graphs.push_back(
          Graph(topology, layer_set, Sequence(lead, followers, shape.layers)).From(level));
    }
  }
  return graphs;
}

PlannedGraph SuiteBuilder::Graph(const std::string& topology, const ClaimedLayers& layer_set,
                                 std::vector<const Layer*> layers) {
  const std::string names = absl::StrJoin(layers, "+", [](std::string* out, const Layer* layer) {
    out->append(OperatorName(layer->op));
  });
  const std::string type = TypeName(layer_set.type);
  const std::vector<const Layer*> joins = LayersWith(layer_set, Layer::kJoins);
  GraphParts parts{layer_set.type, layer_set.shape, std::move(layers)};
  parts.join = joins.empty() ? nullptr : joins.front();
  return {absl::StrCat(type, "/", names, ",", topology), OperatorName(parts.layers.front()->op),
          type, Level::kQuick, [parts, shape = &TopologyNamed(topology)](Random& random) {
            return Draw(*shape, parts, Random(random.Next()), kInputSets);
          }};
}

void SuiteBuilder::Add(const std::string& kind, const PlannedGraph& graph, Script script) {
  if (graph.level > request_.level || !Wanted(graph.op)) return;
  // No operator in the label: a case here fails for how the delegate handles graphs, whichever
  // operator they hold, and the support matrix counts only the numeric suite.
  CaseLabel label{absl::StrCat(suite_, "/", kind, "/", graph.name)};
  const bool hide_cuts = profile_.claims_cut_operator && !script.offers_cuts;
  auto build = [draw = graph.draw, script = std::move(script), hide_cuts,
                start = Random(request_.seed, label.id)]() -> absl::StatusOr<Case> {
    Random random = start;
    DELCHECK_ASSIGN_OR_RETURN(BuiltGraph built, draw(random));
    // The partitioner may move a plain reader of a variable ahead of the node that updates it. It
    // keeps the order of the IF nodes that hide cuts.
    if (hide_cuts || HasVariable(built.sample.model)) HideCuts(built.sample.model);
    Case test_case{{},
                   std::move(built.sample.model),
                   std::move(built.sample.input_sets),
                   script.steps,
                   script.neighbours,
                   script.injected_failure};
    test_case.loop_start = script.loop_start;
    if (script.steps.empty()) test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
    return test_case;
  };
  cases_.emplace(std::pair(graph.level, taken_[{kind, graph.level}]++),
                 PlannedCase{std::move(label), std::move(build)});
}

void SuiteBuilder::AddLayerCases() {
  for (const PlannedCase& planned : profile_.layer_cases) {
    if (Wanted(planned.label.op)) cases_.emplace(std::pair(Level::kQuick, 0), planned);
  }
}

void SuiteBuilder::AddShortfall(const std::string& kind, const std::string& why) {
  cases_.emplace(std::pair(Level::kQuick, 0),
                 Unbuildable({absl::StrCat(suite_, "/", kind)}, absl::UnimplementedError(why)));
}

std::vector<PlannedCase> SuiteBuilder::Take() && {
  if (cases_.empty()) {
    AddShortfall("none", absl::StrCat("the delegate claims nothing that the ", suite_,
                                      " suite can make its graphs from"));
  }
  std::vector<PlannedCase> plan;
  plan.reserve(cases_.size());
  for (auto& [turn, planned] : cases_) plan.push_back(std::move(planned));
  // About what a quarter of an hour buys from a slow device.
  constexpr size_t kVariedCases = 120;
  PutVariedFirst(kVariedCases, plan);
  return plan;
}

bool SuiteBuilder::Wanted(const std::string& op) const {
  const auto& ops = request_.ops;
  return ops.empty() || std::any_of(ops.begin(), ops.end(), [&op](TfLiteBuiltinOperator wanted) {
           return OperatorName(wanted) == op;
         });
}

}  // namespace delcheck
