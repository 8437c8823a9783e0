#pragma once

#include <string>
#include <vector>

namespace delcheck {

// The paths of the shared libraries that this process has loaded since the previous call. It takes
// next to no time if there are none.
std::vector<std::string> NewLibraries();

}  // namespace delcheck
