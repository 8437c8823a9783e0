#include "interpreter_shim/kernels/linear/table.h"

namespace delcheck {

std::vector<Kernel> LinearKernels() { return {}; }

}  // namespace delcheck
