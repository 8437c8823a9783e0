#pragma once

#include <string>

#include "harness/report/report.h"

namespace delcheck {

// The summary for a terminal. It fits one screen, however many cases failed. `out_dir` is where
// the report's files are.
std::string RenderSummary(const Report& report, const std::string& out_dir);

// Every change, one to a line.
std::string RenderComparison(const Comparison& comparison);

// One finding in full, with its stack trace and log.
std::string RenderFinding(const Finding& finding);

}  // namespace delcheck
