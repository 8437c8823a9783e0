// Each operator alone, against its exact result.
#pragma once

#include <vector>

#include "suites/suite.h"

namespace delcheck {

std::vector<PlannedCase> PlanNumeric(const SuiteRequest& request);

}  // namespace delcheck
