// Operators that copy, select or describe elements.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> MovementKernels();

}  // namespace delcheck
