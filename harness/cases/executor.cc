#include "harness/cases/executor.h"

#include "absl/algorithm/container.h"

namespace delcheck {

std::optional<Gap> WhyNot(const Abilities& abilities, const Case& test_case) {
  const auto is_lacking = [&](const Step& step) { return abilities.lacks_steps.count(step.kind); };
  if (absl::c_none_of(test_case.steps, is_lacking) &&
      (abilities.neighbours || test_case.neighbours.empty()) &&
      (abilities.fails_calls || !test_case.injected_failure) &&
      (abilities.has_watcher || !test_case.loop_start)) {
    return std::nullopt;
  }
  return Gap{GapCause::kCannotApply, abilities.limit};
}

}  // namespace delcheck
