#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace delcheck {

// A reproducer as text. `path` is its folder, or a file in that. Long tensors are cut short unless
// `in_full`.
absl::StatusOr<std::string> ShowReproducer(const std::string& path, bool in_full);

}  // namespace delcheck
