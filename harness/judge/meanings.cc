#include "harness/judge/meanings.h"

#include "graphs/composites.h"
#include "harness/judge/oracle.h"

namespace delcheck {

std::optional<Case> AsMeant(const Case& test_case, const Observation& observation) {
  const Graph& graph = test_case.model.graphs.front();
  std::optional<Case> meant;
  for (const int node : ClaimedNodes(observation, /*subgraph=*/0)) {
    std::optional<Graph> meaning =
        node < graph.nodes.size() ? MeaningOf(graph, graph.nodes[node]) : std::nullopt;
    if (!meaning) continue;
    if (!meant) meant = test_case;
    meant->recorded_outputs.clear();
    Redecompose(meant->model, node, *std::move(meaning));
  }
  return meant;
}

bool Contradicts(const Case& alone, const Graph& meaning, const Arithmetic& arithmetic) {
  Model meant = alone.model;
  Redecompose(meant, alone.focus.front(), meaning);
  Oracle by_decomposition(alone.model, arithmetic);
  Oracle by_meaning(meant, arithmetic);
  if (!by_decomposition.Run(alone.input_sets.front()).ok() ||
      !by_meaning.Run(alone.input_sets.front()).ok())
    return false;
  const int output = meant.graphs.front().outputs.front();
  const Expectation* a = by_decomposition.ExpectationOf(output);
  const Expectation* b = by_meaning.ExpectationOf(output);
  for (size_t i = 0; a != nullptr && b != nullptr && a->shape == b->shape && i < a->exact.size();
       ++i) {
    if (a->lowest[i] > b->highest[i] || b->lowest[i] > a->highest[i]) return true;
  }
  return false;
}

Gap OddDecomposition(const std::string& which) {
  return {GapCause::kCannotApply, "the decomposition of " + which +
                                      " contradicts what that composite means; a delegate may "
                                      "follow either, and the model's converter is at fault"};
}

}  // namespace delcheck
