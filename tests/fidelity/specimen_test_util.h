// The models whose every detail is compared with the real runtime's.
#pragma once

#include <string>
#include <vector>

#include "graphs/operator_case.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

struct SurveySpecimen {
  std::string name;
  Model model;
};

// Each case of each operator, at every level. Built once.
const std::vector<SurveySpecimen>& CaseSpecimens();

// Those cases, changed in the ways that decide whether an output is dynamic or folded: open
// dimensions, and operands that are constant, folded or given at run time.
std::vector<SurveySpecimen> VariedSpecimens();

// What no case holds: custom operators, variables and control flow.
std::vector<SurveySpecimen> OtherSpecimens();

}  // namespace delcheck
