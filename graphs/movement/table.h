// The cases of the kernels in interpreter_shim/kernels/movement.
#pragma once

#include <vector>

#include "graphs/operator_case.h"

namespace delcheck {

std::vector<CaseSource> MovementCases();

namespace movement {

// One for each file of this folder.
std::vector<CaseSource> GatherCases();
std::vector<CaseSource> GenerateCases();
std::vector<CaseSource> JoinCases();
std::vector<CaseSource> PadCases();
std::vector<CaseSource> PermuteCases();
std::vector<CaseSource> ReshapeCases();
std::vector<CaseSource> SearchCases();
std::vector<CaseSource> SliceCases();

}  // namespace movement
}  // namespace delcheck
