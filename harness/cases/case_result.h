// What became of one case.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/finding.h"
#include "harness/cases/gap.h"

namespace delcheck {

enum class Outcome {
  kPassed,    // Claimed and checked, with warnings at most.
  kFailed,    // At least one error.
  kDeclined,  // Not claimed, so nothing was checked. Never a pass.
  kKnown,     // Failed only as the baseline says.
  kNotRun,
  kUnjudged,  // It ran, but a plainly wrong output would not have failed it.
};

struct CaseResult {
  CaseLabel label;
  Outcome outcome = Outcome::kNotRun;
  std::vector<Finding> findings;
  std::optional<Gap> gap;  // For the last two outcomes.
  bool worker_died = false;
};

inline CaseResult NotRun(CaseLabel label, Gap gap) {
  return {std::move(label), Outcome::kNotRun, {}, std::move(gap)};
}

// For what PlannedCase::Build gave in place of the case.
CaseResult NotBuilt(CaseLabel label, const absl::Status& failure);

struct Tally {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t declined = 0;
  int64_t known = 0;
  int64_t not_run = 0;
  int64_t unjudged = 0;

  void Count(Outcome outcome);
  Tally& operator+=(const Tally& other);
  int64_t checked() const { return passed + failed + known; }
  int64_t claimed() const { return checked() + unjudged; }
  int64_t cases() const { return claimed() + declined + not_run; }
};

}  // namespace delcheck
