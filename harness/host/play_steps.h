// Runs a case's steps on the shim, in this process.
#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "interpreter_shim/runtime/runtime_options.h"

namespace delcheck {

// Makes a new instance of the delegate for a slot.
using SlotFactory = std::function<absl::StatusOr<DelegatePtr>(int slot)>;

// A search for leaks may take `leak_seconds`.
Observation PlaySteps(const Case& test_case, const SlotFactory& create_delegate,
                      double leak_seconds = 0);

}  // namespace delcheck
