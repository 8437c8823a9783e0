#include "harness/schedule/scheduler.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/parallel.h"
#include "base/status_macros.h"

namespace delcheck {
namespace {

// Starting a worker costs more than this many cases do.
constexpr size_t kCasesPerWorker = 16;
// Once there is an error, the rest of a budget is for confirming and reducing it.
constexpr double kShareBeforeTriage = 0.9;
constexpr double kShareForBatches = 0.6;
// That run alone at once, after one batch.
constexpr size_t kMostSuspects = 4;
constexpr double kForecastSeconds = 0.1;
// That one worker takes at once. Those that need not run count too.
constexpr size_t kMostTurns = 512;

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
    RunAll(suspects);
    RepeatWrongBatch();
    jobs_ = owner_.StartWorkers(1 + plan_.size() / kCasesPerWorker);
    while (!queue.empty()) {
      RunAll(queue);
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
  // A case that a worker has taken.
  struct Turn {
    size_t place = 0;
    std::shared_ptr<const Case> built;
    bool stays_here = false;  // The executor will not be asked to run it.
  };

  void RunAll(const std::vector<size_t>& places) {
    std::atomic<size_t> next = 0;
    OnThreads(jobs_, [&](size_t job) {
      Checker& checker = *owner_.workers_[job];
      std::deque<Turn> turns;
      const auto take_turn = [&] {
        // Each worker leaves the others their part.
        if (turns.size() * jobs_ > places.size() || turns.size() == kMostTurns) return false;
        const size_t turn = next++;
        if (turn < places.size()) turns.push_back({places[turn]});
        return turn < places.size();
      };
      for (; !turns.empty() || take_turn(); turns.pop_front()) {
        const bool is_suspect = journal_.Suspects(plan_[turns.front().place].label.id);
        const bool batches = !is_suspect && ShouldBatch();
        if (batches) RunBatchIfDue(turns.front().place, checker);
        const double start = clock_.seconds();
        if (!is_suspect && !batches) RunAhead(turns, take_turn, checker.executor());
        const size_t i = turns.front().place;
        offered_[i] = true;
        Count(results_[i] = RunPlanned(turns.front(), checker, start));
      }
    });
  }

  void RunAhead(std::deque<Turn>& turns, absl::FunctionRef<bool()> take_turn, Executor& executor) {
    Pipeline* pipeline = executor.pipeline();
    if (pipeline == nullptr || clock_.HaltAt(Share())) return;
    const std::vector<std::string> sent = SendAhead(turns, take_turn, executor);
    // On this machine they may end the run.
    if (pipeline->device().empty()) journal_.StartAhead(sent);
    if (const Case* fatal = pipeline->RunAhead()) {
      const auto turn =
          absl::c_find_if(turns, [&](const Turn& each) { return each.built.get() == fatal; });
      std::rotate(turns.begin(), turn, turn + 1);
    }
  }

  // Sends the cases that come next, in order, up to the first that may not simply run. Returns
  // their ids.
  std::vector<std::string> SendAhead(std::deque<Turn>& turns, absl::FunctionRef<bool()> take_turn,
                                     Executor& executor) {
    Pipeline& pipeline = *executor.pipeline();
    std::vector<std::string> sent;
    if (!pipeline.HasRoom()) return sent;
    // It forgets only from the end.
    size_t i = turns.size();
    while (i > 0 && (turns[i - 1].built == nullptr || !pipeline.Holds(*turns[i - 1].built))) --i;
    for (; pipeline.HasRoom() && (i < turns.size() || take_turn()); ++i) {
      Turn& turn = turns[i];
      const CaseLabel& label = plan_[turn.place].label;
      turn.stays_here = turn.stays_here || journal_.Find(label);
      if (turn.stays_here) continue;
      if (WhySkip(label) || PatienceFor(label) != Patience::kFull) break;
      if (pipeline.device().empty() &&
          (clock_.MayBeSlow(label) || !journal_.MayStartAhead(label.id)))
        break;
      turn.stays_here = !Build(turn).ok() || WhyNot(executor.abilities(), *turn.built);
      if (turn.stays_here) continue;
      if (!clock_.HasRoomFor(*turn.built, Share())) break;
      pipeline.SendAhead(turn.built, clock_.DeadlineFor(*turn.built, Patience::kFull));
      sent.push_back(label.id);
    }
    return sent;
  }

  absl::Status Build(Turn& turn) const {
    if (turn.built != nullptr) return absl::OkStatus();
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, plan_[turn.place].Build());
    turn.built = std::make_shared<const Case>(std::move(test_case));
    return absl::OkStatus();
  }

  Patience PatienceFor(const CaseLabel& label) {
    const std::lock_guard lock(mutex_);
    return owner_.breaker_.PatienceFor(label);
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
    // After a batch that ended a run, cases run alone, so that the next time there is one to blame.
    return owner_.options_.may_batch && clock_.has_budget() && journal_.is_open() &&
           !journal_.Suspects(Batch::kId) && clock_.DelegateIsSlow() && !clock_.HaltAt(Share()) &&
           (progress_.probing || !clock_.HasRoomForAllExpected(Share()));
  }

  void Offer(size_t place, Batch& batch) const {
    if (absl::StatusOr<Case> member = plan_[place].Build(); member.ok())
      batch.Offer({*std::move(member), place});
  }

  // Batches take cases from far ahead, so they get their share of the time whoever's turn it is.
  void RunBatchIfDue(size_t first, Checker& checker) {
    const auto may_join = [this](size_t i) {
      return !offered_[i] && batcher_.Wants(plan_[i].label);
    };
    const double start = clock_.seconds();
    const bool is_owed = batch_seconds_ < kShareForBatches * (start - start_seconds_) * jobs_;
    if ((!is_owed && !may_join(first)) ||
        clock_.SecondsLeft(Share()) < 2 * batcher_.ExpectedSeconds())
      return;
    Batch batch;
    const size_t capacity = batcher_.capacity();
    for (size_t i = first; i < plan_.size() && !batch.IsFull(capacity); ++i) {
      const CaseLabel& label = plan_[i].label;
      if (!offered_[i].exchange(true) && batcher_.Wants(label) && !journal_.Find(label) &&
          !journal_.Suspects(label.id) && !WhySkip(label))
        Offer(i, batch);
      if (batch.size() == 0 && !is_owed) return;
    }
    if (batch.size() < 2) return;

    const Batcher::Aftermath aftermath = batcher_.Run(batch, checker);
    for (const size_t i : aftermath.untried) offered_[i] = false;
    // A crash or an error of the whole may be no more than the device's limit on a model's size.
    if (PassAlone(aftermath.suspects, checker) && aftermath.ran_whole)
      CheckAsOneCase(batch, checker);
    const std::lock_guard lock(mutex_);
    batch_seconds_ = batch_seconds_ + clock_.seconds() - start;
  }

  // Whether none fails, and one passes that must. Their turn may never come. When it does, the
  // journal has their results.
  bool PassAlone(const std::vector<size_t>& suspects, Checker& checker) {
    bool one_passed = false;
    for (size_t i = 0; i < std::min(suspects.size(), kMostSuspects); ++i) {
      if (WhySkip(plan_[suspects[i]].label)) continue;
      Turn turn{suspects[i]};
      const Outcome outcome = BuildAndRun(turn, checker).outcome;
      one_passed |= outcome == Outcome::kPassed && !IsExcused(suspects[i]);
      if (outcome != Outcome::kFailed) continue;
      owner_.found_error_ = true;
      return false;
    }
    return one_passed;
  }

  bool IsExcused(size_t place) const { return owner_.options_.is_excused(plan_[place].label.id); }

  void RepeatWrongBatch() {
    Batch batch;
    for (size_t i = 0; i < plan_.size(); ++i) {
      if (journal_.WasInWrongBatch(plan_[i].label.id)) Offer(i, batch);
    }
    CheckAsOneCase(batch, *owner_.workers_.front());
  }

  void CheckAsOneCase(const Batch& batch, Checker& checker) {
    const auto check = [&](const Case& whole) { return check_(whole, checker, Patience::kFull); };
    if (batcher_.Blame(batch.Without([this](size_t i) { return IsExcused(i); }), check))
      owner_.found_error_ = true;
  }

  CaseResult RunPlanned(Turn& turn, Checker& checker, double start) {
    const PlannedCase& planned = plan_[turn.place];
    std::optional<CaseResult> result = journal_.Find(planned.label);
    std::optional<double> seconds_taken;
    if (!result) {
      result = BuildAndRun(turn, checker);
      // A hang says nothing of how long the others will take.
      if (result->outcome != Outcome::kNotRun && !result->worker_died)
        seconds_taken = clock_.seconds() - start;
    }
    if (turn.built != nullptr) journal_.End(planned.label.id);  // If it was sent ahead in vain.
    clock_.Settle(planned.label, seconds_taken);
    return *std::move(result);
  }

  CaseResult BuildAndRun(Turn& turn, Checker& checker) {
    const CaseLabel& label = plan_[turn.place].label;
    if (std::optional<Gap> halt = clock_.HaltAt(Share())) return NotRun(label, *std::move(halt));
    Patience patience = Patience::kFull;
    {
      const std::lock_guard lock(mutex_);
      CircuitBreaker& breaker = owner_.breaker_;
      if (std::optional<Gap> gap = breaker.Admit(label)) {
        skipped_.push_back(turn.place);
        return NotRun(label, *std::move(gap));
      }
      patience = breaker.PatienceFor(label);
    }
    if (const absl::Status status = Build(turn); !status.ok()) return NotBuilt(label, status);
    if (!clock_.HasRoomFor(*turn.built, Share())) return NotRun(label, BudgetSpent());

    journal_.Start(label.id, /*sync=*/clock_.MayBeSlow(label));
    CaseResult result = check_(*turn.built, checker, patience);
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
    if (clock_.has_budget()) batcher_.Learn(result);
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
  Batcher& batcher_ = owner_.batcher_;
  const double start_seconds_ = clock_.seconds();
  const std::vector<PlannedCase>& plan_;
  const CheckFunction& check_;
  const double share_;
  size_t jobs_ = 1;
  std::vector<CaseResult> results_ = std::vector<CaseResult>(plan_.size());

  // To a batch, or running alone.
  std::vector<std::atomic<bool>> offered_ = std::vector<std::atomic<bool>>(plan_.size());
  std::atomic<double> batch_seconds_ = 0;

  std::mutex mutex_;  // Guards the breaker, and the rest.
  std::vector<size_t> skipped_;
  Progress progress_;
  double forecast_at_ = -kForecastSeconds;
};

size_t Scheduler::StartWorkers(size_t wanted) {
  const auto starts = [this](Checker* checker) {
    return checker->executor().Start(clock_.SecondsLeft()).ok();
  };
  // A device may admit only so many processes. Each newcomer gets one try, while all the others
  // hold their places: otherwise it could take that of one that has just crashed.
  const size_t end = std::min(wanted, pool_.size());
  if (tried_ < end && !clock_.OutOfTime() && absl::c_all_of(workers_, starts)) {
    std::vector<Checker*> newcomers;
    while (tried_ < end) newcomers.push_back(&pool_[tried_++]);
    OnThreads(newcomers.size(), [&](size_t i) {
      if (!starts(newcomers[i])) newcomers[i] = nullptr;
    });
    absl::c_remove_copy(newcomers, std::back_inserter(workers_), nullptr);
  }
  return std::min(wanted, workers_.size());
}

void Scheduler::Run(CaseStream& stream, const CheckFunction& check) {
  for (Round round = stream.Next({}); !round.cases.empty();) round = stream.Next(Run(round, check));
}

std::vector<CaseResult> Scheduler::Run(const Round& round, const CheckFunction& check) {
  return RoundRun(*this, round, check).Run();
}

}  // namespace delcheck
