#include "suites/suite.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace delcheck {

const std::vector<Suite>& AllSuites() {
  static const auto* const suites = new std::vector<Suite>{
      {"numeric", PlanNumeric, false, false}, {"partitioning", PlanPartitioning, true, false},
      {"fallback", PlanFallback, true, true}, {"lifecycle", PlanLifecycle, true, true},
      {"pairwise", PlanPairwise, true, true},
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
  return absl::InvalidArgumentError(
      absl::StrCat("the level must be quick, standard or deep, not '", name, "'"));
}

}  // namespace delcheck
