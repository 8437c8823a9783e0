#include "harness/run/runner.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/compile/compiled_case.h"
#include "harness/run/batch.h"
#include "harness/run/diagnosis.h"
#include "harness/run/variants.h"
#include "harness/worker/interruption.h"
#include "harness/worker/stopwatch.h"

namespace delcheck {
namespace {

// Starting a worker costs more than this many cases do.
constexpr size_t kCasesPerWorker = 16;

// Once there is an error, the rest of a budget is for confirming and reducing it.
constexpr double kShareBeforeTriage = 0.9;

constexpr double kForecastSeconds = 0.1;

// A compiler that takes longer over one of our small models is stuck.
constexpr double kCompileSeconds = 300;

constexpr char kFatalCase[] = "an earlier run ended while it ran";

CaseResult NotRun(const CaseLabel& label, std::string cause) {
  return {label, Outcome::kNotRun, {}, std::move(cause)};
}

Observation NotObserved(std::string cause) {
  Observation observation;
  observation.not_run = std::move(cause);
  return observation;
}

bool Hung(const Observation& observation) {
  return !observation.findings.empty() && observation.findings.front().rule == Rule::kHang;
}

bool InvolvesOthers(const Case& test_case) {
  return !test_case.neighbours.empty() || test_case.injected_failure;
}

}  // namespace

Runner::Runner(RunnerOptions options)
    : options_(std::move(options)),
      clock_(options_.timeout_seconds, options_.budget_seconds),
      device_(options_.reset_command) {
  if (options_.compiler) compiler_.emplace(*options_.compiler);
  for (int i = 0; i < std::max(options_.jobs, 1); ++i) {
    workers_.push_back(std::make_unique<Worker>(options_.worker));
  }
}

absl::Status Runner::Start() {
  absl::Status started = Start(*workers_.front());
  if (started.ok() || clock_.SecondsLeft() > 0) return started;
  return absl::DeadlineExceededError(absl::StrCat(kBudgetSpent, " before the delegate had loaded"));
}

std::vector<CaseResult> Runner::RunAll(const std::vector<PlannedCase>& plan) {
  return RunPlan(plan, /*share=*/1, /*probing=*/false);
}

std::vector<CaseResult> Runner::RunProbes(const std::vector<PlannedCase>& plan, double share) {
  return RunPlan(plan, share, /*probing=*/true);
}

Observation Runner::Observe(const Case& test_case) {
  const std::string& id = test_case.label.id;
  if (journal_ != nullptr && journal_->Blames(id)) return NotObserved(kFatalCase);
  NoteStart(test_case.label);
  Observation observation = Observe(test_case, *workers_.front());
  if (journal_ != nullptr) journal_->End(id);
  return observation;
}

CaseResult Runner::Run(const Case& test_case, Patience patience) {
  const std::string& id = test_case.label.id;
  if (journal_ != nullptr && journal_->Blames(id)) return NotRun(test_case.label, kFatalCase);
  NoteStart(test_case.label);
  CaseResult result = Run(test_case, *workers_.front(), patience);
  if (journal_ != nullptr) journal_->End(id);
  return result;
}

void Runner::StopWorkers() {
  for (const auto& worker : workers_) worker->Stop();
}

std::vector<CaseResult> Runner::RunPlan(const std::vector<PlannedCase>& plan, double share,
                                        bool probing) {
  const size_t jobs = std::min(workers_.size(), 1 + plan.size() / kCasesPerWorker);
  std::vector<CaseResult> results(plan.size());
  std::atomic<size_t> next = 0;
  std::vector<std::atomic<bool>> offered(plan.size());  // To a batch, or running alone.
  Progress progress{0, plan.size()};
  progress.probing = probing;
  double forecast_at = -kForecastSeconds;
  breaker_.StartPlan();
  for (const PlannedCase& planned : plan) clock_.Expect(planned.label);

  const auto count = [&](const CaseResult& result) {
    const std::lock_guard lock(mutex_);
    if (result.outcome != Outcome::kKnown) breaker_.Record(result);
    if (result.outcome == Outcome::kFailed) found_error_ = true;
    ++progress.done;
    progress.failed += result.outcome == Outcome::kFailed;
    progress.seconds = seconds();
    if (!options_.on_progress) return;
    if (progress.seconds - forecast_at >= kForecastSeconds) {
      forecast_at = progress.seconds;
      progress.seconds_left = clock_.SecondsForAllExpected() / static_cast<double>(jobs);
      progress.seconds_per_case = clock_.SecondsPerDelegation() / static_cast<double>(jobs);
    }
    options_.on_progress(progress);
  };
  const auto work = [&](Worker& worker) {
    for (size_t i = next++; i < plan.size(); i = next++) {
      const double limit = found_error_ ? std::min(share, kShareBeforeTriage) : share;
      if (ShouldBatch(limit, probing)) RunBatch(plan, i, limit, offered, worker);
      offered[i] = true;
      CaseResult& result = results[i] = RunPlanned(plan[i], limit, worker);
      if (options_.baseline.Excuses(result)) result.outcome = Outcome::kKnown;
      count(result);
    }
  };
  // A device may admit only one process, and the first worker then does it all.
  const auto help = [&](Worker* worker) {
    if (Start(*worker).ok()) work(*worker);
  };

  std::vector<std::thread> threads;
  for (size_t i = 1; i < jobs; ++i) threads.emplace_back(help, workers_[i].get());
  work(*workers_.front());
  for (std::thread& thread : threads) thread.join();
  return results;
}

bool Runner::CanBatch() const {
  // A compiler's cache is filled beforehand with single cases. After a batch that ended a run,
  // cases run alone, so that the next time there is one to blame.
  return options_.budget_seconds && !compiler_ && !options_.judge && journal_ != nullptr &&
         !journal_->Blames(Batch::kId) && clock_.DelegateIsSlow();
}

bool Runner::ShouldBatch(double share, bool probing) const {
  return CanBatch() && !Halt(share) && (probing || !clock_.HasRoomForAllExpected(share));
}

void Runner::RunBatch(const std::vector<PlannedCase>& plan, size_t first, double share,
                      std::vector<std::atomic<bool>>& offered, Worker& worker) {
  Batch batch;
  for (size_t i = first; i < plan.size() && batch.size() < Batch::kCapacity; ++i) {
    const CaseLabel& label = plan[i].label;
    // A case that is about no one operator is about its graph. One that is quick is declined.
    if (!label.op.empty() && clock_.MayBeSlow(label) && !offered[i].exchange(true) &&
        !journal_->Find(label) && !Objection(label, share)) {
      if (absl::StatusOr<Case> member = plan[i].build(); member.ok()) {
        member->label = label;
        batch.Offer(*std::move(member));
      }
    }
    if (batch.size() == 0) return;
  }
  if (batch.size() == 1) return;

  journal_->Start(Batch::kId, /*sync=*/true);
  const Observation observation = Observe(batch.joined(), worker);
  if (!DeviceIsDead()) journal_->End(Batch::kId);
  for (const CaseResult& result : batch.Passes(observation, options_.standard)) {
    journal_->Start(result.label.id, /*sync=*/false);
    journal_->Record(result);
  }
}

CaseResult Runner::RunPlanned(const PlannedCase& planned, double share, Worker& worker) {
  std::optional<CaseResult> result;
  std::optional<double> seconds_taken;
  if (journal_ != nullptr) result = journal_->Find(planned.label);
  if (!result) {
    const Stopwatch stopwatch;
    result = BuildAndRun(planned, share, worker);
    if (result->outcome != Outcome::kNotRun) seconds_taken = stopwatch.Seconds();
  }
  clock_.Settle(planned.label, seconds_taken);
  return *std::move(result);
}

CaseResult Runner::BuildAndRun(const PlannedCase& planned, double share, Worker& worker) {
  const CaseLabel& label = planned.label;
  if (auto objection = Objection(label, share)) return NotRun(label, *std::move(objection));
  absl::StatusOr<Case> test_case = planned.build();
  if (!test_case.ok()) return NotRun(label, std::string(test_case.status().message()));
  test_case->label = label;
  if (!clock_.HasRoomFor(*test_case, share)) return NotRun(label, kBudgetSpent);

  NoteStart(label);
  CaseResult result = Run(*test_case, worker);
  // A case that is known to crash may this time have left the damage for a later one to meet.
  if (options_.baseline.Find(Rule::kCrash, label.id) != nullptr) worker.Stop();
  if (journal_ != nullptr) journal_->Record(result);
  if (result.outcome == Outcome::kPassed && !InvolvesOthers(*test_case)) {
    device_.OfferKnownGood(*test_case);
  }
  return result;
}

CaseResult Runner::Run(const Case& test_case, Worker& worker, Patience patience) {
  const Observation observation = Observe(test_case, worker, patience);
  CaseResult result = Judge(test_case, observation);
  if (options_.judge || result.outcome != Outcome::kFailed) return result;

  std::string gap;  // Why a variant did not run.
  const auto run = [&](const Case& variant) {
    const Observation seen = Observe(variant, worker);
    if (gap.empty()) gap = seen.not_run;
    return Judge(variant, seen);
  };
  // Where LiteRT's default delegate took no node, a wrong result is that of the runtime's kernels.
  const bool ran = !result.worker_died && !observation.steps.empty() &&
                   observation.steps.back().status == kTfLiteOk;
  if (IsBuiltIntoLiteRt(options_.worker.delegate) && ran && !ClaimedFocus(test_case, observation)) {
    return {test_case.label, Outcome::kDeclined};
  }
  // The real runtime has defects of its own, such as a crash in a hybrid kernel after an undo.
  if (options_.worker.host == HostKind::kLiteRt && !IsBuiltIntoLiteRt(options_.worker.delegate) &&
      !compiler_ && run(WithStandIn(test_case, observation)).outcome == Outcome::kFailed) {
    return NotRun(test_case.label, "the real runtime fails it with a correct delegate too");
  }
  CaseResult diagnosed = Diagnose(test_case, observation, result, run);
  if (gap.empty()) return diagnosed;
  // Half a diagnosis would mislead, and without one the fault may be another's.
  return InvolvesOthers(test_case) && !result.worker_died ? NotRun(test_case.label, gap) : result;
}

CaseResult Runner::Judge(const Case& test_case, const Observation& observation) const {
  if (options_.judge) return options_.judge(test_case, observation);
  return JudgeCase(test_case, observation, options_.standard);
}

Observation Runner::Observe(const Case& test_case, Worker& worker, Patience patience) {
  const int outages = device_.outages();
  if (std::optional<std::string> halt = Halt(/*share=*/1)) return NotObserved(*std::move(halt));
  Observation observation = Ask(test_case, worker, patience);
  if (device_.outages() != outages) {
    return NotObserved("the device was down, because of a case in another worker");
  }
  if (observation.worker_died && !observation.findings.empty()) {
    const auto works = [&](const Case* known_good) { return DeviceWorks(known_good, worker); };
    device_.Check(test_case.label.id, works, clock_.SecondsLeft());
  }
  return observation;
}

Observation Runner::Ask(const Case& test_case, Worker& worker, Patience patience) {
  if (!compiler_) return AskWorker(test_case, worker, patience);
  const absl::StatusOr<CompiledCase> compiled =
      CompiledCase::Make(test_case, *compiler_, std::min(clock_.SecondsLeft(), kCompileSeconds));
  if (!compiled.ok()) {
    return NotObserved(clock_.SecondsLeft() <= 0 ? kBudgetSpent
                                                 : std::string(compiled.status().message()));
  }
  return compiled->Translate(options_.only_compiles
                                 ? compiled->AssumedClaims()
                                 : AskWorker(compiled->test_case(), worker, patience));
}

Observation Runner::AskWorker(const Case& test_case, Worker& worker, Patience patience) {
  const absl::Status started = Start(worker);
  if (!started.ok()) {
    if (clock_.SecondsLeft() <= 0) return NotObserved(kBudgetSpent);
    Observation observation = NotObserved(std::string(started.message()));
    observation.worker_died = true;
    return observation;
  }

  const double timeout = clock_.TimeoutSeconds(test_case, patience);
  const double allowed = std::min(timeout, clock_.SecondsLeft());
  const Stopwatch stopwatch;
  Observation observation = worker.Run(test_case, allowed);
  if (!observation.worker_died) {
    clock_.RecordAnswer(test_case, ClaimedFocus(test_case, observation), stopwatch.Seconds());
  } else if (Hung(observation) && allowed < timeout) {
    return NotObserved(absl::StrCat(kBudgetSpent, " while this still ran: ", test_case.label.id));
  } else if (Hung(observation)) {
    clock_.RecordHang();
  }
  return observation;
}

absl::Status Runner::Start(Worker& worker) const {
  if (options_.only_compiles) return absl::OkStatus();
  return worker.Start(std::min(clock_.SecondsLeft(), Worker::kStartSeconds));
}

bool Runner::DeviceWorks(const Case* known_good, Worker& worker) {
  const bool works = known_good == nullptr
                         ? Start(worker).ok()
                         : Judge(*known_good, Ask(*known_good, worker, Patience::kFull)).outcome ==
                               Outcome::kPassed;
  // It lets go of the device, for the reset.
  if (!works || known_good == nullptr) worker.Stop();
  // A trial that was cut short proves nothing.
  return works || interrupted || clock_.SecondsLeft() <= 0;
}

void Runner::NoteStart(const CaseLabel& label) {
  if (journal_ != nullptr) journal_->Start(label.id, /*sync=*/clock_.MayBeSlow(label));
}

std::optional<std::string> Runner::Halt(double share) const {
  if (interrupted) return "the run was interrupted";
  if (std::optional<std::string> death = device_.death()) return death;
  if (!clock_.HasRoomForAnyCase(share)) return kBudgetSpent;
  return std::nullopt;
}

std::optional<std::string> Runner::Objection(const CaseLabel& label, double share) {
  if (std::optional<std::string> halt = Halt(share)) return halt;
  const std::lock_guard lock(mutex_);
  return breaker_.Objection(label);
}

absl::Status RequireOneRun(const std::vector<CaseResult>& results) {
  const auto has_run = [](const CaseResult& result) { return result.outcome != Outcome::kNotRun; };
  if (results.empty() || std::any_of(results.begin(), results.end(), has_run)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError("no case could be run: " + results.front().not_run);
}

}  // namespace delcheck
