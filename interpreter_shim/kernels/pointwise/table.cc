#include "interpreter_shim/kernels/pointwise/table.h"

namespace delcheck {

std::vector<Kernel> PointwiseKernels() { return {}; }

}  // namespace delcheck
