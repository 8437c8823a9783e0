// Fewer steps, input sets and delegates.
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/variants.h"
#include "harness/reduce/passes.h"

namespace delcheck {
namespace {

void EraseStep(Case& test_case, int index) {
  test_case.steps.erase(test_case.steps.begin() + index);
  std::optional<int>& loop_start = test_case.loop_start;
  if (loop_start > index) --*loop_start;
  if (loop_start == static_cast<int>(test_case.steps.size())) loop_start.reset();
}

}  // namespace

std::vector<Edit> RunPlainly(const Case& test_case) {
  std::vector<Edit> edits;
  if (test_case.steps.size() <= kPlainSteps) return edits;
  for (int set = 0; set < static_cast<int>(test_case.input_sets.size()); ++set) {
    edits.emplace_back([set](Case& edited) {
      absl::StatusOr<Case> plain = PlainVariant(edited, set);
      if (!plain.ok()) return false;
      edited = *std::move(plain);
      return true;
    });
  }
  return edits;
}

std::vector<Edit> RemoveNeighbours(const Case& test_case) {
  std::vector<Edit> edits;
  for (int slot = 1; slot <= static_cast<int>(test_case.neighbours.size()); ++slot) {
    edits.emplace_back([slot](Case& edited) {
      for (int i = static_cast<int>(edited.steps.size()) - 1; i >= 0; --i) {
        if (edited.steps[i].slot == slot) EraseStep(edited, i);
      }
      for (Step& step : edited.steps) step.slot -= step.slot > slot;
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
      for (int i = chunk.end - 1; i >= chunk.begin; --i) EraseStep(edited, i);
      return true;
    });
  }
  return edits;
}

}  // namespace delcheck
