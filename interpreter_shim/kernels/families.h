// The four families of kernels, each followed by its parts: one for each file of its folder.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Sums of products: convolutions, matrix products and recurrent cells.
std::vector<Kernel> LinearKernels();
std::vector<Kernel> ConvolutionKernels();
std::vector<Kernel> MatrixProductKernels();
std::vector<Kernel> RecurrentKernels();
std::vector<Kernel> SvdfKernels();
std::vector<Kernel> FourierKernels();

// Operators that copy, select or describe elements.
std::vector<Kernel> MovementKernels();
std::vector<Kernel> GatherKernels();
std::vector<Kernel> GenerateKernels();
std::vector<Kernel> JoinKernels();
std::vector<Kernel> PadKernels();
std::vector<Kernel> PermuteKernels();
std::vector<Kernel> ReshapeKernels();
std::vector<Kernel> SearchKernels();
std::vector<Kernel> SliceKernels();
std::vector<Kernel> TableKernels();

// Operators that compute each element from the same position of their inputs.
std::vector<Kernel> PointwiseKernels();
namespace pointwise {
std::vector<Kernel> AlgebraKernels();
std::vector<Kernel> ConversionKernels();
std::vector<Kernel> CurveKernels();
std::vector<Kernel> DivisionKernels();
std::vector<Kernel> LogicKernels();
std::vector<Kernel> PiecewiseKernels();
}  // namespace pointwise

// Operators that combine elements along axes or in windows.
std::vector<Kernel> ReductionKernels();
namespace reduction {
std::vector<Kernel> NormalizeKernels();
std::vector<Kernel> PoolKernels();
std::vector<Kernel> ReduceKernels();
std::vector<Kernel> ResizeKernels();
std::vector<Kernel> ScanKernels();
std::vector<Kernel> SoftmaxKernels();
Kernel DetectionKernel();  // Of a custom operator.
}  // namespace reduction

}  // namespace delcheck
