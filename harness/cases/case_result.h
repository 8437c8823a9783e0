// What became of one case.
#pragma once

#include <string>
#include <vector>

#include "harness/cases/case.h"
#include "harness/findings/finding.h"

namespace delcheck {

enum class Outcome {
  kPassed,    // Claimed and checked, with warnings at most.
  kFailed,    // At least one error.
  kDeclined,  // Not claimed, so nothing was checked. Never a pass.
  kKnown,     // Failed only as the baseline says.
  kNotRun,
};

struct CaseResult {
  CaseLabel label;
  Outcome outcome = Outcome::kNotRun;
  std::vector<Finding> findings;
  std::string not_run;  // Why.
  bool worker_died = false;
};

}  // namespace delcheck
