#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Every reference kernel, ordered by operator code. Control flow and resource variables are not
// here: they belong to whoever runs the graph.
const std::vector<Kernel>& AllKernels();

// Null if there is none.
const Kernel* FindKernel(int op);

}  // namespace delcheck
