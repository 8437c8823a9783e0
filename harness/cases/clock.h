// The time of a run, as those see it who run cases.
#pragma once

#include <optional>

#include "harness/cases/case.h"
#include "harness/cases/executor.h"
#include "harness/cases/gap.h"
#include "harness/cases/observation.h"

namespace delcheck {

// kShort waits only a few times the usual pace, so a hang that it finds is no proof.
enum class Patience { kFull, kShort };

// Safe to call from several threads.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual double seconds() const = 0;  // Since the run began.
  virtual Deadline DeadlineFor(const Case& test_case, Patience patience) const = 0;
  // Why no more cases can run, if so: the budget is spent, Ctrl-C was pressed, or Stop was called.
  virtual std::optional<Gap> Halt() const = 0;
  bool OutOfTime() const { return Halt().has_value(); }

  virtual void Stop(Gap why) = 0;
  // Both make the default timeout follow the delegate's pace.
  virtual void Learn(const Case& test_case, const Observation& observation) = 0;
  virtual void AllowFor(double seconds) = 0;
};

}  // namespace delcheck
