// Whole files in and out. Errors start with the path.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/limits.h"

namespace delcheck {

// A file longer than `max_bytes` is refused before it is read.
absl::StatusOr<Bytes> ReadFile(const std::string& path, int64_t max_bytes = kMaxFileBytes);

// Makes missing folders. The file is replaced whole or not at all, also on a full disk.
absl::Status WriteFile(const std::string& path, const Bytes& contents);
absl::Status WriteFile(const std::string& path, const std::string& contents);

}  // namespace delcheck
