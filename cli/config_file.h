#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "workflows/settings.h"

namespace delcheck::cli {

// The values that a TOML file gives for `own` flags. It may also have keys of `foreign` ones.
// After an error, `arguments` has those that could be made out.
absl::Status ReadConfigFile(const std::string& path, const std::vector<Flag>& own,
                            const std::vector<Flag>& foreign, Arguments& arguments);

}  // namespace delcheck::cli
