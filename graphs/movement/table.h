// The cases of the kernels in interpreter_shim/kernels/movement.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> MovementCases();

}  // namespace delcheck
