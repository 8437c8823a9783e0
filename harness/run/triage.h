// From the results of many cases to a report of a few findings.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

namespace delcheck {

// Counts the results, groups the findings by cause, confirms one case of each group alone in a
// fresh worker, and saves it under `out_dir`/reproducers. `results` line up with `plan`.
absl::StatusOr<Report> Triage(const std::vector<PlannedCase>& plan,
                              const std::vector<CaseResult>& results, Runner& runner,
                              const std::string& out_dir);

// Saves a case with the outputs that the reference kernels give, where they can run it.
absl::Status SaveReproducer(Case test_case, const std::string& folder);

}  // namespace delcheck
