#pragma once

#include <functional>

namespace delcheck {

struct Progress {
  size_t done = 0;
  size_t total = 0;
  size_t failed = 0;
  double seconds = 0;            // Since the run began.
  double seconds_left = 0;       // An estimate, which heeds no budget.
  double seconds_per_case = 0;   // For one that is claimed and compiles once, with all workers.
  bool probing = false;          // More cases will follow these.
  const char* things = nullptr;  // What is counted, if it is not cases.
};

// Called after each case, one at a time. May be null.
using ProgressFunction = std::function<void(const Progress&)>;

}  // namespace delcheck
