#include "harness/run/device_guard.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "harness/worker/external_command.h"

namespace delcheck {
namespace {

// Enough to reload a driver, or to switch a USB port off and on.
constexpr double kResetSeconds = 120;

}  // namespace

void DeviceGuard::OfferKnownGood(const Case& passed) {
  const std::lock_guard lock(mutex_);
  if (!known_good_) known_good_ = passed;
}

void DeviceGuard::Check(const std::string& culprit, const Trial& works, double seconds) {
  const std::lock_guard lock(mutex_);
  if (death_) return;
  const Case* known_good = known_good_ ? &*known_good_ : nullptr;
  const bool seems_well = works(known_good);
  // With no known-good case, a worker that starts proves little, and a reset is the safer course.
  if (seems_well && (known_good != nullptr || reset_command_.empty())) return;
  if (!seems_well) ++outages_;

  absl::Status reset;
  if (!reset_command_.empty()) reset = RunToEnd(reset_command_, std::min(seconds, kResetSeconds));
  // Also without a reset, since a driver may recover by itself.
  if (works(known_good)) return;
  death_ = absl::StrCat("the device stopped working, and ",
                        reset_command_.empty() ? "there is no --reset command"
                        : reset.ok() ? "the reset did not help"
                                     : absl::StrCat("the reset failed (", reset.message(), ")"),
                        ", after ", culprit);
}

int DeviceGuard::outages() const {
  const std::lock_guard lock(mutex_);
  return outages_;
}

std::optional<std::string> DeviceGuard::death() const {
  const std::lock_guard lock(mutex_);
  return death_;
}

}  // namespace delcheck
