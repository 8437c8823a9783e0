// Runs and judges cases on a pool of workers.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/baseline/baseline.h"
#include "harness/cases/case_result.h"
#include "harness/judge/case_judge.h"
#include "harness/run/pace.h"
#include "harness/worker/stopwatch.h"
#include "harness/worker/worker.h"

namespace delcheck {

struct Progress {
  size_t done = 0;
  size_t total = 0;
  size_t failed = 0;
  double seconds = 0;
};

struct RunnerOptions {
  WorkerOptions worker;
  Standard standard;
  Baseline baseline;
  std::string baseline_to_update;  // The baseline's file, if the run is to rewrite it.
  // Stands in for the judge and its diagnosis. Called from several threads at once.
  std::function<CaseResult(const Case&, const Observation&)> judge;
  int jobs = 1;
  std::optional<double> timeout_seconds;  // For one case. Follows the delegate's pace if absent.
  std::optional<double> budget_seconds;   // For everything that this runner does.
  std::function<void(const Progress&)> on_progress;  // Called after each case, one at a time.
};

class Runner {
 public:
  explicit Runner(RunnerOptions options);

  // Fails if the delegate cannot be loaded.
  absl::Status Start();

  // One result per case, in the plan's order. A case that the baseline excuses is kKnown.
  std::vector<CaseResult> RunAll(const std::vector<PlannedCase>& plan);

  // One case, on the first worker.
  Observation Observe(const Case& test_case);
  CaseResult Run(const Case& test_case);

  // Ends every worker, so that the next case runs in a fresh process.
  void StopWorkers();

  // True once the budget is spent, or after Ctrl-C.
  bool OutOfTime() const;

  double seconds() const { return stopwatch_.Seconds(); }
  const RunnerOptions& options() const { return options_; }
  void set_baseline(Baseline baseline) { options_.baseline = std::move(baseline); }

 private:
  Observation Observe(const Case& test_case, Worker& worker);
  CaseResult Run(const Case& test_case, Worker& worker);
  CaseResult RunPlanned(const PlannedCase& planned, Worker& worker);
  std::optional<std::string> Objection(const CaseLabel& label);

  RunnerOptions options_;
  const Stopwatch stopwatch_;
  std::vector<std::unique_ptr<Worker>> workers_;

  std::mutex mutex_;  // Guards the two below.
  Pace pace_;
  CircuitBreaker breaker_;
};

}  // namespace delcheck
