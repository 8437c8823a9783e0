// Loading a plugin that writes a trace, and comparing two traces.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "interpreter_shim/interpreter.h"

namespace delcheck {

// Stays loaded for good.
class TracingPlugin {
 public:
  // By its CMake target's name.
  explicit TracingPlugin(const std::string& target);

  const std::string& path() const { return path_; }
  DelegatePtr NewDelegate(const std::vector<std::pair<const char*, int>>& options) const;
  std::string TakeTrace() const;

 private:
  template <typename Function>
  Function& Import(const char* name) const;

  std::string path_;
  void* library_;
};

// The first line that differs, under the step and the call that it belongs to. Empty if none does.
std::string FirstDifference(const std::string& real, const std::string& shim);

}  // namespace delcheck
