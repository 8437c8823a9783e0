// A user's model, and what to run it on, from what the user typed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"
#include "harness/model/dataset.h"
#include "harness/model/traced_graph.h"

namespace delcheck {

struct UserModel {
  std::string path;
  std::string name;       // For case ids.
  std::string full_name;  // With a digest of its content.
  Model model;
  std::vector<GraphCall> entry_points;
  std::optional<Dataset> dataset;  // For the first of them.
};

// The entry point that is asked for, of the first model in the file, with a run for each seed.
absl::StatusOr<Case> LoadPlainRuns(const ModelRequest& request, const std::vector<uint64_t>& seeds);

// All in each file. A model that is named twice is loaded once.
absl::StatusOr<std::vector<UserModel>> LoadUserModels(const std::vector<ModelRequest>& requests,
                                                      uint64_t seed);

// Gives its full name to each model whose file's name does not tell it from another: one of this
// run, or one that the baseline has lines for. `is_recorded` says whether it has any for a name.
void TellApart(std::vector<UserModel>& models, bool updates_baseline,
               const std::function<bool(const std::string&)>& is_recorded);

}  // namespace delcheck
