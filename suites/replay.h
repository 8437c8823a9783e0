// Running again what has failed before.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"
#include "suites/selection.h"

namespace delcheck {

// Runs the case folders at or below `target`, or else the case with that id, and reports on them as
// they are, unreduced. `request` is that of the run which the id comes from. Reproducers that are
// already in `out_dir` stay.
absl::StatusOr<Report> Replay(const std::string& target, const SuiteRequest& request,
                              RunnerOptions options, const std::string& out_dir);

// `selection`, narrowed to the cases behind a report's errors, at that run's level and seed.
absl::StatusOr<Selection> NarrowToFailures(Selection selection, const std::string& report_path);

}  // namespace delcheck
