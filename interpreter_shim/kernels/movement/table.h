// Operators that copy, select or describe elements.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

std::vector<Kernel> MovementKernels();

// One for each file of this folder.
std::vector<Kernel> GatherKernels();
std::vector<Kernel> GenerateKernels();
std::vector<Kernel> JoinKernels();
std::vector<Kernel> PadKernels();
std::vector<Kernel> PermuteKernels();
std::vector<Kernel> ReshapeKernels();
std::vector<Kernel> SearchKernels();
std::vector<Kernel> SliceKernels();

}  // namespace delcheck
