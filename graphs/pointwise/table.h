// The cases of the kernels in interpreter_shim/kernels/pointwise.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> PointwiseCases();

namespace pointwise {

// Its parts, one for each file.
std::vector<CaseSource> AlgebraCases();
std::vector<CaseSource> ConversionCases();
std::vector<CaseSource> CurveCases();
std::vector<CaseSource> DivisionCases();
std::vector<CaseSource> LogicCases();
std::vector<CaseSource> PiecewiseCases();

}  // namespace pointwise
}  // namespace delcheck
