// The reproducers/ folder of a run's output.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/cases/case.h"
#include "harness/report/report.h"

namespace delcheck {

// Saves a case with the outputs that the reference kernels give, where they can run it.
absl::Status SaveReproducer(Case test_case, const std::string& folder);

// Saves the case that shows a finding under `out_dir`, and sets `reproducer`.
absl::Status SaveReproducerOf(ReportedFinding& reported, Case test_case,
                              const std::string& out_dir);

// Removes the reproducers that earlier runs left in `out_dir`, but for those at or below a folder
// of `kept`. A file that delcheck did not write stays, and so does a folder that was renamed.
void RemoveOldReproducers(const std::string& out_dir, const std::vector<std::string>& kept = {});

}  // namespace delcheck
