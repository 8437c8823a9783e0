// The clock of a run: how long to wait for a case, and whether the budget has room to start it.
#pragma once

#include <mutex>
#include <optional>

#include "harness/cases/case.h"
#include "harness/run/pace.h"
#include "harness/worker/stopwatch.h"

namespace delcheck {

// kShort waits only a few times the usual pace, so a hang that it finds is no proof.
enum class Patience { kFull, kShort };

// Safe to call from several threads. A `share` is the part of the budget that may be spent by then.
class Timekeeper {
 public:
  // The timeout is for one case, and follows the delegate's pace if absent.
  Timekeeper(std::optional<double> timeout_seconds, std::optional<double> budget_seconds)
      : timeout_seconds_(timeout_seconds), budget_seconds_(budget_seconds) {}

  double seconds() const { return stopwatch_.Seconds(); }
  // Zero where there is no budget.
  double ShareSpent() const { return budget_seconds_ ? seconds() / *budget_seconds_ : 0; }
  // Infinite where there is no budget.
  double SecondsLeft(double share = 1) const;

  double TimeoutSeconds(const Case& test_case, Patience patience) const;

  bool HasRoomForAnyCase(double share) const;
  bool HasRoomFor(const Case& test_case, double share) const;
  bool HasRoomForAllExpected(double share) const;

  // Whether a claimed case has been seen to be slow.
  bool DelegateIsSlow() const;
  // True until the pace of the delegate, or of such cases, shows otherwise.
  bool MayBeSlow(const CaseLabel& label) const;

  // On one worker.
  double SecondsPerDelegation() const;
  double SecondsForAllExpected() const;

  // As in Pace and Forecast.
  void RecordAnswer(const Case& test_case, bool claimed, double seconds);
  void RecordHang();
  void AllowFor(double seconds);
  void Expect(const CaseLabel& label);
  void Settle(const CaseLabel& label, std::optional<double> seconds);

 private:
  const std::optional<double> timeout_seconds_;
  const std::optional<double> budget_seconds_;
  const Stopwatch stopwatch_;

  mutable std::mutex mutex_;  // Guards the two below.
  Pace pace_;
  Forecast forecast_;
};

}  // namespace delcheck
