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

inline constexpr std::pair<const char*, const char*> kBundledPlugins[] = {
    {"example", "libdelcheck_example.so"},
    {"fake:simple", "libdelcheck_fake_simple.so"},
    {"fake:fp16", "libdelcheck_fake_fp16.so"},
};

}  // namespace delcheck
