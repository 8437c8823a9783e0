#include "interpreter_shim/kernels/registry.h"

#include <algorithm>

#include "interpreter_shim/kernels/families.h"

namespace delcheck {
namespace {

std::vector<Kernel> Joined(std::initializer_list<std::vector<Kernel>> parts) {
  std::vector<Kernel> all;
  for (const std::vector<Kernel>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

std::vector<Kernel> LinearKernels() {
  return Joined({ConvolutionKernels(), MatrixProductKernels(), RecurrentKernels(), SvdfKernels(),
                 FourierKernels()});
}

std::vector<Kernel> MovementKernels() {
  return Joined({GatherKernels(), GenerateKernels(), JoinKernels(), PadKernels(), PermuteKernels(),
                 ReshapeKernels(), SearchKernels(), SliceKernels(), TableKernels()});
}

std::vector<Kernel> PointwiseKernels() {
  return Joined({pointwise::AlgebraKernels(), pointwise::ConversionKernels(),
                 pointwise::CurveKernels(), pointwise::DivisionKernels(), pointwise::LogicKernels(),
                 pointwise::PiecewiseKernels()});
}

std::vector<Kernel> ReductionKernels() {
  return Joined({reduction::NormalizeKernels(), reduction::PoolKernels(),
                 reduction::ReduceKernels(), reduction::ResizeKernels(), reduction::ScanKernels(),
                 reduction::SoftmaxKernels()});
}

const std::vector<Kernel>& AllKernels() {
  static const auto* const kernels = [] {
    auto* all = new std::vector(
        Joined({LinearKernels(), MovementKernels(), PointwiseKernels(), ReductionKernels()}));
    std::sort(all->begin(), all->end(), [](const auto& a, const auto& b) { return a.op < b.op; });
    return all;
  }();
  return *kernels;
}

const Kernel* FindCustomKernel(const std::string& name) {
  static const auto* const detection = new Kernel(reduction::DetectionKernel());
  return name == "TFLite_Detection_PostProcess" ? detection : nullptr;
}

const Kernel* FindKernel(int op) {
  const std::vector<Kernel>& all = AllKernels();
  const auto found = std::partition_point(all.begin(), all.end(),
                                          [op](const Kernel& kernel) { return kernel.op < op; });
  return found != all.end() && found->op == op ? &*found : nullptr;
}

}  // namespace delcheck
