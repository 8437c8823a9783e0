// Plays a case on a runner. Its runtime takes a model whole or not at all, so a model that loads
// and runs once is claimed, and one that it refuses at either point is declined.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"
#include "harness/execute/micro/link.h"

namespace delcheck {

// What no runner can do, beyond what Abilities can say.
std::optional<Gap> WhyNoRunnerCan(const Case& test_case);

// Fails if the line did, which says nothing of the kernels. After that, or with `worker_died`, the
// link is of no more use.
absl::StatusOr<Observation> PlayOnRunner(const Case& test_case, RunnerLink& link,
                                         const Deadline& deadline);

}  // namespace delcheck
