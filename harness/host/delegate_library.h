// Opens a delegate's shared library and recognises it by what it exports.
#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "harness/cases/delegate_spec.h"
#include "interpreter_shim/runtime/runtime_options.h"

namespace delcheck {

using DelegateFactory = std::function<absl::StatusOr<DelegatePtr>(const DelegateOptions&)>;

// The library is never closed: drivers leave threads and exit handlers behind. Call this only in
// a process that can be lost.
absl::StatusOr<DelegateFactory> OpenDelegateLibrary(const std::string& path);

}  // namespace delcheck
