// Where a worker leaves its answers during a burst: several quick cases in one exchange. Taking
// turns with the parent for each would cost a third of their time, mostly in cold caches.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/observation.h"
#include "harness/host/activity.h"

namespace delcheck {

// Beside a slower case the exchange is little, so such a case ends a burst.
inline constexpr double kQuickCaseSeconds = 0.005;

// Holds every answer of a burst but the last, which takes the channel as that to a single case
// does. So their number tells the parent which case a death, or what was printed, belongs to.
class Outbox {
 public:
  // False if there is no room.
  bool Add(const Observation& observation);
  // Fails if a delegate has scribbled on them.
  absl::StatusOr<std::vector<Observation>> TakeAll();

 private:
  std::atomic<uint32_t> used_ = 0;
  std::array<uint8_t, 256 << 10> frames_;
};

// Both processes map this, so it outlives a worker's death. It starts as zeros.
struct SharedMemory {
  Activity activity;
  // Set before the parent reads what was printed, and until it has given that to a case.
  std::atomic<bool> holds_output;
  Outbox outbox;  // Only there if it fits.
};

// `ulimit -f` holds for shared memory too.
bool OutboxFits();

}  // namespace delcheck
