#include "interpreter_shim/kernels/reduction/table.h"

namespace delcheck {

std::vector<Kernel> ReductionKernels() {
  std::vector<Kernel> kernels;
  for (const auto group :
       {reduction::NormalizeKernels, reduction::PoolKernels, reduction::ReduceKernels,
        reduction::ResizeKernels, reduction::ScanKernels, reduction::SoftmaxKernels}) {
    for (const Kernel& kernel : group()) kernels.push_back(kernel);
  }
  return kernels;
}

}  // namespace delcheck
