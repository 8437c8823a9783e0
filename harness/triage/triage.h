// From the results of many cases to a report of a few findings.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/judge/checker.h"
#include "harness/report/baseline.h"
#include "harness/report/report.h"

namespace delcheck {

struct TriageOptions {
  std::string out_dir;

  bool as_they_are = false;        // The cases are neither reduced nor confirmed.
  Checker* second_host = nullptr;  // Also runs each reproducer, if it is not null.
};

// Counts the results and groups the failures by cause. One case of each group is reduced, confirmed
// alone in a fresh worker, and saved in reproducers/. `results` line up with `plan`.
absl::StatusOr<Report> Triage(const std::vector<PlannedCase>& plan,
                              const std::vector<CaseResult>& results, Checker& checker,
                              const Baseline& baseline, const TriageOptions& options);

}  // namespace delcheck
