#include "harness/execute/device_guard.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "harness/execute/external_command.h"

namespace delcheck {
namespace {

// Enough to reload a driver, or to switch a USB port off and on.
constexpr double kResetSeconds = 120;

}  // namespace

absl::Status ResetDevice(std::vector<std::string> command, const std::string& device,
                         double budget_seconds) {
  if (!device.empty()) {
    for (std::string& word : command) absl::StrReplaceAll({{"{device}", device}}, &word);
  }
  return RunToEnd(command, std::min(budget_seconds, kResetSeconds));
}

class DeviceGuard::Guarded : public ExecutorWrapper {
 public:
  Guarded(DeviceGuard& guard, std::unique_ptr<Executor> inner)
      : ExecutorWrapper(std::move(inner)), guard_(guard) {}

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    const int outages = guard_.outages();
    // The wait for another worker's check may have ended with the device given up.
    if (std::optional<Gap> halt = guard_.clock_.Halt()) return NotObserved(*std::move(halt));
    // What was sent ahead may have run while the device was down.
    if (std::exchange(outages_seen_, outages) != outages && pipeline() != nullptr) Restart();
    Observation observation = inner().Run(test_case, deadline);
    if (observation.gap && observation.gap->cause == GapCause::kDeviceDown) {
      guard_.clock_.Stop(*observation.gap);
      return observation;
    }
    if (guard_.outages() != outages) {
      return NotObserved(
          {GapCause::kDeviceDown, "the device was down, because of a case in another worker"});
    }
    // A board may also halt on a case that is too large for it.
    const bool was_unfit = observation.gap && observation.gap->cause == GapCause::kCannotApply;
    if (observation.worker_died && (was_unfit || !observation.findings.empty()))
      guard_.Check(test_case, inner());
    return observation;
  }

 private:
  DeviceGuard& guard_;
  int outages_seen_ = 0;
};

std::unique_ptr<Executor> DeviceGuard::Guard(std::unique_ptr<Executor> inner) {
  return std::make_unique<Guarded>(*this, std::move(inner));
}

void DeviceGuard::OfferKnownGood(const Case& passed) {
  const std::lock_guard lock(mutex_);
  if (!known_good_) known_good_ = passed;
}

void DeviceGuard::Check(const Case& culprit, Executor& executor) {
  const std::lock_guard lock(mutex_);
  if (clock_.OutOfTime()) return;
  const bool seems_well = Works(culprit, executor);
  // With no known-good case, a worker that starts proves little, and a reset is the safer course.
  if (seems_well && (known_good_ || reset_command_.empty())) return;
  if (!seems_well) ++outages_;

  const double seconds = clock_.DeadlineFor(culprit, Patience::kFull).budget_seconds;
  absl::Status reset;
  if (const Pipeline* board = executor.pipeline(); !reset_command_.empty())
    reset = ResetDevice(reset_command_, board == nullptr ? "" : board->device(), seconds);
  // Also without a reset, since a driver may recover by itself.
  if (Works(culprit, executor)) return;
  clock_.Stop({GapCause::kDeviceDown,
               absl::StrCat("the device stopped working, and ",
                            reset_command_.empty() ? "there is no --reset command"
                            : reset.ok() ? "the reset did not help"
                                         : absl::StrCat("the reset failed (", reset.message(), ")"),
                            ", after ", culprit.label.id)});
}

bool DeviceGuard::Works(const Case& culprit, Executor& executor) {
  const Deadline deadline = clock_.DeadlineFor(known_good_.value_or(culprit), Patience::kFull);
  const bool works = known_good_ ? passes_(*known_good_, executor.Run(*known_good_, deadline))
                                 : executor.Start(deadline.budget_seconds).ok();
  // It lets go of the device, for the reset.
  if (!works || !known_good_) executor.Restart();
  // A trial that was cut short proves nothing.
  return works || clock_.OutOfTime();
}

int DeviceGuard::outages() const {
  const std::lock_guard lock(mutex_);
  return outages_;
}

}  // namespace delcheck
