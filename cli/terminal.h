// What the commands that run cases show.
#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

namespace delcheck::cli {

// Keeps one line on standard error up to date. Null where that is no terminal.
std::function<void(const Progress&)> ProgressLine();

// Writes the report's files and prints its summary.
absl::StatusOr<Verdict> Conclude(const Report& report, const std::string& out_dir);

}  // namespace delcheck::cli
