// The reproducers/ folder of a run's output.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/cases/case.h"
#include "harness/run/runner.h"

namespace delcheck {

// Saves a case with the outputs that the reference kernels give, where they can run it.
absl::Status SaveReproducer(Case test_case, const std::string& folder);

// Relative to the output folder. One case may stand for findings of several rules.
std::string ReproducerPath(const std::string& case_id, Rule rule);

// Removes the reproducers that earlier runs left in `out_dir`, but for those at or below a folder
// of `kept`. A file that delcheck did not write stays, and so does a folder that was renamed.
void RemoveOldReproducers(const std::string& out_dir, const std::vector<std::string>& kept = {});

// The shell command that runs a reproducer under the same conditions.
std::string ReplayCommand(const std::string& folder, const RunnerOptions& options);

}  // namespace delcheck
