// The delegate before and after another one, which wants some of the same nodes.
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/suite_builder.h"

namespace delcheck {
namespace {

constexpr int kNeighbour = 1;
constexpr int kResizedSet = 2;

struct FakeKind {
  const char* name;
  DelegateOptions options;
};

std::vector<FakeKind> FakeKinds() {
  return {
      {"static", {{"flags", "none"}}},
      {"dynamic", {{"flags", "dynamic"}}},
      {"shapes", {{"flags", "dynamic,shapes"}}},
      {"buffer-handles", {{"buffer_handles", "true"}}},
  };
}

Script Pair(DelegateSpec neighbour, bool neighbour_first, bool resize) {
  Script script{
      {Step::Apply(), Step::Apply(kNeighbour), Step::Allocate(), Step::Invoke(0), Step::Invoke(1)},
      {std::move(neighbour)}};
  if (neighbour_first) std::swap(script.steps[0], script.steps[1]);
  if (resize) {
    script.steps.insert(script.steps.end(),
                        {Step::Resize(kResizedSet), Step::Allocate(), Step::Invoke(kResizedSet)});
  }
  return script;
}

DelegateSpec Fake(const FakeKind& kind, const DelegateOptions& claims) {
  DelegateSpec spec{"fake:simple", kind.options};
  spec.options.insert(spec.options.end(), claims.begin(), claims.end());
  return spec;
}

void AddFakes(SuiteBuilder& suite, const PlannedGraph& whole, bool resize) {
  const PlannedGraph graph =
      !resize ? whole : whole.Then("resized", [](BuiltGraph& built, Random& random) {
        AddResizedInputs(built.sample, 1, 7, random);
      });
  for (const FakeKind& kind : FakeKinds()) {
    // Going first, the fake takes a node from the middle of what the delegate wants.
    suite.Add(absl::StrCat("after-", kind.name), graph,
              Pair(Fake(kind, {{"nodes", "1"}}), /*neighbour_first=*/true, resize));
    // Going second, it takes all that is left. But an undo leaves the first delegate's tags on its
    // old outputs, so after a resize the runtime itself would refuse it a node that changed hands.
    const DelegateOptions rest =
        resize ? DelegateOptions{{"ops", OperatorName(kCutOperator)}} : DelegateOptions();
    suite.Add(absl::StrCat("before-", kind.name), graph.CutAfterNode(1),
              Pair(Fake(kind, rest), /*neighbour_first=*/false, resize));
  }
}

void AddBothOrders(SuiteBuilder& suite, const char* name, const PlannedGraph& graph,
                   const DelegateSpec& neighbour) {
  suite.Add(absl::StrCat("after-", name), graph, Pair(neighbour, true, /*resize=*/false));
  suite.Add(absl::StrCat("before-", name), graph, Pair(neighbour, false, /*resize=*/false));
}

// We have not probed the partner, so the delegate's first layer meets every layer that there is.
void AddPartner(SuiteBuilder& suite, const DelegateSpec& partner) {
  for (const PlannedGraph& graph : suite.Graphs("diamond")) {
    AddBothOrders(suite, "partner", graph.CutAfterNode(1), partner);
  }
  for (const ClaimedLayers& layer_set : suite.profile().layer_sets) {
    for (const Layer* own : layer_set.layers) {
      const Level level = own == layer_set.layers.front() ? Level::kQuick : Level::kDeep;
      for (const Layer& other : AllLayers()) {
        if (!LayerExists(other, layer_set.type) || &other == own) continue;
        const PlannedGraph graph = SuiteBuilder::Graph("chain", layer_set, {own, &other, own});
        AddBothOrders(suite, "partner", graph.From(level), partner);
      }
    }
  }
}

}  // namespace

std::vector<PlannedCase> PlanPairwise(const SuiteRequest& request, const Profile& profile) {
  SuiteBuilder suite("pairwise", request, profile);
  for (const PlannedGraph& graph : suite.Graphs("diamond")) AddFakes(suite, graph, false);
  for (const PlannedGraph& graph : suite.Graphs("chain", Layer::kResizable)) {
    AddFakes(suite, graph, /*resize=*/true);
  }
  for (const PlannedGraph& graph : suite.Graphs("fp16-shared")) {
    if (graph.type == "float32") AddBothOrders(suite, "fp16", graph.CutAfterNode(1), {"fake:fp16"});
  }
  if (request.partner) AddPartner(suite, *request.partner);
  return std::move(suite).Take();
}

}  // namespace delcheck
