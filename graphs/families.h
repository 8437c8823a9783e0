// The cases of the kernels in interpreter_shim/kernels, in the same four families.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

// One may serve several operators; the list says which.
using CaseAdder = std::function<void(CaseList& cases)>;

// An operator may have several, whose cases follow each other.
struct CaseSource {
  TfLiteBuiltinOperator op;
  CaseAdder add_cases;
};

// By the family's name. The table in catalog.cc joins the parts below.
const std::map<std::string, std::vector<CaseSource>>& CaseFamilies();

namespace linear {
void AddConv2dCases(CaseList& cases);
void AddDepthwiseConv2dCases(CaseList& cases);
void AddTransposeConvCases(CaseList& cases);
void AddConv3dCases(CaseList& cases);
void AddFullyConnectedCases(CaseList& cases);
void AddBatchMatMulCases(CaseList& cases);
void AddRnnCases(CaseList& cases);
void AddSvdfCases(CaseList& cases);
void AddLstmCases(CaseList& cases);
}  // namespace linear

namespace movement {
std::vector<CaseSource> GatherCases();
std::vector<CaseSource> GenerateCases();
std::vector<CaseSource> JoinCases();
std::vector<CaseSource> PadCases();
std::vector<CaseSource> PermuteCases();
std::vector<CaseSource> ReshapeCases();
std::vector<CaseSource> SearchCases();
std::vector<CaseSource> SliceCases();
}  // namespace movement

namespace pointwise {
std::vector<CaseSource> AlgebraCases();
std::vector<CaseSource> ConversionCases();
std::vector<CaseSource> CurveCases();
std::vector<CaseSource> DivisionCases();
std::vector<CaseSource> LogicCases();
std::vector<CaseSource> PiecewiseCases();
}  // namespace pointwise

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
