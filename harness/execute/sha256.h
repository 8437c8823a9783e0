// The hash by which others know a file.
#pragma once

#include <atomic>
#include <string>

namespace delcheck {

// In hexadecimal. Empty if it is no regular file, or is not read to its end.
std::string FileSha256(const std::string& path, const std::atomic<bool>& abandoned);

}  // namespace delcheck
