// report.json, written and read.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "harness/report/report.h"

namespace delcheck {

std::string RenderJson(const Report& report);

// Gives back all that RenderJson wrote. An error names the field that is malformed.
absl::StatusOr<Report> ParseReport(const std::string& text);
absl::StatusOr<Report> ReadReport(const std::string& path);

}  // namespace delcheck
