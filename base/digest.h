// Tells contents apart. It is no defence against someone who wants two to look alike.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace delcheck {

inline std::string Digest(std::string_view contents) {
  return absl::StrCat(absl::Hex(std::hash<std::string_view>()(contents), absl::kZeroPad16));
}
inline std::string Digest(const Bytes& bytes) {
  return Digest(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

// As much of a digest as a case's id holds.
inline std::string ForId(const std::string& digest) { return digest.substr(0, 8); }

}  // namespace delcheck
