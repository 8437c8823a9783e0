#include "harness/run/pace.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace delcheck {
namespace {

constexpr int kDeathsPerOperator = 3;
constexpr int kDeathsInARow = 10;

std::string Subject(const CaseLabel& label) {
  // The id's second part is the operator in the numeric suite, and the kind of case in the others.
  return label.id.substr(0, label.id.find('/', SuiteOf(label.id).size() + 1));
}

}  // namespace

double Pace::TimeoutSeconds() const {
  return hang_seen_ ? std::max(2.0, 20 * slowest_seconds_) : std::max(20.0, 50 * slowest_seconds_);
}

void Pace::RecordAnswer(double seconds) { slowest_seconds_ = std::max(slowest_seconds_, seconds); }

void CircuitBreaker::Record(const CaseResult& result) {
  if (result.worker_died) {
    ++deaths_[Subject(result.label)];
    gave_up_ |= ++deaths_in_a_row_ >= kDeathsInARow;
  } else if (result.outcome == Outcome::kPassed || result.outcome == Outcome::kFailed) {
    // A declined case shows nothing about the delegate's health.
    deaths_in_a_row_ = 0;
  }
}

std::optional<std::string> CircuitBreaker::Objection(const CaseLabel& label) const {
  if (gave_up_) return absl::StrCat(kDeathsInARow, " cases in a row killed the worker");
  const auto deaths = deaths_.find(Subject(label));
  if (deaths == deaths_.end() || deaths->second < kDeathsPerOperator) return std::nullopt;
  return absl::StrCat(kDeathsPerOperator, " cases of ", deaths->first, " killed the worker");
}

}  // namespace delcheck
