// A vendor's delegate may need a newer libstdc++ than this machine has, and ship it. The dynamic
// loader would keep the one that we started with, so the worker must start with theirs.
#pragma once

#include <optional>
#include <string>

namespace delcheck {

// If `load_error` says that a library is too old, the copy that `delegate_path` would use in a
// process of its own.
std::optional<std::string> NewerSystemLibrary(const std::string& delegate_path,
                                              const std::string& load_error);

}  // namespace delcheck
