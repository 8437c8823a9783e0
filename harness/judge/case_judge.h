// From what a host observed to a case's outcome and findings.
#pragma once

#include "harness/cases/acceptance.h"
#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

CaseResult JudgeCase(const Case& test_case, const Observation& observation,
                     const Acceptance& acceptance);

}  // namespace delcheck
