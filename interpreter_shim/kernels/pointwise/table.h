// Operators that compute each element from the same position of their inputs.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> PointwiseKernels();

}  // namespace delcheck
