#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/report/report.h"

namespace delcheck {

// Merges the reports of shards into `out_dir`, and compares the whole with an earlier report if
// `against` is not empty. A path may be a report.json, or the folder that holds it.
absl::StatusOr<Report> MergeReports(const std::vector<std::string>& paths,
                                    const std::string& against, const std::string& out_dir,
                                    bool with_statement = false);

}  // namespace delcheck
