// Fewer steps, input sets and delegates.
#include <algorithm>
#include <utility>
#include <vector>

#include "harness/reduce/passes.h"
#include "harness/run/variants.h"

namespace delcheck {

std::vector<Edit> RunPlainly(const Case& test_case) {
  constexpr size_t kPlainSteps = 3;  // Apply, allocate, invoke.
  std::vector<Edit> edits;
  if (test_case.steps.size() <= kPlainSteps) return edits;
  for (int set = 0; set < static_cast<int>(test_case.input_sets.size()); ++set) {
    edits.emplace_back([set](Case& edited) {
      absl::StatusOr<Case> plain = PlainVariant(edited, set);
      if (plain.ok()) edited = *std::move(plain);
      return plain.ok();
    });
  }
  return edits;
}

std::vector<Edit> RemoveNeighbours(const Case& test_case) {
  std::vector<Edit> edits;
  for (int slot = 1; slot <= static_cast<int>(test_case.neighbours.size()); ++slot) {
    edits.emplace_back([slot](Case& edited) {
      std::vector<Step>& steps = edited.steps;
      const auto applies_it = [slot](const Step& step) { return step.slot == slot; };
      steps.erase(std::remove_if(steps.begin(), steps.end(), applies_it), steps.end());
      for (Step& step : steps) step.slot -= step.slot > slot;
      edited.neighbours.erase(edited.neighbours.begin() + slot - 1);
      return true;
    });
  }
  return edits;
}

std::vector<Edit> RemoveSteps(const Case& test_case) {
  std::vector<Edit> edits;
  for (const Chunk chunk : ChunksOf(static_cast<int>(test_case.steps.size()))) {
    edits.emplace_back([chunk](Case& edited) {
      edited.steps.erase(edited.steps.begin() + chunk.begin, edited.steps.begin() + chunk.end);
      return true;
    });
  }
  return edits;
}

}  // namespace delcheck
