// What a step of a timed case costs. scripts/step_cost.py measures in the same way.
#pragma once

#include "base/stopwatch.h"

namespace delcheck {

// The time on the wall since it was made, less what this thread spent waiting for a processor that
// other programs held. Waiting for a device, or for the delegate's own threads, counts.
class StepTimer {
 public:
  double Seconds() const;

 private:
  static double QueuedSeconds();
  static double OtherThreadsSeconds();

  // The outer one spans the readings, so that no wait is taken off that it has not seen.
  Stopwatch outer_;
  double queued_ = QueuedSeconds();
  double others_ = OtherThreadsSeconds();
  Stopwatch inner_;
};

// This process's resident memory, once malloc has given back what is free.
double ResidentBytes();

}  // namespace delcheck
