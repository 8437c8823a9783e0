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

Observation Execute(const Case& test_case, const SlotFactory& create_delegate);

// The outputs of the reference kernels for each input set, with no delegate applied.
absl::StatusOr<std::vector<std::vector<Array>>> ReferenceOutputs(const Case& test_case);

}  // namespace delcheck
