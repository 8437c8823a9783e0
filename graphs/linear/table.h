// The cases of the kernels in interpreter_shim/kernels/linear.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> LinearCases();

}  // namespace delcheck
