#include "harness/execute/worker_executor.h"

#include <sys/auxv.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/interruption.h"
#include "base/status_macros.h"
#include "base/temporary_folder.h"
#include "harness/cases/clues.h"
#include "harness/execute/burst.h"
#include "harness/execute/post_mortem.h"
#include "harness/execute/process_table.h"
#include "harness/execute/system_libraries.h"
#include "harness/host/accelerator.h"
#include "harness/host/delegate_loader.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

// Allows for a slow disk, and a device that must wake.
constexpr double kStartSeconds = 120;
// For exit handlers, such as the one that writes a coverage build's counts.
constexpr double kExitSeconds = 3;

// One search for leaks may take minutes on a slow device, but only a small part of a budget.
double LeakSeconds(const Deadline& deadline) {
  return std::min(150.0, deadline.budget_seconds / 10);
}

// What a correct delegate and its host may well need: a few copies of every tensor.
double UsualMebibytes(const Case& test_case) {
  constexpr double kCopies = 4;
  double bytes = 0;
  for (const Graph& graph : test_case.model.graphs) {
    for (const Tensor& tensor : graph.tensors) {
      if (IsNumeric(tensor.type))
        bytes += static_cast<double>(ByteCount(tensor.type, ElementCount(tensor.shape)));
    }
  }
  return kCopies * bytes / (1 << 20);
}

// A budget could end before the turn of a case that has hung. A folder is emptied before each case.
// A device that has a reset is real, and the cases before the one that wedges it should count.
bool SuitsBursts(const RunConfig& config) {
  return !config.budget_seconds && !config.timed && config.reset_command.empty() &&
         !WantsCaseFolder(config.delegate) && OutboxFits();
}

// What both executors know of the delegate.
class DelegateExecutor : public Executor {
 public:
  DelegateExecutor(const RunConfig& config, Abilities abilities)
      : config_(config),
        plugin_dir_(fs::path(WorkerProgram(config)).parent_path().parent_path() / "lib/delcheck"),
        abilities_(std::move(abilities)) {}

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    const Stopwatch since_asked;
    absl::StatusOr<Observation> started = Start(deadline.budget_seconds);
    if (!started.ok()) {
      if (since_asked.Seconds() >= deadline.budget_seconds) return NotObserved(BudgetSpent());
      Observation observation =
          NotObserved({GapCause::kHostFailed, std::string(started.status().message())});
      observation.worker_died = true;
      return observation;
    }
    if (WantsCaseFolder(config_.delegate) ||
        absl::c_any_of(test_case.neighbours, WantsCaseFolder)) {
      case_folder_.Renew().IgnoreError();  // Only making it can fail, and Start has done that.
    }
    const Stopwatch stopwatch;
    Observation observation = RunStarted(test_case, deadline.After(since_asked.Seconds()));
    observation.seconds = stopwatch.Seconds();
    absl::c_move(started->libraries, std::back_inserter(observation.libraries));
    // What the delegate has compiled into its cache is a result, and not what is tested.
    auto& libraries = observation.libraries;
    const auto is_cached = [this](const std::string& path) {
      return absl::StartsWith(path, case_folder_.path());
    };
    libraries.erase(std::remove_if(libraries.begin(), libraries.end(), is_cached), libraries.end());
    return observation;
  }

  const Abilities& abilities() const final { return abilities_; }

 protected:
  virtual Observation RunStarted(const Case& test_case, const Deadline& deadline) = 0;

  // The library that the process must start with, if that is why the delegate did not load.
  std::optional<std::string> MissingPreload(const absl::Status& failure) const {
    for (const DelegateSpec& spec :
         {config_.delegate, config_.partner.value_or(config_.delegate)}) {
      auto library =
          LibraryToPreload(LibraryPath(spec.name, plugin_dir_), std::string(failure.message()));
      if (library && !absl::c_linear_search(preloads_, *library)) return library;
    }
    return std::nullopt;
  }

  const RunConfig config_;
  const std::string plugin_dir_;
  const AcceleratorSettings accelerator_{config_.python, config_.acceptance.arithmetic.precision};
  TemporaryFolder case_folder_;
  std::vector<std::string> preloads_;

 private:
  const Abilities abilities_;
};

class WorkerExecutor : public DelegateExecutor, Burst::Worker {
 public:
  WorkerExecutor(Command command, const RunConfig& config, const Abilities& abilities,
                 bool takes_bursts)
      : DelegateExecutor(config, abilities),
        command_(std::move(command)),
        takes_bursts_(takes_bursts && SuitsBursts(config)) {
    command_.ends_daemons = true;
    command_.memory_limit_mib = config.memory_limit_mib.value_or(0.75 * MachineMebibytes());
  }

  ~WorkerExecutor() override { WorkerExecutor::Restart(); }

  absl::StatusOr<Observation> Start(double budget_seconds) override {
    if (process_ != nullptr) return Observation();
    DELCHECK_RETURN_IF_ERROR(case_folder_.Renew());
    while (true) {
      absl::StatusOr<Observation> started = StartProcess(budget_seconds);
      if (!started.ok() && std::exchange(spare_, nullptr) != nullptr) {
        allows_spare_ = false;  // The library may admit only one process.
        continue;
      }
      const std::optional<std::string> preload =
          started.ok() ? std::nullopt : MissingPreload(started.status());
      if (!preload) return started;
      // A sanitizer's runtime must come first, and is the last to complain.
      preloads_.insert(preloads_.begin(), *preload);
    }
  }

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    std::optional<Observation> observation = burst_.Take(test_case);
    if (!observation) observation = DelegateExecutor::Run(test_case, deadline);
    burst_.Learn(*observation);
    return *std::move(observation);
  }

  Pipeline* pipeline() override { return takes_bursts_ ? &burst_ : nullptr; }

  void AllowSpare(bool allowed) override {
    allows_spare_ = allowed;
    if (!allowed) spare_.reset();
  }

  void Restart() override {
    burst_.Forget();
    if (process_ != nullptr && !exit_hangs_ && !interrupted) {
      process_->CloseChannel();
      exit_hangs_ = !process_->AwaitEnd(kExitSeconds);
    }
    process_.reset();
  }

 private:
  absl::StatusOr<std::unique_ptr<ChildProcess>> Spawn(bool is_spare) const {
    Command command = command_;
    // Theirs stay first: a sanitizer's runtime must.
    if (!preloads_.empty()) command.AppendToVariable("LD_PRELOAD", absl::StrJoin(preloads_, ":"));
    const std::string library = LibraryPath(config_.delegate.name, plugin_dir_);
    // An accelerator needs its runtime loaded first.
    if (is_spare && !IsAccelerator(config_.delegate, library))
      command.environment.push_back(absl::StrCat(kLoadAheadVariable, "=", library));
    return ChildProcess::Start(std::move(command));
  }

  absl::StatusOr<Observation> StartProcess(double budget_seconds) {
    kills_before_ = OutOfMemoryKills();
    process_ = std::move(spare_);
    if (process_ == nullptr) {
      DELCHECK_ASSIGN_OR_RETURN(process_, Spawn(/*is_spare=*/false));
    }
    // While findings are reduced and confirmed, one worker follows another.
    if (allows_spare_) spare_ = Spawn(/*is_spare=*/true).value_or(nullptr);
    Greeting greeting{config_.delegate, {}, plugin_dir_, case_folder_.path(), accelerator_};
    if (config_.partner) greeting.partners = {*config_.partner};
    const Deadline deadline{kStartSeconds, budget_seconds};
    Observation answer =
        Read(process_->Exchange(EncodeGreeting(greeting), deadline), deadline, /*mebibytes=*/0);
    if (!answer.worker_died && !answer.gap) {
      if (auto report = FindSanitizerMessage(answer.log)) answer.notes.push_back(report->message);
      return answer;
    }

    process_.reset();
    std::string cause = answer.gap ? answer.gap->Text()
                                   : absl::StrCat("cannot load ", config_.delegate.name, ": ",
                                                  answer.findings.front().message);
    if (const std::string line =
            answer.worker_died ? LastWords(answer.log) : FirstComplaint(answer.log);
        !line.empty()) {
      absl::StrAppend(&cause, " (it printed: ", line, ")");
    }
    return absl::FailedPreconditionError(cause);
  }

  Message OrderFor(const Case& test_case, const Deadline& deadline) const {
    return EncodeOrder(test_case, LeakSeconds(deadline), plugin_dir_,
                       abilities().maps_files ? LocateFile(&MappedFile::path) : nullptr);
  }

  Observation RunStarted(const Case& test_case, const Deadline& deadline) override {
    return Conclude(process_->Exchange(OrderFor(test_case, deadline), deadline), test_case,
                    deadline);
  }

  std::optional<Message> OrderAhead(const Case& test_case, const Deadline& deadline) override {
    if (absl::c_any_of(test_case.neighbours, WantsCaseFolder)) return std::nullopt;
    return OrderFor(test_case, deadline);
  }

  std::vector<Observation> RunBurst(const Message& request,
                                    const std::vector<std::shared_ptr<const Case>>& cases,
                                    const Deadline& deadline) override {
    if (process_ == nullptr) return {};
    const Stopwatch stopwatch;
    absl::StatusOr<Message> last = process_->Exchange(request, deadline);
    absl::StatusOr<std::vector<Observation>> answers = process_->outbox().TakeAll();
    if (!answers.ok() || answers->size() >= cases.size()) {
      if (last.ok()) last = absl::DataLossError("malformed outbox");
      answers = std::vector<Observation>();
    }
    answers->push_back(Conclude(last, *cases[answers->size()], deadline));
    // The worker has taken the times.
    for (Observation& answer : *answers)
      answer.seconds = std::clamp(answer.seconds, 0.0, stopwatch.Seconds());
    return *std::move(answers);
  }

  Observation Conclude(const absl::StatusOr<Message>& answer, const Case& test_case,
                       const Deadline& deadline) {
    Observation observation = Read(answer, deadline, UsualMebibytes(test_case));
    if (observation.gap && observation.gap->cause == GapCause::kBudget) {
      observation.gap->why += " while this still ran: " + test_case.label.id;
      if (deadline.budget_seconds >= deadline.overdue_seconds) {
        observation.gap->cause = GapCause::kHostFailed;
        observation.gap->why += ", which may hang; run it with a larger --budget";
      }
    } else if (auto report = FindSanitizerMessage(observation.log);
               report && !observation.worker_died) {
      observation.findings.push_back(*std::move(report));
    }
    if (observation.worker_died) process_.reset();
    return observation;
  }

  // Any death of the process is in the observation. The request may well need `mebibytes`.
  Observation Read(const absl::StatusOr<Message>& answer, const Deadline& deadline,
                   double mebibytes) {
    if (absl::IsCancelled(answer.status())) return NotObserved(Interrupted());
    if (absl::IsOutOfRange(answer.status())) {
      process_.reset();
      return NotObserved(BudgetSpent());
    }
    absl::StatusOr<Observation> decoded =
        answer.ok() ? DecodeObservation(*answer) : answer.status();
    const auto failed = [](const StepResult& step) { return step.status != kTfLiteOk; };
    if (decoded.ok()) decoded->log += process_->TakeOutput();
    if (decoded.ok() && absl::c_none_of(decoded->steps, failed)) return *std::move(decoded);

    const std::optional<double> room = MebibytesBelowLimit(process_->pid());
    std::optional<Death> death;
    if (!decoded.ok()) death = AwaitDeath(*process_, decoded.status());
    Observation observation =
        death ? PostMortem(*death, deadline.timeout_seconds) : *std::move(decoded);
    // Without a limit, an allocation fails only if it is absurd, which is the delegate's doing.
    const bool was_limited =
        room && (*room < mebibytes || process_->activity().lacked_memory != 0 ||
                 absl::StrContains(observation.log, "bad_alloc"));
    const bool was_killed = death && death->ending.signalled && death->ending.code == SIGKILL &&
                            OutOfMemoryKills() > kills_before_;
    const bool was_too_large = death && absl::IsResourceExhausted(death->silence) &&
                               *command_.memory_limit_mib < mebibytes;
    if (was_limited || was_killed || was_too_large) {
      observation.findings.clear();
      observation.gap = {GapCause::kNoMemory, absl::StrCat("the worker ran out of memory, under ",
                                                           was_limited  ? "the limit of ulimit"
                                                           : was_killed ? "the machine's limit"
                                                                        : "--memory-limit")};
    }
    return observation;
  }

  Command command_;
  const bool takes_bursts_;
  Burst burst_{*this};
  std::unique_ptr<ChildProcess> process_;
  std::unique_ptr<ChildProcess> spare_;
  bool allows_spare_ = false;
  bool exit_hangs_ = false;
  int64_t kills_before_ = 0;
};

class InProcessExecutor : public DelegateExecutor {
 public:
  using DelegateExecutor::DelegateExecutor;

  absl::StatusOr<Observation> Start(double /*budget_seconds*/) override {
    if (started_) return Observation();
    DELCHECK_RETURN_IF_ERROR(case_folder_.Renew());
    absl::Status status = loader_.Create(config_.delegate, case_folder_.path()).status();
    started_ = status.ok();
    if (started_) return Observation();
    const std::optional<std::string> preload = MissingPreload(status);
    if (!preload) return status;
    return absl::FailedPreconditionError(absl::StrCat(
        "to load this delegate in its own process, delcheck needs LD_PRELOAD=", *preload));
  }

  void Restart() override {}

 private:
  Observation RunStarted(const Case& test_case, const Deadline& deadline) override {
    return loader_.Play(test_case, config_.delegate, case_folder_.path(), LeakSeconds(deadline));
  }

  DelegateLoader loader_{plugin_dir_, accelerator_};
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
                                             const Abilities& abilities, bool takes_bursts) {
  return std::make_unique<WorkerExecutor>(std::move(command), config, abilities, takes_bursts);
}

std::unique_ptr<Executor> MakeInProcessExecutor(const RunConfig& config,
                                                const Abilities& abilities) {
  return std::make_unique<InProcessExecutor>(config, abilities);
}

}  // namespace delcheck
