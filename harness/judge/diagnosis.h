// The judge sees symptoms: a wrong value, or a step that failed. This names the cause, by running
// simpler variants of the case until one behaves differently.
#pragma once

#include <functional>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/observation.h"

namespace delcheck {

// Runs and judges a variant, without diagnosing it.
using VariantRunner = std::function<CaseResult(const Case&)>;

// `result`, with its first error under the rule that names the cause. Runs nothing unless there is
// an error that a simpler case could explain.
CaseResult Diagnose(const Case& test_case, const Observation& observation, CaseResult result,
                    const VariantRunner& run);

}  // namespace delcheck
