#pragma once

#include <string>

#include "absl/status/status.h"
#include "harness/findings/finding.h"
#include "harness/worker/child_process.h"

namespace delcheck {

// Ends a worker that gave no answer in `seconds`, for the reason in `silence`, and says what
// happened to it.
Finding PostMortem(ChildProcess& process, const absl::Status& silence, double seconds);

// After that: why the death is not the fault of the delegate under test, or nothing.
std::string ExcuseForDeath(ChildProcess& process);

}  // namespace delcheck
