// Judging outputs against ones that came with the case, not against our reference.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/finding.h"
#include "harness/cases/observation.h"
#include "interpreter_shim/kernels/arithmetic.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Any NaN equals any other, since their payloads differ between processors.
std::vector<Finding> JudgeBitExact(const std::vector<Array>& recorded,
                                   const std::vector<Array>& outputs);

// For a model that we have no reference for, such as one with a custom operator. No bound can be
// derived, so this one is fixed: one step for quantized outputs, nothing for plain integers, and
// for floats 1e-4 of the tensor's largest magnitude (1e-2 where fp16 is declared), but
// never so much that a plainly wrong output would pass.
std::vector<Finding> JudgeNearRecorded(const std::vector<Array>& recorded,
                                       const std::vector<Array>& outputs, const Model& model,
                                       const Arithmetic& arithmetic);

// What is wrong with the case's recorded outputs, if the reference's differ from them by more than
// legal rounding and the fixed tolerance explain.
std::optional<std::string> ContradictRecord(const Case& test_case, const Arithmetic& arithmetic);

// An input set that has recorded outputs, and for which no run gave any.
std::optional<size_t> UncomparedSet(const Case& test_case, const Observation& observation);

}  // namespace delcheck
