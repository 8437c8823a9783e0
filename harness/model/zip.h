// The members of a zip archive, as .task and .npz files are.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/buffer.h"

namespace delcheck {

bool IsZip(const Buffer& file);

// With their names. One that is not compressed stays a part of `file`.
absl::StatusOr<std::vector<std::pair<std::string, Buffer>>> Unzip(const Buffer& file);

}  // namespace delcheck
