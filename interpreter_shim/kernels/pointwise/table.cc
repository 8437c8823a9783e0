#include "interpreter_shim/kernels/pointwise/table.h"

#include <vector>

namespace delcheck {

std::vector<Kernel> PointwiseKernels() {
  std::vector<Kernel> kernels;
  for (const auto& part : {AlgebraKernels(), ConversionKernels(), CurveKernels(), DivisionKernels(),
                           LogicKernels(), PiecewiseKernels()}) {
    kernels.insert(kernels.end(), part.begin(), part.end());
  }
  return kernels;
}

}  // namespace delcheck
