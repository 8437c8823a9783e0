#include "harness/cases/observation.h"

#include "absl/algorithm/container.h"

namespace delcheck {

std::set<int> ClaimedNodes(const Observation& observation, std::optional<int> subgraph) {
  std::set<int> nodes;
  for (const StepResult& step : observation.steps) {
    for (const Claim& claim : step.claims) {
      if (claim.slot != kSubjectSlot || (subgraph && claim.subgraph != *subgraph)) continue;
      nodes.insert(claim.nodes.begin(), claim.nodes.end());
    }
  }
  return nodes;
}

bool ClaimedFocus(const Case& test_case, const Observation& observation) {
  if (test_case.focus.empty()) return !ClaimedNodes(observation).empty();
  const std::set<int> claimed = ClaimedNodes(observation, /*subgraph=*/0);
  return absl::c_any_of(test_case.focus, [&claimed](int node) { return claimed.count(node) > 0; });
}

}  // namespace delcheck
