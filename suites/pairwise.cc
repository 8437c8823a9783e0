// The delegate before and after another one, which wants some of the same nodes.
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/operator_names.h"
#include "suites/planner.h"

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

void AddFakes(Planner& planner, const PlannedGraph& whole, bool resize) {
  const PlannedGraph graph =
      !resize ? whole : whole.Then("resized", [](Drawing& drawing, Random& random) {
        AddResizedInputs(drawing.sample, 1, 7, random);
      });
  for (const FakeKind& kind : FakeKinds()) {
    // Going first, the fake takes a node from the middle of what the delegate wants.
    planner.Add(absl::StrCat("after-", kind.name), graph,
                Pair(Fake(kind, {{"nodes", "1"}}), /*neighbour_first=*/true, resize));
    // Going second, it takes all that is left. But an undo leaves the first delegate's tags on its
    // old outputs, so after a resize the runtime itself would refuse it a node that changed hands.
    const DelegateOptions rest =
        resize ? DelegateOptions{{"ops", OperatorName(kCutOperator)}} : DelegateOptions();
    planner.Add(absl::StrCat("before-", kind.name), graph.CutAfterNode(1),
                Pair(Fake(kind, rest), /*neighbour_first=*/false, resize));
  }
}

void AddBothOrders(Planner& planner, const char* name, const PlannedGraph& graph,
                   const DelegateSpec& neighbour) {
  planner.Add(absl::StrCat("after-", name), graph, Pair(neighbour, true, /*resize=*/false));
  planner.Add(absl::StrCat("before-", name), graph, Pair(neighbour, false, /*resize=*/false));
}

// We have not probed the partner, so the delegate's first layer meets every layer that there is.
void AddPartner(Planner& planner, const DelegateSpec& partner) {
  for (const PlannedGraph& graph : planner.Graphs("diamond")) {
    AddBothOrders(planner, "partner", graph.CutAfterNode(1), partner);
  }
  for (const Dialect& dialect : planner.profile().dialects) {
    for (const Layer* own : dialect.layers) {
      const Level level = own == dialect.layers.front() ? Level::kQuick : Level::kDeep;
      for (const Layer& other : AllLayers()) {
        if (!LayerExists(other, dialect.type) || &other == own) continue;
        const PlannedGraph graph = Planner::Graph("chain", dialect, {own, &other, own});
        AddBothOrders(planner, "partner", graph.From(level), partner);
      }
    }
  }
}

}  // namespace

std::vector<PlannedCase> PlanPairwise(const SuiteRequest& request, const Profile& profile) {
  Planner planner("pairwise", request, profile);
  for (const PlannedGraph& graph : planner.Graphs("diamond")) AddFakes(planner, graph, false);
  for (const PlannedGraph& graph : planner.Graphs("chain", Layer::kResizable)) {
    AddFakes(planner, graph, /*resize=*/true);
  }
  for (const PlannedGraph& graph : planner.Graphs("fp16-shared")) {
    if (graph.type == "float32")
      AddBothOrders(planner, "fp16", graph.CutAfterNode(1), {"fake:fp16"});
  }
  if (request.partner) AddPartner(planner, *request.partner);
  return std::move(planner).Take();
}

}  // namespace delcheck
