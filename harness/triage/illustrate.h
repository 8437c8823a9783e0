// The pictures of a finding, from the case that shows it.
#pragma once

#include <optional>

#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "harness/report/pictures.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// For both, `finding` is one that the judge drew from this observation of this case.

// Absent if the graph is too large to draw.
std::optional<GraphSketch> SketchCase(const Case& test_case, const Observation& observation,
                                      const Finding& finding);

// Absent unless the finding is about wrong elements that the observation shows.
std::optional<ErrorMap> LocateErrors(const Case& test_case, const Observation& observation,
                                     const Arithmetic& arithmetic, const Finding& finding);

}  // namespace delcheck
