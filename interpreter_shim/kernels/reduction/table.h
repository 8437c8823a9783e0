// Operators that combine elements along axes or in windows.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> ReductionKernels();

namespace reduction {

std::vector<Kernel> NormalizeKernels();
std::vector<Kernel> PoolKernels();
std::vector<Kernel> ReduceKernels();
std::vector<Kernel> ResizeKernels();
std::vector<Kernel> ScanKernels();
std::vector<Kernel> SoftmaxKernels();

}  // namespace reduction

}  // namespace delcheck
