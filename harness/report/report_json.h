// report.json, written and read.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "harness/report/report.h"

namespace delcheck {

std::string RenderJson(const Report& report);

// Gives back all that RenderJson wrote. An error names the field that is malformed.
absl::StatusOr<Report> ParseReport(const std::string& text);
absl::StatusOr<Report> ReadReport(const std::string& path);

// The result of a case that ran, on one line.
std::string RenderCaseResult(CaseResult result);
std::optional<CaseResult> ParseCaseResult(const std::string& text);

}  // namespace delcheck
