#include "interpreter_shim/kernels/registry.h"

#include <algorithm>

#include "interpreter_shim/kernels/linear/table.h"
#include "interpreter_shim/kernels/movement/table.h"
#include "interpreter_shim/kernels/pointwise/table.h"
#include "interpreter_shim/kernels/reduction/table.h"

namespace delcheck {

const std::vector<Kernel>& AllKernels() {
  static const auto* const kernels = [] {
    auto* all = new std::vector<Kernel>;
    for (const auto family : {LinearKernels, MovementKernels, PointwiseKernels, ReductionKernels}) {
      for (const Kernel& kernel : family()) all->push_back(kernel);
    }
    std::sort(all->begin(), all->end(), [](const auto& a, const auto& b) { return a.op < b.op; });
    return all;
  }();
  return *kernels;
}

const Kernel* FindKernel(int op) {
  const std::vector<Kernel>& all = AllKernels();
  const auto found = std::partition_point(all.begin(), all.end(),
                                          [op](const Kernel& kernel) { return kernel.op < op; });
  return found != all.end() && found->op == op ? &*found : nullptr;
}

}  // namespace delcheck
