#include "harness/execute/worker_executor.h"

#include <sys/auxv.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "harness/execute/post_mortem.h"
#include "harness/execute/process_table.h"
#include "harness/execute/system_libraries.h"
#include "harness/host/delegate_loader.h"
#include "harness/host/play_steps.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

// Allows for a slow disk, and a device that must wake.
constexpr double kStartSeconds = 120;

// What both executors know of the delegate.
class DelegateExecutor : public Executor {
 public:
  DelegateExecutor(const RunConfig& config, Abilities abilities)
      : config_(config),
        plugin_dir_(fs::path(WorkerProgram(config)).parent_path().parent_path() / "lib/delcheck"),
        abilities_(std::move(abilities)) {}

  Observation Run(const Case& test_case, const Deadline& deadline) final {
    const Stopwatch since_asked;
    if (const absl::Status started = Start(deadline.budget_seconds); !started.ok()) {
      if (since_asked.Seconds() >= deadline.budget_seconds) return NotObserved(BudgetSpent());
      Observation observation =
          NotObserved({GapCause::kHostFailed, std::string(started.message())});
      observation.worker_died = true;
      return observation;
    }
    if (WantsCaseFolder(config_.delegate) ||
        absl::c_any_of(test_case.neighbours, WantsCaseFolder)) {
      case_folder_.Renew().IgnoreError();  // Only making it can fail, and Start has done that.
    }
    const Stopwatch stopwatch;
    Observation observation = RunStarted(
        test_case, {deadline.timeout_seconds, deadline.budget_seconds - since_asked.Seconds()});
    observation.seconds = stopwatch.Seconds();
    return observation;
  }

  const Abilities& abilities() const final { return abilities_; }

 protected:
  virtual Observation RunStarted(const Case& test_case, const Deadline& deadline) = 0;

  // The library that the process must start with, if that is why the delegate did not load.
  std::optional<std::string> MissingPreload(const absl::Status& failure) const {
    const auto needed_by = [&](const DelegateSpec& spec) {
      return LibraryToPreload(LibraryPath(spec.name, plugin_dir_), std::string(failure.message()));
    };
    std::optional<std::string> library = needed_by(config_.delegate);
    return library || !config_.partner ? library : needed_by(*config_.partner);
  }

  const RunConfig config_;
  const std::string plugin_dir_;
  TemporaryFolder case_folder_;

 private:
  const Abilities abilities_;
};

class WorkerExecutor : public DelegateExecutor {
 public:
  WorkerExecutor(Command command, const RunConfig& config, const Abilities& abilities)
      : DelegateExecutor(config, abilities), command_(std::move(command)) {
    command_.ends_daemons = true;
    command_.memory_limit_mib = config.memory_limit_mib.value_or(0.75 * MachineMebibytes());
  }

  absl::Status Start(double budget_seconds) override {
    if (process_ != nullptr) return absl::OkStatus();
    DELCHECK_RETURN_IF_ERROR(case_folder_.Renew());
    while (true) {
      absl::Status status = StartProcess(std::min(budget_seconds, kStartSeconds));
      const std::optional<std::string> preload =
          status.ok() ? std::nullopt : MissingPreload(status);
      if (!preload || absl::c_linear_search(preloads_, *preload)) return status;
      // A sanitizer's runtime must come first, and is the last to complain.
      preloads_.insert(preloads_.begin(), *preload);
    }
  }

  void Restart() override { process_.reset(); }

 private:
  absl::Status StartProcess(double seconds) {
    Command command = command_;
    // Theirs stay first: a sanitizer's runtime must.
    if (!preloads_.empty()) command.AppendToVariable("LD_PRELOAD", absl::StrJoin(preloads_, ":"));
    DELCHECK_ASSIGN_OR_RETURN(process_, ChildProcess::Start(std::move(command)));
    Greeting greeting{config_.delegate, {}, plugin_dir_, case_folder_.path()};
    if (config_.partner) greeting.partners = {*config_.partner};
    const Observation answer = Ask(EncodeGreeting(greeting), seconds);
    if (!answer.worker_died && !answer.gap) return absl::OkStatus();

    process_.reset();
    std::string cause = answer.gap ? answer.gap->Text()
                                   : absl::StrCat("cannot load ", config_.delegate.name, ": ",
                                                  answer.findings.front().message);
    if (const std::string line = LastLines(answer.log, 1); !line.empty()) {
      absl::StrAppend(&cause, " (it printed: ", line, ")");
    }
    return absl::FailedPreconditionError(cause);
  }

  Observation RunStarted(const Case& test_case, const Deadline& deadline) override {
    Observation observation = Ask(EncodeCase(test_case, plugin_dir_),
                                  std::min(deadline.timeout_seconds, deadline.budget_seconds));
    if (observation.worker_died) process_.reset();
    if (!Hung(observation) || deadline.timeout_seconds <= deadline.budget_seconds)
      return observation;
    return NotObserved(
        {GapCause::kBudget,
         absl::StrCat(BudgetSpent().why, " while this still ran: ", test_case.label.id)});
  }

  // Any death of the process is in the observation.
  Observation Ask(const Message& request, double seconds) {
    const absl::StatusOr<Message> answer = process_->Exchange(request, seconds);
    if (absl::IsCancelled(answer.status())) return NotObserved(Interrupted());
    absl::StatusOr<Observation> decoded =
        answer.ok() ? DecodeObservation(*answer) : answer.status();
    if (!decoded.ok()) return PostMortem(AwaitDeath(*process_, decoded.status()), seconds);
    decoded->log += process_->TakeOutput();
    return *std::move(decoded);
  }

  Command command_;
  std::vector<std::string> preloads_;
  std::unique_ptr<ChildProcess> process_;
};

class InProcessExecutor : public DelegateExecutor {
 public:
  using DelegateExecutor::DelegateExecutor;

  absl::Status Start(double /*budget_seconds*/) override {
    if (started_) return absl::OkStatus();
    DELCHECK_RETURN_IF_ERROR(case_folder_.Renew());
    absl::Status status = loader_.Create(config_.delegate, case_folder_.path()).status();
    started_ = status.ok();
    const std::optional<std::string> preload = status.ok() ? std::nullopt : MissingPreload(status);
    if (!preload) return status;
    return absl::FailedPreconditionError(absl::StrCat(
        "to load this delegate in its own process, delcheck needs LD_PRELOAD=", *preload));
  }

  void Restart() override {}

 private:
  Observation RunStarted(const Case& test_case, const Deadline& /*deadline*/) override {
    return PlaySteps(test_case, [&](int slot) {
      return loader_.Create(
          slot == kSubjectSlot ? config_.delegate : test_case.neighbours[slot - 1],
          case_folder_.path());
    });
  }

  DelegateLoader loader_{plugin_dir_};
  bool started_ = false;
};

}  // namespace

std::string WorkerProgram(const RunConfig& config) {
  if (!config.program.empty()) return config.program;
  std::error_code ignored;
  if (getauxval(AT_BASE) != 0) return fs::read_symlink("/proc/self/exe", ignored);
  // The dynamic loader was started by name, so that link leads to it.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return fs::absolute(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), ignored);
}

std::unique_ptr<Executor> MakeWorkerExecutor(Command command, const RunConfig& config,
                                             const Abilities& abilities) {
  return std::make_unique<WorkerExecutor>(std::move(command), config, abilities);
}

std::unique_ptr<Executor> MakeInProcessExecutor(const RunConfig& config,
                                                const Abilities& abilities) {
  return std::make_unique<InProcessExecutor>(config, abilities);
}

}  // namespace delcheck
