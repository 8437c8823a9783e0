#include "harness/schedule/batcher.h"

#include <algorithm>
#include <iterator>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "harness/cases/case_json.h"

namespace delcheck {
namespace {

constexpr size_t kLeastCapacity = 8;
constexpr size_t kMostCapacity = 256;
// Of the time that is left. A compiler that takes as long for each node gains nothing by more.
constexpr double kShareForOneBatch = 0.05;

}  // namespace

bool Batcher::Wants(const CaseLabel& label) const {
  if (label.origin != Origin::kSuite) return false;
  if (label.op.empty()) return SuiteOf(label.id) == "networks";
  const std::lock_guard lock(mutex_);
  const auto known = was_claimed_.find({label.op, label.type});
  return known == was_claimed_.end() || known->second;
}

void Batcher::Learn(const CaseResult& result) {
  if (result.label.op.empty() || result.outcome == Outcome::kNotRun) return;
  const std::lock_guard lock(mutex_);
  was_claimed_[{result.label.op, result.label.type}] |= result.outcome != Outcome::kDeclined;
}

size_t Batcher::capacity() const {
  const std::lock_guard lock(mutex_);
  return capacity_;
}

double Batcher::ExpectedSeconds() const {
  const std::lock_guard lock(mutex_);
  return last_seconds_;
}

Batcher::Aftermath Batcher::Run(const Batch& whole, Checker& checker) {
  Aftermath aftermath;
  Patience patience = Patience::kFull;
  const double start = clock_.seconds();
  aftermath.ran_whole = Try(whole, checker, patience, aftermath);
  Adapt(whole.size(), aftermath.ran_whole, clock_.seconds() - start);
  if (aftermath.ran_whole) return aftermath;
  // One culprit is enough for now.
  Batch batch = whole;
  while (batch.size() > 1 && !checker.OutOfTime()) {
    auto [first, second] = batch.Halves();
    const bool is_in_second = Try(first, checker, patience, aftermath);
    if (!is_in_second) absl::c_copy(second.places(), std::back_inserter(aftermath.untried));
    batch = std::move(is_in_second ? second : first);
  }
  aftermath.suspects.insert(aftermath.suspects.begin(), batch.places().front());
  return aftermath;
}

template <typename Function>
auto Batcher::Noting(const Function& run) {
  journal_.Start(Batch::kId, /*sync=*/true);
  auto outcome = run();
  if (!clock_.WasStopped()) journal_.End(Batch::kId);
  return outcome;
}

bool Batcher::Blame(const Batch& batch, absl::FunctionRef<CaseResult(const Case&)> check) {
  if (batch.size() < 2 || clock_.OutOfTime() || journal_.Suspects(Batch::kId)) return false;
  if (const std::lock_guard lock(mutex_); wrong_batch_) return false;
  Case whole = batch.joined();
  absl::StrAppend(&whole.label.id, "/", ForId(Digest(whole)));
  CaseResult result = Noting([&] { return check(whole); });
  if (result.outcome != Outcome::kFailed || result.worker_died) return false;

  const std::lock_guard lock(mutex_);
  if (wrong_batch_) return true;  // Another worker was quicker.
  journal_.RecordWrongBatch(batch.ids());
  wrong_batch_ = {std::move(whole), std::move(result)};
  return true;
}

bool Batcher::Try(const Batch& batch, Checker& checker, Patience& patience, Aftermath& aftermath) {
  const Observation observation = Noting([&] { return checker.Observe(batch.joined(), patience); });
  if (Hung(observation)) patience = Patience::kShort;
  if (observation.steps.size() == 1 && observation.steps.front().status == kTfLiteOk &&
      observation.findings.empty())
    return true;  // It was declined.
  const std::optional<Batch::Results> results = batch.Judge(observation, checker.acceptance());
  if (!results) return false;
  for (const auto& [place, result] : *results) {
    if (!result.findings.empty()) aftermath.suspects.push_back(place);
    if (!result.findings.empty() || result.outcome != Outcome::kPassed) continue;
    Learn(result);
    journal_.Start(result.label.id, /*sync=*/false);
    journal_.Record(result);
  }
  return true;
}

// It doubles until the first trouble, and after that it grows slowly.
void Batcher::Adapt(size_t size, bool ran, double seconds) {
  const double most =
      std::max(kShareForOneBatch * clock_.SecondsLeft(), 4 * clock_.SecondsPerDelegation());
  const std::lock_guard lock(mutex_);
  if (ran) last_seconds_ = seconds;
  if (!ran || seconds > most) {
    capacity_ = std::max(size / 2, kLeastCapacity);
    has_shrunk_ = true;
  } else if (size >= capacity_) {
    capacity_ = std::min(capacity_ + (has_shrunk_ ? capacity_ / 8 : capacity_), kMostCapacity);
  }
}

}  // namespace delcheck
