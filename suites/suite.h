// A suite is a pure function from a request and a profile of the delegate to cases.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/operator_case.h"
#include "harness/cases/case.h"
#include "harness/cases/run_config.h"

namespace delcheck {

struct SuiteRequest {
  uint64_t seed = kDefaultSeed;
  Level level = Level::kStandard;
  std::vector<TfLiteBuiltinOperator> ops;  // Only cases about these. All if empty.
  std::optional<DelegateSpec> partner;     // Another real delegate, for the pairwise suite.
};

inline SuiteRequest RequestOf(const RunConfig& config) {
  return {config.seed, config.level, config.ops, config.partner};
}

struct Profile;

struct Suite {
  const char* name;
  // In order of value, so that a run which is cut short has still touched everything once.
  std::vector<PlannedCase> (*plan)(const SuiteRequest& request, const Profile& profile);
  bool needs_profile;
  bool needs_delegate;  // It has no meaning for the real runtime's own kernels.
};

std::vector<PlannedCase> PlanNumeric(const SuiteRequest& request, const Profile& profile);
std::vector<PlannedCase> PlanPartitioning(const SuiteRequest& request, const Profile& profile);
std::vector<PlannedCase> PlanNetworks(const SuiteRequest& request, const Profile& profile);
std::vector<PlannedCase> PlanSizes(const SuiteRequest& request, const Profile& profile);
std::vector<PlannedCase> PlanFallback(const SuiteRequest& request, const Profile& profile);
std::vector<PlannedCase> PlanLifecycle(const SuiteRequest& request, const Profile& profile);
std::vector<PlannedCase> PlanPairwise(const SuiteRequest& request, const Profile& profile);

const std::vector<Suite>& AllSuites();

std::string LevelName(Level level);
absl::StatusOr<Level> ParseLevel(const std::string& name);

}  // namespace delcheck
