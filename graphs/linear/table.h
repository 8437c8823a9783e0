// The cases of the kernels in interpreter_shim/kernels/linear.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> LinearCases();

namespace linear {

// convolution.cc
void AddConv2dCases(CaseList& cases);
void AddDepthwiseConv2dCases(CaseList& cases);
void AddTransposeConvCases(CaseList& cases);
void AddConv3dCases(CaseList& cases);

// matrix_product.cc
void AddFullyConnectedCases(CaseList& cases);
void AddBatchMatMulCases(CaseList& cases);

// recurrent.cc
void AddRnnCases(CaseList& cases);
void AddLstmCases(CaseList& cases);

}  // namespace linear
}  // namespace delcheck
