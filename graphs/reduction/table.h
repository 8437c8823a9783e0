// The cases of the kernels in interpreter_shim/kernels/reduction.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> ReductionCases();

namespace reduction {

void AddPoolCases(CaseList& cases);
void AddReduceCases(CaseList& cases);
void AddSoftmaxCases(CaseList& cases);
void AddL2NormalizationCases(CaseList& cases);
void AddLocalResponseCases(CaseList& cases);
void AddResizeCases(CaseList& cases);
void AddArgCases(CaseList& cases);
void AddCumsumCases(CaseList& cases);

}  // namespace reduction

}  // namespace delcheck
