// Whole files in and out. Errors start with the path.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/limits.h"

namespace delcheck {

// A file longer than `max_bytes` is refused before it is read.
absl::StatusOr<Bytes> ReadFile(const std::string& path, int64_t max_bytes = kMaxFileBytes);

// Makes missing folders. The file is replaced whole or not at all, also on a full disk, and
// keeps its permissions.
absl::Status WriteFile(const std::string& path, const Bytes& contents);
absl::Status WriteFile(const std::string& path, const std::string& contents);
absl::Status WriteFile(const std::string& path, const std::vector<Buffer>& parts);

// Of its contents. Empty if it is no regular file.
std::string FileDigest(const std::string& path);

// Makes nothing. For before long work, whose results would otherwise be lost.
absl::Status CheckWritableFolder(const std::string& folder);

// Waits until no other process holds the file, which it makes if need be. For reading and then
// replacing it.
Descriptor LockFile(const std::string& path);

}  // namespace delcheck
