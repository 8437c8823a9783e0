#include "harness/cases/case_result.h"

#include <string>

namespace delcheck {

CaseResult NotBuilt(CaseLabel label, const absl::Status& failure) {
  return NotRun(std::move(label),
                {absl::IsUnimplemented(failure) ? GapCause::kCannotApply : GapCause::kNotPlanned,
                 std::string(failure.message())});
}

void Tally::Count(Outcome outcome) {
  passed += outcome == Outcome::kPassed;
  failed += outcome == Outcome::kFailed;
  declined += outcome == Outcome::kDeclined;
  known += outcome == Outcome::kKnown;
  not_run += outcome == Outcome::kNotRun;
  unjudged += outcome == Outcome::kUnjudged;
}

Tally& Tally::operator+=(const Tally& other) {
  passed += other.passed;
  failed += other.failed;
  declined += other.declined;
  known += other.known;
  not_run += other.not_run;
  unjudged += other.unjudged;
  return *this;
}

}  // namespace delcheck
