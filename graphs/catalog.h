// Every operator's cases.
#pragma once

#include <string>
#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

// The operators that have cases, ordered by code.
std::vector<TfLiteBuiltinOperator> OperatorsWithCases();

// In the order that they were added. Of cases that come out the same, only one is kept, at the
// lowest of their levels.
std::vector<NamedCase> CasesOf(TfLiteBuiltinOperator op, Level level);

}  // namespace delcheck
