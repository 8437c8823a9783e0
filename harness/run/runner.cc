#include "harness/run/runner.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "harness/run/diagnosis.h"
#include "harness/worker/interruption.h"

namespace delcheck {
namespace {

// Starting a worker costs more than this many cases do.
constexpr size_t kCasesPerWorker = 16;

CaseResult NotRun(const CaseLabel& label, std::string cause) {
  return {label, Outcome::kNotRun, {}, std::move(cause)};
}

}  // namespace

Runner::Runner(RunnerOptions options) : options_(std::move(options)) {
  for (int i = 0; i < std::max(options_.jobs, 1); ++i) {
    workers_.push_back(std::make_unique<Worker>(options_.worker));
  }
}

absl::Status Runner::Start() { return workers_.front()->Start(); }

std::vector<CaseResult> Runner::RunAll(const std::vector<PlannedCase>& plan) {
  const Stopwatch stopwatch;
  std::vector<CaseResult> results(plan.size());
  std::atomic<size_t> next = 0;
  Progress progress{0, plan.size()};
  breaker_ = {};

  const auto work = [&](Worker* worker) {
    for (size_t i = next++; i < plan.size(); i = next++) {
      CaseResult& result = results[i] = RunPlanned(plan[i], *worker);
      if (options_.baseline.Excuses(result)) result.outcome = Outcome::kKnown;

      const std::lock_guard lock(mutex_);
      if (result.outcome != Outcome::kKnown) breaker_.Record(result);
      ++progress.done;
      progress.failed += result.outcome == Outcome::kFailed;
      progress.seconds = stopwatch.Seconds();
      if (options_.on_progress) options_.on_progress(progress);
    }
  };

  std::vector<std::thread> threads;
  const size_t jobs = std::min(workers_.size(), 1 + plan.size() / kCasesPerWorker);
  for (size_t i = 1; i < jobs; ++i) threads.emplace_back(work, workers_[i].get());
  work(workers_.front().get());
  for (std::thread& thread : threads) thread.join();
  return results;
}

Observation Runner::Observe(const Case& test_case) { return Observe(test_case, *workers_.front()); }

CaseResult Runner::Run(const Case& test_case) { return Run(test_case, *workers_.front()); }

void Runner::StopWorkers() {
  for (const auto& worker : workers_) worker->Stop();
}

bool Runner::OutOfTime() const {
  return interrupted || (options_.budget_seconds && seconds() >= *options_.budget_seconds);
}

Observation Runner::Observe(const Case& test_case, Worker& worker) {
  if (const absl::Status started = worker.Start(); !started.ok()) {
    Observation observation;
    observation.not_run = std::string(started.message());
    observation.worker_died = true;
    return observation;
  }

  std::unique_lock lock(mutex_);
  const double timeout = options_.timeout_seconds.value_or(pace_.TimeoutSeconds());
  lock.unlock();
  const Stopwatch stopwatch;
  Observation observation = worker.Run(test_case, timeout);
  lock.lock();
  if (!observation.worker_died) {
    pace_.RecordAnswer(stopwatch.Seconds());
  } else if (!observation.findings.empty() && observation.findings.front().rule == Rule::kHang) {
    pace_.RecordHang();
  }
  return observation;
}

CaseResult Runner::Run(const Case& test_case, Worker& worker) {
  const auto run = [&](const Case& variant) {
    return JudgeCase(variant, Observe(variant, worker), options_.standard);
  };
  const Observation observation = Observe(test_case, worker);
  if (options_.judge) return options_.judge(test_case, observation);
  return Diagnose(test_case, observation, JudgeCase(test_case, observation, options_.standard),
                  run);
}

CaseResult Runner::RunPlanned(const PlannedCase& planned, Worker& worker) {
  if (auto objection = Objection(planned.label))
    return NotRun(planned.label, *std::move(objection));
  absl::StatusOr<Case> test_case = planned.build();
  if (!test_case.ok()) {
    return NotRun(planned.label, std::string(test_case.status().message()));
  }
  test_case->label = planned.label;
  return Run(*test_case, worker);
}

std::optional<std::string> Runner::Objection(const CaseLabel& label) {
  if (OutOfTime()) return interrupted ? "the run was interrupted" : "the time budget was spent";
  const std::lock_guard lock(mutex_);
  return breaker_.Objection(label);
}

}  // namespace delcheck
