// A case as a folder, which is what a reproducer is:
//
//   model.tflite                      loads in the real runtime
//   input_0.npy, ...                  the first input set
//   output_0.npy, ...                 what it should give
//   set_1/input_0.npy, output_0.npy   further input sets
//   case.json                         the id and the steps; without it, one plain run per set
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"

namespace delcheck {

// The expected outputs are the case's recorded ones.
absl::Status SaveCase(const Case& test_case, const std::string& folder);

absl::StatusOr<Case> LoadCase(const std::string& folder);

// The case folders at or below `folder`, in order of their paths.
absl::StatusOr<std::vector<PlannedCase>> PlanFolderCases(const std::string& folder);

// A short name that is safe in a path and in a command, and differs for each id.
std::string FolderNameFor(const std::string& case_id);

}  // namespace delcheck
