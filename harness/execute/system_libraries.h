// Some libraries work only if a process starts with them: a sanitizer's runtime, and a vendor's
// newer libstdc++, in whose place the dynamic loader would keep the one that we started with.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace delcheck {

// The paths of all that the dynamic loader would load with a program or library, itself included.
std::vector<std::string> DependenciesOf(const std::string& path);

// If `load_error` complains of such a library, the copy that `delegate_path` would use in a process
// of its own.
std::optional<std::string> LibraryToPreload(const std::string& delegate_path,
                                            const std::string& load_error);

}  // namespace delcheck
