// Lets a test outlive a kernel's access to memory that the watcher has closed.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "harness/cases/finding.h"

namespace delcheck {

// If `call` touches a guard page, a constant or a released block, it is abandoned there, with no
// destructor run. Any other fault, or one on another thread, ends the process as usual.
std::optional<Finding> TrapFaults(absl::FunctionRef<void()> call);

}  // namespace delcheck
