// The reproducers/ folder of a run's output.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/cases/case.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

namespace delcheck {

// Saves a case with the outputs that the reference kernels give, where they can run it.
absl::Status SaveReproducer(Case test_case, const std::string& folder);

// Saves the case that shows a finding under `out_dir`, and sets `reproducer` and `replay`.
absl::Status SaveReproducerOf(ReportedFinding& reported, Case test_case, const std::string& out_dir,
                              const RunnerOptions& options);

// Runs a case that is about to be reduced, after which it has too few elements to show a pattern.
std::optional<ErrorMap> MapInFull(const Case& test_case, const Finding& finding, Runner& runner);

// Removes the reproducers that earlier runs left in `out_dir`, but for those at or below a folder
// of `kept`. A file that delcheck did not write stays, and so does a folder that was renamed.
void RemoveOldReproducers(const std::string& out_dir, const std::vector<std::string>& kept = {});

}  // namespace delcheck
