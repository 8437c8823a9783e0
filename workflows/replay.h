#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"
#include "harness/report/report.h"

namespace delcheck {

// Runs the case folders at or below `target`, or else the case with that id, and reports on them as
// they are, unreduced. Reproducers that are already in the output folder stay.
absl::StatusOr<Report> Replay(const std::string& target, const RunConfig& config);

}  // namespace delcheck
