// Whole files in and out. Errors start with the path.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "base/limits.h"

namespace delcheck {

// A file longer than `max_bytes` is refused before it is read.
absl::StatusOr<Bytes> ReadFile(const std::string& path, int64_t max_bytes = kMaxFileBytes);

// Makes missing folders. The file is replaced whole or not at all, also on a full disk.
absl::Status WriteFile(const std::string& path, const Bytes& contents);
absl::Status WriteFile(const std::string& path, const std::string& contents);

// " (123 bytes, written at ...)", to tell one build of a file from the next. Empty if it is no
// file.
std::string FileStamp(const std::string& path);

// Makes nothing. For before long work, whose results would otherwise be lost.
absl::Status CheckWritableFolder(const std::string& folder);

}  // namespace delcheck
