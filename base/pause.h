#pragma once

#include <chrono>
#include <thread>

#include "base/interruption.h"
#include "base/stopwatch.h"

namespace delcheck {

// Waits, unless Ctrl-C is pressed.
inline void Pause(double seconds) {
  for (const Stopwatch stopwatch; !interrupted && stopwatch.Seconds() < seconds;)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace delcheck
