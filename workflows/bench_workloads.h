// What `bench` times.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/run_config.h"

namespace delcheck {

struct PlannedWorkload {
  PlannedCase planned;  // One plain run of each input set.
  std::string digest;   // Of a user's model.
};

// The config's models, or without any, single operators at the sizes that real networks have.
absl::StatusOr<std::vector<PlannedWorkload>> PlanWorkloads(const RunConfig& config);

}  // namespace delcheck
