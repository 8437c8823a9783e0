// The cases of the kernels in interpreter_shim/kernels/reduction.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> ReductionCases();

}  // namespace delcheck
