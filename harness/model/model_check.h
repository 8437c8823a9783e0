// Checks a delegate on a user's models: node by node, in windows, and then whole.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/raw_run.h"
#include "harness/model/user_model.h"
#include "harness/report/report.h"

namespace delcheck {

struct ModelCheck {
  std::vector<ModelResult> graphs;
  std::vector<NodeVerdict> verdicts;  // One for each node, each window and each whole graph.
};

// Covers the entry points, and the graphs that their IF and WHILE nodes and composites call. Fails
// if the reference kernels refuse the inputs of a model's first entry point.
absl::StatusOr<ModelCheck> CheckModels(const std::vector<UserModel>& models,
                                       const ModelBench& bench);

}  // namespace delcheck
