#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace delcheck {

// An error about bad input, whose message is the parts joined.
template <typename... Parts>
absl::Status InvalidInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace delcheck
