// What sets the cases that a delegate declines apart from those that it claims.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/support_matrix.h"
#include "suites/suite.h"

namespace delcheck {

// Those of the numeric suite's cases that have no extreme values, with only the step that applies
// the delegate.
std::vector<PlannedCase> PlanOffers(const std::vector<PlannedCase>& numeric,
                                    const SuiteRequest& request);

// `results` are of those cases. One that was claimed has passed.
std::vector<SupportRow> SummarizeOffers(const std::vector<CaseResult>& results,
                                        const SuiteRequest& request);

// The largest case of each size of the claimed operators. One that is declined leads to a limit.
std::vector<PlannedCase> PlanLargestSizes(const std::vector<SupportRow>& rows,
                                          const SuiteRequest& request);

std::vector<PlannedCase> ApplyOnly(std::vector<PlannedCase> plan);

// `results` are of those cases, and of the search for their edges.
void AddSizeLimits(const std::vector<CaseResult>& results, std::vector<SupportRow>& rows);

}  // namespace delcheck
