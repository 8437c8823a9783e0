#include "interpreter_shim/kernels/movement/table.h"

namespace delcheck {

std::vector<Kernel> MovementKernels() { return {}; }

}  // namespace delcheck
