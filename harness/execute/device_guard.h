// A bad model can wedge the hardware, and the cases after it must not take the blame.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/clock.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"

namespace delcheck {

// Runs the user's command, with the board's URL in the place of "{device}".
absl::Status ResetDevice(std::vector<std::string> command, const std::string& device,
                         double budget_seconds);

// Shared by all workers. After a crash or a hang it resets the device if that no longer works, and
// stops the clock if the reset does not help. While one worker checks the device, the others wait.
class DeviceGuard {
 public:
  using Passes = std::function<bool(const Case&, const Observation&)>;

  // `reset_command` may be empty.
  DeviceGuard(std::vector<std::string> reset_command, Clock& clock, Passes passes)
      : reset_command_(std::move(reset_command)), clock_(clock), passes_(std::move(passes)) {}

  // The guard must outlive the executor.
  std::unique_ptr<Executor> Guard(std::unique_ptr<Executor> inner);

  // The first one counts.
  void OfferKnownGood(const Case& passed);

 private:
  class Guarded;

  void Check(const Case& culprit, Executor& executor);
  // Whether a fresh worker starts, and passes the known-good case if there is one.
  bool Works(const Case& culprit, Executor& executor);
  // How often the device has been found not to work. A case during which this grows proves nothing.
  int outages() const;

  const std::vector<std::string> reset_command_;
  Clock& clock_;
  const Passes passes_;
  mutable std::mutex mutex_;
  std::optional<Case> known_good_;
  int outages_ = 0;
};

}  // namespace delcheck
