// reproduce.py, and the files that it reads beside those of the case:
//
//   finding.json                  what was found, with which delegate, and what cannot be shown
//   legal/run_0_output_0.npy, ... exact, lowest and highest values, stacked
#pragma once

#include <string>

#include "absl/status/status.h"
#include "harness/cases/clock.h"
#include "harness/cases/run_config.h"
#include "harness/report/report.h"

namespace delcheck {

inline constexpr char kFindingFile[] = "finding.json";

// Into the folder of a finding's saved case, unless that has a script.
absl::Status AddScript(const std::string& folder, const RunConfig& config,
                       const ReportedFinding& reported, const Provenance& provenance,
                       const Clock& clock);

// Into each folder that `export` has saved.
absl::Status AddScriptsToExport(const RunConfig& config);

}  // namespace delcheck
