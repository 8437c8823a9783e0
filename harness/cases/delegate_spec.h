#pragma once

#include <string>
#include <utility>
#include <vector>

namespace delcheck {

using DelegateOptions = std::vector<std::pair<std::string, std::string>>;

// A delegate as the user names it: a library's path, `example`, `fake:simple`, `litert:xnnpack`...
struct DelegateSpec {
  std::string name;
  DelegateOptions options;  // "{tmp}" in a value stands for a folder that is new for each case.
};

}  // namespace delcheck
