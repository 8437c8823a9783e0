#pragma once

#include <optional>

#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "harness/report/report.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// Fills the finding's `graph` and `error_map`, as far as they apply. `reported.finding` is one that
// the judge drew from this observation of this case.
void Illustrate(const Case& test_case, const Observation& observation, const Arithmetic& arithmetic,
                ReportedFinding& reported);

// Only the map, if the finding is about wrong elements that the observation shows.
std::optional<ErrorMap> LocateErrors(const Case& test_case, const Observation& observation,
                                     const Arithmetic& arithmetic, const Finding& finding);

}  // namespace delcheck
