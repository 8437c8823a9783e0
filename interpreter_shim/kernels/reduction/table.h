// Operators that combine elements along axes or in windows.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> ReductionKernels();

}  // namespace delcheck
