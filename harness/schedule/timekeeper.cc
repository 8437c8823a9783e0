#include "harness/schedule/timekeeper.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/interruption.h"

namespace delcheck {
namespace {

// The rest of a budget is for writing the report.
constexpr double kShareBeforeReport = 0.98;
// What a case that compiles many times may take.
constexpr double kShareForOneCase = 0.1;

// A case of this length is worth sharing a model, and beside it two syncs of a slow memory card are
// little.
constexpr double kSlowCaseSeconds = 0.1;
constexpr double kLeastOverdueSeconds = 2;

}  // namespace

double Timekeeper::SecondsLeft(double share) const {
  if (!budget_seconds_) return std::numeric_limits<double>::infinity();
  return std::min(share, kShareBeforeReport) * *budget_seconds_ - seconds();
}

Deadline Timekeeper::DeadlineFor(const Case& test_case, Patience patience) const {
  const std::lock_guard lock(mutex_);
  const double full = timeout_seconds_.value_or(
      budget_seconds_ ? pace_.ThriftyTimeoutSeconds(test_case) : pace_.TimeoutSeconds());
  const double brief = std::max(0.25, 10 * pace_.ExpectedSeconds(test_case));
  Deadline deadline{patience == Patience::kFull ? full : std::min(full, brief), SecondsLeft()};
  if (!test_case.loop_start)
    deadline.overdue_seconds = std::max(kLeastOverdueSeconds, pace_.AmpleSeconds(test_case));
  return deadline;
}

std::optional<Gap> Timekeeper::HaltAt(double share) const {
  if (interrupted) return Interrupted();
  const std::lock_guard lock(mutex_);
  // No case starts that would have to be killed, since that is what wedges hardware.
  return stop_ || pace_.SecondsPerDelegation() < SecondsLeft(share) ? stop_ : BudgetSpent();
}

void Timekeeper::Stop(Gap why) {
  const std::lock_guard lock(mutex_);
  stop_ = std::move(why);
}

bool Timekeeper::WasStopped() const {
  const std::lock_guard lock(mutex_);
  return stop_.has_value();
}

bool Timekeeper::HasRoomFor(const Case& test_case, double share) const {
  if (!budget_seconds_) return true;
  const std::lock_guard lock(mutex_);
  const double most =
      std::max(kShareForOneCase * *budget_seconds_, 2 * pace_.SecondsPerDelegation());
  return pace_.ExpectedSeconds(test_case) <= std::min(most, SecondsLeft(share));
}

bool Timekeeper::HasRoomForAllExpected(double share) const {
  return SecondsForAllExpected() <= SecondsLeft(share);
}

bool Timekeeper::DelegateIsSlow() const { return SecondsPerDelegation() >= kSlowCaseSeconds; }

bool Timekeeper::MayBeSlow(const CaseLabel& label) const {
  const std::lock_guard lock(mutex_);
  const double claimed = pace_.SecondsPerDelegation();
  return (claimed == 0 || claimed >= kSlowCaseSeconds) &&
         forecast_.SecondsFor(label).value_or(kSlowCaseSeconds) >= kSlowCaseSeconds;
}

double Timekeeper::SecondsPerDelegation() const {
  const std::lock_guard lock(mutex_);
  return pace_.SecondsPerDelegation();
}

double Timekeeper::SecondsForAllExpected() const {
  const std::lock_guard lock(mutex_);
  return forecast_.SecondsLeft();
}

void Timekeeper::Learn(const Case& test_case, const Observation& observation) {
  const bool claimed = ClaimedFocus(test_case, observation);
  const std::lock_guard lock(mutex_);
  // A loop lasts as long as its leak takes to prove.
  if (!observation.worker_died && !observation.gap && !test_case.loop_start)
    pace_.RecordAnswer(test_case, claimed, observation.seconds);
}

void Timekeeper::AllowFor(double seconds) {
  const std::lock_guard lock(mutex_);
  pace_.AllowFor(seconds);
}

void Timekeeper::Expect(const CaseLabel& label) {
  const std::lock_guard lock(mutex_);
  forecast_.Expect(label);
}

void Timekeeper::Settle(const CaseLabel& label, std::optional<double> seconds) {
  const std::lock_guard lock(mutex_);
  forecast_.Settle(label, seconds);
}

}  // namespace delcheck
