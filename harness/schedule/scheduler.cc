#include "harness/schedule/scheduler.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "base/parallel.h"
#include "harness/schedule/batch.h"

namespace delcheck {
namespace {

// Starting a worker costs more than this many cases do.
constexpr size_t kCasesPerWorker = 16;
// Once there is an error, the rest of a budget is for confirming and reducing it.
constexpr double kShareBeforeTriage = 0.9;
constexpr double kForecastSeconds = 0.1;

}  // namespace

class Scheduler::RoundRun {
 public:
  RoundRun(Scheduler& owner, const Round& round, const CheckFunction& check)
      : owner_(owner),
        plan_(round.cases),
        check_(check),
        share_(std::min(round.share_by_end, clock_.ShareSpent() + round.own_share)) {
    progress_.total = plan_.size();
    progress_.probing = round.is_probe;
  }

  std::vector<CaseResult> Run() && {
    for (const PlannedCase& planned : plan_) clock_.Expect(planned.label);
    // With no other beside it, so that if the run ends again it is known why.
    std::vector<size_t> suspects;
    std::vector<size_t> queue;
    for (size_t i = 0; i < plan_.size(); ++i)
      (journal_.Suspects(plan_[i].label.id) ? suspects : queue).push_back(i);
    RunAll(suspects, /*jobs=*/1);
    while (!queue.empty()) {
      RunAll(queue, jobs_);
      // A case that survived since may have cleared some of those that were skipped.
      const auto is_cleared = absl::c_stable_partition(
          skipped_, [this](size_t i) { return WhySkip(plan_[i].label).has_value(); });
      queue.assign(is_cleared, skipped_.end());
      skipped_.erase(is_cleared, skipped_.end());
      progress_.total += queue.size();
      for (const size_t i : queue) clock_.Expect(plan_[i].label);
    }
    return std::move(results_);
  }

 private:
  void RunAll(const std::vector<size_t>& places, size_t jobs) {
    std::atomic<size_t> next = 0;
    OnThreads(jobs, [&](size_t job) {
      Checker& checker = owner_.pool_[job];
      // A device may admit only one process, and the first worker then does it all.
      if (job > 0 &&
          (next >= places.size() || !checker.executor().Start(clock_.SecondsLeft()).ok()))
        return;
      for (size_t turn = next++; turn < places.size(); turn = next++) {
        const size_t i = places[turn];
        if (ShouldBatch() && !journal_.Suspects(plan_[i].label.id)) RunBatch(i, checker);
        offered_[i] = true;
        Count(results_[i] = RunPlanned(i, checker));
      }
    });
  }

  double Share() const {
    return owner_.found_error_ ? std::min(share_, kShareBeforeTriage) : share_;
  }

  std::optional<Gap> WhySkip(const CaseLabel& label) {
    if (std::optional<Gap> halt = clock_.HaltAt(Share())) return halt;
    const std::lock_guard lock(mutex_);
    return owner_.breaker_.WhySkip(label);
  }

  bool ShouldBatch() const {
    return owner_.CanBatch() && !clock_.HaltAt(Share()) &&
           (progress_.probing || !clock_.HasRoomForAllExpected(Share()));
  }

  // Tries a case in a batch with some that follow it, and leaves the passes in the journal.
  void RunBatch(size_t first, Checker& checker) {
    Batch batch;
    for (size_t i = first; i < plan_.size() && batch.size() < Batch::kCapacity; ++i) {
      const CaseLabel& label = plan_[i].label;
      // A case that is about no one operator is about its graph. One that is quick is declined.
      if (!label.op.empty() && clock_.MayBeSlow(label) && !offered_[i].exchange(true) &&
          !journal_.Find(label) && !journal_.Suspects(label.id) && !WhySkip(label)) {
        if (absl::StatusOr<Case> member = plan_[i].Build(); member.ok())
          batch.Offer(*std::move(member));
      }
      if (batch.size() == 0) return;
    }
    if (batch.size() == 1) return;

    journal_.Start(Batch::kId, /*sync=*/true);
    const Observation observation = checker.Observe(batch.joined());
    if (!clock_.WasStopped()) journal_.End(Batch::kId);
    for (const CaseResult& result : batch.Passes(observation, checker.acceptance())) {
      journal_.Start(result.label.id, /*sync=*/false);
      journal_.Record(result);
    }
  }

  CaseResult RunPlanned(size_t place, Checker& checker) {
    const PlannedCase& planned = plan_[place];
    std::optional<CaseResult> result = journal_.Find(planned.label);
    std::optional<double> seconds_taken;
    if (!result) {
      const double start = clock_.seconds();
      result = BuildAndRun(place, checker);
      // A hang says nothing of how long the others will take.
      if (result->outcome != Outcome::kNotRun && !result->worker_died)
        seconds_taken = clock_.seconds() - start;
    }
    clock_.Settle(planned.label, seconds_taken);
    return *std::move(result);
  }

  CaseResult BuildAndRun(size_t place, Checker& checker) {
    const PlannedCase& planned = plan_[place];
    const CaseLabel& label = planned.label;
    if (std::optional<Gap> halt = clock_.HaltAt(Share())) return NotRun(label, *std::move(halt));
    Patience patience = Patience::kFull;
    {
      const std::lock_guard lock(mutex_);
      CircuitBreaker& breaker = owner_.breaker_;
      if (std::optional<Gap> gap = breaker.Admit(label)) {
        skipped_.push_back(place);
        return NotRun(label, *std::move(gap));
      }
      patience = breaker.PatienceFor(label);
    }
    const absl::StatusOr<Case> test_case = planned.Build();
    if (!test_case.ok()) return NotBuilt(label, test_case.status());
    if (!clock_.HasRoomFor(*test_case, Share())) return NotRun(label, BudgetSpent());

    journal_.Start(label.id, /*sync=*/clock_.MayBeSlow(label));
    CaseResult result = check_(*test_case, checker, patience);
    const auto is_hang = [](const Finding& finding) { return finding.rule == Rule::kHang; };
    if (patience == Patience::kShort && result.outcome == Outcome::kFailed &&
        absl::c_any_of(result.findings, is_hang)) {
      // Nobody is blamed without a whole timeout.
      result =
          NotRun(label, {GapCause::kAfterDeaths,
                         "cases like them have hung, and they gave no quick answer", label.id});
      result.worker_died = true;
    }
    journal_.Record(result);
    return result;
  }

  void Count(const CaseResult& result) {
    const std::lock_guard lock(mutex_);
    if (owner_.options_.may_skip) owner_.breaker_.Record(result);
    if (result.outcome == Outcome::kFailed) owner_.found_error_ = true;
    if (!owner_.options_.on_progress) return;
    ++progress_.done;
    progress_.failed += result.outcome == Outcome::kFailed;
    progress_.seconds = clock_.seconds();
    if (progress_.seconds - forecast_at_ >= kForecastSeconds) {
      forecast_at_ = progress_.seconds;
      progress_.seconds_left = clock_.SecondsForAllExpected() / static_cast<double>(jobs_);
      progress_.seconds_per_case = clock_.SecondsPerDelegation() / static_cast<double>(jobs_);
    }
    owner_.options_.on_progress(progress_);
  }

  Scheduler& owner_;
  Timekeeper& clock_ = owner_.clock_;
  Journal& journal_ = owner_.journal_;
  const std::vector<PlannedCase>& plan_;
  const CheckFunction& check_;
  const double share_;
  const size_t jobs_ = std::min(owner_.pool_.size(), 1 + plan_.size() / kCasesPerWorker);
  std::vector<CaseResult> results_ = std::vector<CaseResult>(plan_.size());

  // To a batch, or running alone.
  std::vector<std::atomic<bool>> offered_ = std::vector<std::atomic<bool>>(plan_.size());

  std::mutex mutex_;  // Guards the breaker, and the rest.
  std::vector<size_t> skipped_;
  Progress progress_;
  double forecast_at_ = -kForecastSeconds;
};

void Scheduler::Run(CaseStream& stream, const CheckFunction& check) {
  for (Round round = stream.Next({}); !round.cases.empty();) round = stream.Next(Run(round, check));
}

std::vector<CaseResult> Scheduler::Run(const Round& round, const CheckFunction& check) {
  return RoundRun(*this, round, check).Run();
}

bool Scheduler::CanBatch() const {
  // After a batch that ended a run, cases run alone, so that the next time there is one to blame.
  return options_.may_batch && clock_.has_budget() && journal_.is_open() &&
         !journal_.Suspects(Batch::kId) && clock_.DelegateIsSlow();
}

}  // namespace delcheck
