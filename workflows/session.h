// The parts of the harness, wired together as a config says. Only workflows hold one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/case_result.h"
#include "harness/cases/case_stream.h"
#include "harness/cases/clues.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"
#include "harness/cases/run_config.h"
#include "harness/cases/secrets.h"
#include "harness/execute/board/boards.h"
#include "harness/execute/device_guard.h"
#include "harness/execute/hosts.h"
#include "harness/execute/inventory.h"
#include "harness/execute/model_compiler.h"
#include "harness/judge/checker.h"
#include "harness/report/baseline.h"
#include "harness/report/report.h"
#include "harness/schedule/journal.h"
#include "harness/schedule/progress.h"
#include "harness/schedule/scheduler.h"
#include "harness/schedule/timekeeper.h"
#include "workflows/out_folder.h"
#include "workflows/provenance.h"

namespace delcheck {

using JudgeFunction = std::function<CaseResult(const Case&, const Observation&)>;

// What a front end adds to a run. Either may be null.
struct FrontEnd {
  ProgressFunction on_progress;
  // The shell command that runs a reproducer, for one that `delcheck replay` cannot.
  std::function<std::string(const std::string& folder)> replay_command;
};

class Session {
 public:
  // Reads the baseline, and starts nothing. `host` takes the place of the config's.
  static absl::StatusOr<std::unique_ptr<Session>> Open(RunConfig config, FrontEnd front_end = {},
                                                       std::optional<HostInfo> host = {});

  // Fails if the delegate cannot be loaded.
  absl::Status Start();
  // For a run that ends in a report. Before it starts: takes the output folder. After: makes room
  // there, and with `keeps_journal` opens or resumes that.
  absl::Status ClaimOutFolder(std::vector<std::string> more_inputs = {});
  absl::Status MakeRoom(bool keeps_journal);

  // On all workers. A case that the baseline excuses is kKnown.
  std::vector<CaseResult> Check(std::vector<PlannedCase> plan);
  void Check(CaseStream& stream);
  const std::optional<WrongBatch>& wrong_batch() const { return scheduler_->wrong_batch(); }
  // Starts and checks. Fails if it is interrupted, or no case can be run.
  absl::StatusOr<std::vector<CaseResult>> Survey(std::vector<PlannedCase> plan);
  // From now on it stands in for the judge and its diagnosis, on several threads at once.
  void JudgeBy(JudgeFunction judge) { judge_ = std::move(judge); }

  // Ends every worker but the first, and triages on that. Adds the settings and replay commands.
  absl::StatusOr<Report> Conclude(const std::vector<PlannedCase>& plan,
                                  const std::vector<CaseResult>& results, bool as_they_are = false);
  // Writes the report's files.
  absl::StatusOr<Report> Publish(Report report);

  const RunConfig config;
  const HostInfo host;
  Baseline baseline;
  Timekeeper clock{config.timeout_seconds, config.budget_seconds};
  Journal journal;
  Inventory inventory;
  Boards boards{config, host};              // Empty without --device.
  bool needs_inspection = false;            // See Observation.
  Checker& checker() { return *checker_; }  // For single cases, on the first worker.
  RunSettings Settings() const;
  // Of all that was loaded so far.
  Provenance TakeProvenance();

 private:
  Session(RunConfig given, HostInfo chosen, FrontEnd front_end);
  // Takes a pass back if the case left its question open.
  void DoubtPass(const Case& test_case, const Observation& observation, CaseResult& result) const;
  CaseResult CheckOne(const Case& test_case, Checker& checker, Patience patience);

  const Secrets secrets_{config};
  const FrontEnd front_end_;
  ProvenanceRecorder provenance_{boards};
  std::unique_ptr<OutFolder> out_;
  std::unique_ptr<Session> second_;  // On the host of --confirm-on.
  std::vector<std::string> notes_;
  Banner banner_;
  JudgeFunction judge_;
  std::optional<ModelCompiler> compiler_;
  DeviceGuard device_;
  std::vector<std::shared_ptr<Executor>> executors_;
  std::unique_ptr<Executor> noting_;
  std::optional<Checker> checker_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace delcheck
