// A case as a folder, which is what a reproducer is:
//
//   model.tflite                      loads in the real runtime
//   input_0.npy, ...                  the first input set
//   output_0.npy, ...                 what it should give
//   set_1/input_0.npy, output_0.npy   further input sets
//   case.json                         the id and the steps; without it, one plain run per set
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/run_config.h"

namespace delcheck {

// Into a new or empty folder. The expected outputs are the case's recorded ones.
absl::Status SaveCase(const Case& test_case, const std::string& folder);

absl::StatusOr<Case> LoadCase(const std::string& folder);

struct FolderCases {
  std::vector<PlannedCase> plan;
  std::string digest;  // Of all that the folders hold.
};

// The case folders at or below the config's, each once and in order of their paths. No two share an
// id, and none has one that `is_taken`. A folder may be a stranger's, so a neighbour that is not
// bundled is replaced by the config's partner.
absl::StatusOr<FolderCases> PlanFolderCases(
    const RunConfig& config, const std::function<bool(const std::string&)>& is_taken);

// A folder that holds this file has results that were moved aside, and is not searched for cases.
inline constexpr char kMovedAsideMark[] = ".moved-aside";

// A short name that is safe in a path and in a command, and differs for each id.
std::string FolderNameFor(const std::string& case_id);

// A pattern that all such names match.
inline constexpr char kCaseFolderNames[] =
    "*-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]";

}  // namespace delcheck
