// A user's model, and what to run it on, from what the user typed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/traced_graph.h"

namespace delcheck {

struct ModelRequest {
  std::string path;
  // The rest is about this signature. If empty, it is about the primary graph, and the other
  // signatures are checked too.
  std::string signature;
  std::vector<std::string> input_files;  // .npy, in the graph's order. Seeded inputs if empty.
  std::vector<std::string> shapes;       // For seeded inputs: "1x8x8x3", "1=2x4" or "image=2x4".
  std::vector<std::string> kept_on_cpu;  // "3", "7-9" or "SOFTMAX".
};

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
