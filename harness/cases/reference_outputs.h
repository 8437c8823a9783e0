#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "interpreter_shim/model/array.h"

namespace delcheck {

// The outputs of the reference kernels for each input set, with no delegate applied.
absl::StatusOr<std::vector<std::vector<Array>>> ReferenceOutputs(const Case& test_case);

}  // namespace delcheck
