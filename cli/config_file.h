#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "workflows/settings.h"

namespace delcheck::cli {

// The values that a TOML file gives for `own` flags. It may also have keys of `foreign` ones.
absl::StatusOr<Arguments> ReadConfigFile(const std::string& path, const std::vector<Flag>& own,
                                         const std::vector<Flag>& foreign);

}  // namespace delcheck::cli
