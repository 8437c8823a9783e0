#pragma once

#include "absl/status/status.h"
#include "harness/cases/observation.h"
#include "harness/worker/child_process.h"

namespace delcheck {

// Ends a worker that gave no answer in `seconds`, for the reason in `silence`, and says what
// happened to it.
Observation PostMortem(ChildProcess& process, const absl::Status& silence, double seconds);

}  // namespace delcheck
