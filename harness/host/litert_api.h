// LiteRT 2's C functions, by name. They come from the libLiteRt.so of a Python's ai-edge-litert.
// Without one, stand-ins serve the few that any accelerator needs.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace delcheck::litert {

using Status = int;
using Handle = void*;

inline constexpr Status kOk = 0;
inline constexpr Status kInvalidArgument = 1;
inline constexpr Status kNotFound = 6;
inline constexpr Status kWrongVersion = 8;

// Loads the runtime of that Python, once for a process, and gives its folder.
absl::StatusOr<std::string> LoadRuntime(const std::string& python);

// Never null. One that is not to be had ends the worker when it is called, and blames nobody.
void* Function(const char* name);

// The arguments must have exactly the function's types.
template <typename... Arguments>
Status Call(const char* name, Arguments... arguments) {
  return reinterpret_cast<Status (*)(Arguments...)>(Function(name))(arguments...);
}

}  // namespace delcheck::litert
