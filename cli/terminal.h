// What the commands that run cases show.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "harness/report/report.h"
#include "harness/schedule/progress.h"

namespace delcheck::cli {

// Keeps one line on standard error up to date, where that is a terminal. Anywhere, a slow run says
// now and then how long it will take, and suggests a budget if it has none.
ProgressFunction ProgressLine(std::optional<double> budget_seconds = {});

// An error if the run is incomplete.
absl::StatusOr<Verdict> VerdictOf(const Report& report);

// The same, after printing the summary.
absl::StatusOr<Verdict> Conclude(const Report& report, const std::string& out_dir);

}  // namespace delcheck::cli
