// The cases of the kernels in interpreter_shim/kernels/pointwise.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> PointwiseCases();

}  // namespace delcheck
