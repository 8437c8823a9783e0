// A suite is a pure function from a request to cases.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/operator_case.h"
#include "harness/cases/case.h"

namespace delcheck {

inline constexpr uint64_t kDefaultSeed = 1;

struct SuiteRequest {
  uint64_t seed = kDefaultSeed;
  Level level = Level::kStandard;
  std::vector<TfLiteBuiltinOperator> ops;  // Only cases about these. All if empty.
};

struct Suite {
  const char* name;
  // In order of value, so that a run which is cut short has still touched everything once.
  std::vector<PlannedCase> (*plan)(const SuiteRequest& request);
};

const std::vector<Suite>& AllSuites();

std::string LevelName(Level level);
absl::StatusOr<Level> ParseLevel(const std::string& name);

}  // namespace delcheck
