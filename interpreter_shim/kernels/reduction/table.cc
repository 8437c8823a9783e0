#include "interpreter_shim/kernels/reduction/table.h"

namespace delcheck {

std::vector<Kernel> ReductionKernels() { return {}; }

}  // namespace delcheck
