// The limits that `ops` finds, for the report of a run.
#pragma once

#include <vector>

#include "harness/cases/case_result.h"
#include "harness/report/report.h"

namespace delcheck {

// Fills the report's offers.
void NoteOffers(const std::vector<CaseResult>& results, Report& report);

// Turns them into its limits. A shard keeps them instead: what it declines, another may claim.
void FindClaimLimits(Report& report);

}  // namespace delcheck
