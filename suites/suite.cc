#include "suites/suite.h"

#include "absl/strings/match.h"
#include "base/invalid_input.h"

namespace delcheck {

const std::vector<Suite>& AllSuites() {
  static const auto* const suites = new std::vector<Suite>{
      {"numeric", PlanNumeric, /*needs_profile=*/false, /*needs_delegate=*/false},
      {"partitioning", PlanPartitioning, /*needs_profile=*/true, /*needs_delegate=*/false},
      {"networks", PlanNetworks, /*needs_profile=*/true, /*needs_delegate=*/false},
      {"sizes", PlanSizes, /*needs_profile=*/true, /*needs_delegate=*/false},
      {"fallback", PlanFallback, /*needs_profile=*/true, /*needs_delegate=*/true},
      {"lifecycle", PlanLifecycle, /*needs_profile=*/true, /*needs_delegate=*/true},
      {"pairwise", PlanPairwise, /*needs_profile=*/true, /*needs_delegate=*/true},
  };
  return *suites;
}

std::string LevelName(Level level) {
  if (level == Level::kQuick) return "quick";
  return level == Level::kStandard ? "standard" : "deep";
}

absl::StatusOr<Level> ParseLevel(const std::string& name) {
  for (const Level level : {Level::kQuick, Level::kStandard, Level::kDeep}) {
    if (absl::EqualsIgnoreCase(name, LevelName(level))) return level;
  }
  return InvalidInput("the level must be quick, standard or deep, not '", name, "'");
}

}  // namespace delcheck
