// From the check of a user's models to the report, with reproducers that can be shared.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/model/model_check.h"

namespace delcheck {

// Adds the counts, the graphs and one finding for each judgement that has any: findings at
// different nodes are never merged. Saves their reproducers under `out_dir`.
absl::Status ReportModels(ModelCheck check, Runner& runner, const std::string& out_dir,
                          Report& report);

// For a terminal: each graph's partitions, the nodes on the CPU, and the nodes that fail.
std::string RenderModels(const std::vector<ModelResult>& graphs);

}  // namespace delcheck
