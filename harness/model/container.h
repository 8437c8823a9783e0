// The models in a file that a user names: a .tflite, a .litertlm or a .task.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

struct ContainedModel {
  std::string part;  // Its name in a container.
  Model model;
};

// Goes by the contents. A decoder comes first. An error starts with the path.
absl::StatusOr<std::vector<ContainedModel>> ReadModels(const std::string& path);

}  // namespace delcheck
