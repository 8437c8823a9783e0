// A user's model, and what to run it on, from what the user typed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"
#include "harness/model/traced_graph.h"

namespace delcheck {

struct UserModel {
  std::string path;
  std::string name;  // For case ids.
  Model model;
  std::vector<GraphCall> entry_points;
};

// Gives the models different names, even where their files have the same.
absl::StatusOr<std::vector<UserModel>> LoadUserModels(const std::vector<ModelRequest>& requests,
                                                      uint64_t seed);

}  // namespace delcheck
