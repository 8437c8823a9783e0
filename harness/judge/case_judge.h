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

// Whether a run may depend on earlier ones.
bool HasState(const Model& model);

// Whether the runtime has reset the variable tensors by the time that the step's or the next run
// starts.
bool ResetsVariables(const Step& step, const StepResult& result);

}  // namespace delcheck
