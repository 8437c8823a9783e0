// The parts of the harness, wired together as a config says. Only workflows hold one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/case_stream.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"
#include "harness/cases/run_config.h"
#include "harness/execute/device_guard.h"
#include "harness/execute/hosts.h"
#include "harness/execute/model_compiler.h"
#include "harness/judge/checker.h"
#include "harness/report/baseline.h"
#include "harness/report/report.h"
#include "harness/schedule/journal.h"
#include "harness/schedule/progress.h"
#include "harness/schedule/scheduler.h"
#include "harness/schedule/timekeeper.h"
#include "harness/triage/triage.h"

namespace delcheck {

using JudgeFunction = std::function<CaseResult(const Case&, const Observation&)>;

class Session {
 public:
  // Reads the baseline, and starts nothing. `host` takes the place of the config's.
  static absl::StatusOr<std::unique_ptr<Session>> Open(RunConfig config,
                                                       ProgressFunction on_progress = {},
                                                       std::optional<HostInfo> host = {});

  // Fails if the delegate cannot be loaded.
  absl::Status Start();

  // On all workers. A case that the baseline excuses is kKnown.
  std::vector<CaseResult> Check(std::vector<PlannedCase> plan);
  void Check(CaseStream& stream);
  // Starts and checks. Fails if it is interrupted, or no case can be run.
  absl::StatusOr<std::vector<CaseResult>> Survey(std::vector<PlannedCase> plan);
  // From now on it stands in for the judge and its diagnosis, on several threads at once.
  void JudgeBy(JudgeFunction judge) { judge_ = std::move(judge); }

  // Ends every worker but the first, and triages on that. Adds the settings and replay commands.
  absl::StatusOr<Report> Conclude(const std::vector<PlannedCase>& plan,
                                  const std::vector<CaseResult>& results,
                                  TriageOptions options = {});

  const RunConfig config;
  const HostInfo host;
  Baseline baseline;
  Timekeeper clock{config.timeout_seconds, config.budget_seconds};
  Journal journal;
  Checker& checker() { return *checker_; }  // For single cases, on the first worker.
  bool CanBatch() const { return scheduler_->CanBatch(); }
  RunSettings Settings() const;

 private:
  Session(RunConfig given, HostInfo chosen, ProgressFunction on_progress);
  CaseResult CheckOne(const Case& test_case, Checker& checker);

  JudgeFunction judge_;
  std::optional<ModelCompiler> compiler_;
  DeviceGuard device_;
  std::vector<std::shared_ptr<Executor>> executors_;
  std::unique_ptr<Executor> noting_;
  std::optional<Checker> checker_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace delcheck
