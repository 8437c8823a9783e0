// Operators that compute each element from the same position of their inputs.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> PointwiseKernels();

namespace pointwise {

// Its parts, one for each file.
std::vector<Kernel> AlgebraKernels();
std::vector<Kernel> ConversionKernels();
std::vector<Kernel> CurveKernels();
std::vector<Kernel> DivisionKernels();
std::vector<Kernel> LogicKernels();
std::vector<Kernel> PiecewiseKernels();

}  // namespace pointwise
}  // namespace delcheck
