// Each operator alone, with one size at a time grown to what real networks have, and up to the last
// value that the delegate claims. An id ends in that value, which may be any.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cases/case_result.h"
#include "suites/suite.h"

namespace delcheck {

// The case with this id, if it is one of the sizes suite.
std::optional<PlannedCase> SizeCase(const std::string& id, uint64_t seed);

// The part of an id that the cases of one ladder share. Any other id, whole.
std::string LadderOf(const std::string& id);

// One step of a bisection: a case halfway up wherever a ladder's claims end between two results.
std::vector<PlannedCase> PlanTowardsEdges(const std::vector<CaseResult>& results, uint64_t seed);

// A value that is claimed, where the next one and all larger ones that were tried are not.
struct ClaimEdge {
  CaseLabel label;   // Of the case at that value.
  std::string size;  // "kernel-height"
  int value = 0;
};

std::vector<ClaimEdge> EdgesOf(const std::vector<CaseResult>& results);

}  // namespace delcheck
