// From the results of many cases to a report of a few findings.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

namespace delcheck {

struct TriageOptions {
  // Reproducers of earlier runs are removed, but for those at or below these folders.
  std::vector<std::string> kept_folders;
  bool as_they_are = false;  // The cases are neither reduced nor confirmed.
};

// Counts the results and groups the failures by cause. One case of each group is reduced, confirmed
// alone in a fresh worker, and saved under `out_dir`/reproducers. `results` line up with `plan`.
absl::StatusOr<Report> Triage(const std::vector<PlannedCase>& plan,
                              const std::vector<CaseResult>& results, Runner& runner,
                              const std::string& out_dir, const TriageOptions& options = {});

}  // namespace delcheck
