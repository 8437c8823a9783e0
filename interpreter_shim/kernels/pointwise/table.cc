#include "interpreter_shim/kernels/pointwise/table.h"

#include <vector>

namespace delcheck {

std::vector<Kernel> PointwiseKernels() {
  std::vector<Kernel> kernels;
  for (const auto& part :
       {pointwise::AlgebraKernels(), pointwise::ConversionKernels(), pointwise::CurveKernels(),
        pointwise::DivisionKernels(), pointwise::LogicKernels(), pointwise::PiecewiseKernels()}) {
    kernels.insert(kernels.end(), part.begin(), part.end());
  }
  return kernels;
}

}  // namespace delcheck
