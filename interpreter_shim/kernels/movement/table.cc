#include "interpreter_shim/kernels/movement/table.h"

namespace delcheck {

std::vector<Kernel> MovementKernels() {
  std::vector<Kernel> kernels;
  for (const auto file : {GatherKernels, GenerateKernels, JoinKernels, PadKernels, PermuteKernels,
                          ReshapeKernels, SearchKernels, SliceKernels}) {
    for (const Kernel& kernel : file()) kernels.push_back(kernel);
  }
  return kernels;
}

}  // namespace delcheck
