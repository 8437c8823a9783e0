// The clock of a run: how long to wait for a case, and whether the budget has room to start it.
#pragma once

#include <mutex>
#include <optional>

#include "base/stopwatch.h"
#include "harness/cases/case.h"
#include "harness/cases/clock.h"
#include "harness/cases/executor.h"
#include "harness/cases/gap.h"
#include "harness/cases/observation.h"
#include "harness/schedule/pace.h"

namespace delcheck {

// A `share` is the part of the budget that may be spent by then.
class Timekeeper : public Clock {
 public:
  // The timeout is for one case, and follows the delegate's pace if absent.
  Timekeeper(std::optional<double> timeout_seconds, std::optional<double> budget_seconds)
      : timeout_seconds_(timeout_seconds), budget_seconds_(budget_seconds) {}

  double seconds() const override { return stopwatch_.Seconds(); }
  Deadline DeadlineFor(const Case& test_case, Patience patience) const override;
  std::optional<Gap> Halt() const override { return HaltAt(/*share=*/1); }
  void Stop(Gap why) override;
  void Learn(const Case& test_case, const Observation& observation) override;
  void AllowFor(double seconds) override;

  std::optional<Gap> HaltAt(double share) const;
  bool WasStopped() const;

  bool has_budget() const { return budget_seconds_.has_value(); }
  // Zero where there is no budget.
  double ShareSpent() const { return budget_seconds_ ? seconds() / *budget_seconds_ : 0; }
  // Infinite where there is no budget.
  double SecondsLeft(double share = 1) const;
  bool HasRoomFor(const Case& test_case, double share) const;
  bool HasRoomForAllExpected(double share) const;

  // Whether a claimed case has been seen to be slow.
  bool DelegateIsSlow() const;
  // True until the pace of the delegate, or of such cases, shows otherwise.
  bool MayBeSlow(const CaseLabel& label) const;
  // On one worker.
  double SecondsPerDelegation() const;
  double SecondsForAllExpected() const;

  // As in Forecast.
  void Expect(const CaseLabel& label);
  void Settle(const CaseLabel& label, std::optional<double> seconds);

 private:
  const std::optional<double> timeout_seconds_;
  const std::optional<double> budget_seconds_;
  const Stopwatch stopwatch_;
  mutable std::mutex mutex_;  // Guards the rest.
  Pace pace_;
  Forecast forecast_;
  std::optional<Gap> stop_;
};

}  // namespace delcheck
