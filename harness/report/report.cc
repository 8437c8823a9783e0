#include "harness/report/report.h"

#include <algorithm>

namespace delcheck {
namespace {

// Causes that differ only in their example, after " (as in: ", count as one.
std::string FirstLike(const std::string& cause, const std::map<std::string, int64_t>& causes) {
  const size_t example = cause.find(" (as in: ");
  if (example == std::string::npos) return cause;
  const std::string stem = cause.substr(0, example + 2);
  const auto alike = causes.lower_bound(stem);
  return alike != causes.end() && alike->first.rfind(stem, 0) == 0 ? alike->first : cause;
}

}  // namespace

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
  if (result.outcome == Outcome::kNotRun)
    ++not_run_causes[FirstLike(result.not_run, not_run_causes)];
}

bool Report::BaselineHolds() const {
  return stale_entries.empty() && lost_claims.empty() && grown_errors.empty();
}

bool Report::Passed() const {
  return BaselineHolds() &&
         std::none_of(findings.begin(), findings.end(),
                      [](const ReportedFinding& reported) { return IsError(reported.finding); });
}

}  // namespace delcheck
