#pragma once

#include <string>

#include "absl/status/status.h"
#include "harness/report/report.h"

namespace delcheck {

// Writes every rendering of the report into `out_dir`, each whole or not at all.
absl::Status WriteReportFiles(const Report& report, const std::string& out_dir);

}  // namespace delcheck
