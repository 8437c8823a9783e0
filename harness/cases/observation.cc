#include "harness/cases/observation.h"

#include <algorithm>

namespace delcheck {

bool ClaimedFocus(const Case& test_case, const Observation& observation) {
  const std::vector<int>& focus = test_case.focus;
  const auto in_focus = [&focus](const Claim& claim) {
    if (claim.slot != kSubjectSlot) return false;
    if (focus.empty()) return true;
    return claim.subgraph == 0 &&
           std::find_first_of(claim.nodes.begin(), claim.nodes.end(), focus.begin(), focus.end()) !=
               claim.nodes.end();
  };
  return std::any_of(observation.steps.begin(), observation.steps.end(), [&](const auto& step) {
    return std::any_of(step.claims.begin(), step.claims.end(), in_focus);
  });
}

}  // namespace delcheck
