#include "harness/report/report.h"

#include <algorithm>

namespace delcheck {

void Tally::Count(Outcome outcome) {
  passed += outcome == Outcome::kPassed;
  failed += outcome == Outcome::kFailed;
  declined += outcome == Outcome::kDeclined;
  known += outcome == Outcome::kKnown;
  not_run += outcome == Outcome::kNotRun;
}

Tally& Tally::operator+=(const Tally& other) {
  passed += other.passed;
  failed += other.failed;
  declined += other.declined;
  known += other.known;
  not_run += other.not_run;
  return *this;
}

void Report::Count(const CaseResult& result) {
  summary.Count(result.outcome);
  suites[SuiteOf(result.label.id)].Count(result.outcome);
  if (!result.label.op.empty()) operators[result.label.op][result.label.type].Count(result.outcome);
  if (result.outcome == Outcome::kNotRun) ++not_run_causes[result.not_run];
}

bool Report::BaselineHolds() const {
  return stale_entries.empty() && lost_claims.empty() && grown_errors.empty();
}

bool Report::Passed() const {
  return BaselineHolds() &&
         std::none_of(findings.begin(), findings.end(), [](const ReportedFinding& reported) {
           return reported.finding.severity == Severity::kError;
         });
}

}  // namespace delcheck
