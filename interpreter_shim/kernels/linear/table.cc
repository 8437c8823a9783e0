#include "interpreter_shim/kernels/linear/table.h"

namespace delcheck {

std::vector<Kernel> LinearKernels() {
  std::vector<Kernel> all;
  for (const auto file : {ConvolutionKernels, MatrixProductKernels, RecurrentKernels}) {
    for (const Kernel& kernel : file()) all.push_back(kernel);
  }
  return all;
}

}  // namespace delcheck
