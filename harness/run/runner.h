// Runs and judges cases on a pool of workers.
#pragma once

#include <atomic>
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
#include "harness/compile/model_compiler.h"
#include "harness/judge/case_judge.h"
#include "harness/run/device_guard.h"
#include "harness/run/journal.h"
#include "harness/run/pace.h"
#include "harness/run/timekeeper.h"
#include "harness/worker/worker.h"

namespace delcheck {

// The cause given for the cases that a budget leaves out.
inline constexpr char kBudgetSpent[] = "the time budget was spent";

struct Progress {
  size_t done = 0;
  size_t total = 0;
  size_t failed = 0;
  double seconds = 0;           // Since the runner was made.
  double seconds_left = 0;      // An estimate, which heeds no budget.
  double seconds_per_case = 0;  // For one that is claimed and compiles once, with all workers.
  bool probing = false;         // More cases will follow these.
};

struct RunnerOptions {
  WorkerOptions worker;
  std::optional<CompilerOptions> compiler;  // Each model goes through it first.
  // No worker starts, and the compiler's operators count as claimed. Needs a `judge`.
  bool only_compiles = false;
  Standard standard;
  Baseline baseline;
  std::string baseline_to_update;  // The baseline's file, if the run is to rewrite it.
  // Stands in for the judge and its diagnosis. Called from several threads at once.
  std::function<CaseResult(const Case&, const Observation&)> judge;
  int jobs = 1;
  std::optional<double> timeout_seconds;   // For one case. Follows the delegate's pace if absent.
  std::optional<double> budget_seconds;    // For everything that this runner does.
  std::vector<std::string> reset_command;  // Revives the device. May be empty.
  bool resume = false;                     // From the journal of an earlier run.
  std::function<void(const Progress&)> on_progress;  // Called after each case, one at a time.
};

class Runner {
 public:
  explicit Runner(RunnerOptions options);

  // Fails if the delegate cannot be loaded.
  absl::Status Start();

  // From now on, a planned case that the journal holds is not run again.
  void KeepJournal(std::unique_ptr<Journal> journal) { journal_ = std::move(journal); }

  // One result per case, in the plan's order. A case that the baseline excuses is kKnown.
  std::vector<CaseResult> RunAll(const std::vector<PlannedCase>& plan);

  // The same, but starts no case once `share` of the budget is spent.
  std::vector<CaseResult> RunProbes(const std::vector<PlannedCase>& plan, double share);

  // One case, on the first worker.
  Observation Observe(const Case& test_case);
  CaseResult Run(const Case& test_case, Patience patience = Patience::kFull);

  // Makes the default timeout allow for cases that take this long.
  void ExpectCasesOf(double seconds) { clock_.AllowFor(seconds); }

  // Whether single operators will share models if the budget cannot hold them one by one.
  bool CanBatch() const;

  // Ends every worker, so that the next case runs in a fresh process.
  void StopWorkers();

  // True once no more cases can run: the budget is spent, Ctrl-C was pressed or the device is dead.
  bool OutOfTime() const { return Halt(/*share=*/1).has_value(); }
  std::string WhyOutOfTime() const { return Halt(/*share=*/1).value_or(""); }
  bool DeviceIsDead() const { return device_.death().has_value(); }
  // Zero where there is no budget.
  double ShareOfBudgetSpent() const { return clock_.ShareSpent(); }

  double seconds() const { return clock_.seconds(); }
  const RunnerOptions& options() const { return options_; }
  void set_baseline(Baseline baseline) { options_.baseline = std::move(baseline); }

 private:
  std::vector<CaseResult> RunPlan(const std::vector<PlannedCase>& plan, double share, bool probing);
  bool ShouldBatch(double share, bool probing) const;
  // Tries `plan[first]` in a batch with cases that follow it, and leaves the passes in the journal.
  void RunBatch(const std::vector<PlannedCase>& plan, size_t first, double share,
                std::vector<std::atomic<bool>>& offered, Worker& worker);
  CaseResult RunPlanned(const PlannedCase& planned, double share, Worker& worker);
  CaseResult BuildAndRun(const PlannedCase& planned, double share, Worker& worker);
  CaseResult Run(const Case& test_case, Worker& worker, Patience patience = Patience::kFull);
  CaseResult Judge(const Case& test_case, const Observation& observation) const;
  // Checks the device if the worker dies.
  Observation Observe(const Case& test_case, Worker& worker, Patience patience = Patience::kFull);
  Observation Ask(const Case& test_case, Worker& worker, Patience patience);
  Observation AskWorker(const Case& test_case, Worker& worker, Patience patience);
  absl::Status Start(Worker& worker) const;
  bool DeviceWorks(const Case* known_good, Worker& worker);
  void NoteStart(const CaseLabel& label);

  // Why no case can start, if so.
  std::optional<std::string> Halt(double share) const;
  std::optional<std::string> Objection(const CaseLabel& label, double share);

  RunnerOptions options_;
  Timekeeper clock_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<ModelCompiler> compiler_;
  DeviceGuard device_;
  std::unique_ptr<Journal> journal_;  // May be null.
  std::atomic<bool> found_error_ = false;

  std::mutex mutex_;  // Guards the breaker, and the progress of a plan.
  CircuitBreaker breaker_;
};

// Fails, with the cause, if none of the cases could be run.
absl::Status RequireOneRun(const std::vector<CaseResult>& results);

}  // namespace delcheck
