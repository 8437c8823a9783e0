// Sums of products: convolutions, matrix products and recurrent cells.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> LinearKernels();

// One for each file.
std::vector<Kernel> ConvolutionKernels();
std::vector<Kernel> MatrixProductKernels();
std::vector<Kernel> RecurrentKernels();

}  // namespace delcheck
