// A bad model can wedge the hardware, and the cases after it must not take the blame.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/cases/case.h"

namespace delcheck {

// Shared by all workers. While one of them checks the device, the others wait.
class DeviceGuard {
 public:
  // Whether a fresh worker starts, and passes the known-good case if there is one.
  using Trial = std::function<bool(const Case* known_good)>;

  // `reset_command` may be empty.
  explicit DeviceGuard(std::vector<std::string> reset_command)
      : reset_command_(std::move(reset_command)) {}

  // The first one counts.
  void OfferKnownGood(const Case& passed);

  // After `culprit` crashed or hung. Resets the device if it no longer works, for at most
  // `seconds`, and gives it up if that does not help.
  void Check(const std::string& culprit, const Trial& works, double seconds);

  // How often the device has been found not to work. A case during which this grows proves nothing.
  int outages() const;

  // Why no more cases can run, if so.
  std::optional<std::string> death() const;

 private:
  const std::vector<std::string> reset_command_;
  mutable std::mutex mutex_;
  std::optional<Case> known_good_;
  int outages_ = 0;
  std::optional<std::string> death_;
};

}  // namespace delcheck
