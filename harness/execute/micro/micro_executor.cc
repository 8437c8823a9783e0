#include "harness/execute/micro/micro_executor.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/interruption.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/execute/external_command.h"
#include "harness/execute/litert_script.h"
#include "harness/execute/micro/link.h"
#include "harness/execute/micro/play.h"
#include "harness/execute/post_mortem.h"
#include "harness/execute/process_table.h"

namespace delcheck {
namespace {

constexpr int kTriesOnABadLine = 4;
// For exit handlers, such as the one that writes a coverage build's counts.
constexpr double kExitSeconds = 1;

struct Launch {
  Command command;
  double start_seconds = 0;
};

using OptionMap = std::map<std::string, std::string>;

// `options` has the defaults.
absl::StatusOr<OptionMap> ReadOptions(const DelegateSpec& spec, OptionMap options) {
  for (const auto& [key, value] : spec.options) {
    if (options.count(key) == 0) {
      const auto name = [](std::string* out, const auto& each) { *out += each.first; };
      return InvalidInput("it has no option '", Printable(key), "', only ",
                          absl::StrJoin(options, " and ", name));
    }
    options[key] = value;
  }
  return options;
}

absl::StatusOr<Launch> LaunchOfPython(const RunConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(OptionMap options,
                            ReadOptions(config.delegate, {{"arena", absl::StrCat(1 << 30)}}));
  constexpr int32_t kLeastArena = 1024;
  int32_t arena = 0;
  if (!absl::SimpleAtoi(options["arena"], &arena) || arena < kLeastArena)
    return InvalidInput("the option arena is a number of bytes, from ", kLeastArena, " to 2 GiB");
  Launch launch{PythonWorker(config.python, "micro_worker", absl::StrCat(arena)),
                /*start_seconds=*/120};
  // The package allocates the arena, so malloc has to fill it, and to keep it off the heap.
  launch.command.AppendToVariable("GLIBC_TUNABLES",
                                  "glibc.malloc.perturb=165:glibc.malloc.mmap_threshold=131072");
  return launch;
}

absl::StatusOr<Launch> LaunchOfCommand(const RunConfig& config) {
  DELCHECK_ASSIGN_OR_RETURN(OptionMap options,
                            ReadOptions(config.delegate, {{"command", ""}, {"boot", "30"}}));
  if (options["command"].empty())
    return InvalidInput("it needs --option command='...', which starts the runner or a bridge");
  Launch launch;
  DELCHECK_ASSIGN_OR_RETURN(launch.command.arguments, SplitCommand(options["command"]));
  if (!absl::SimpleAtod(options["boot"], &launch.start_seconds) || !(launch.start_seconds > 0))
    return InvalidInput("the option boot is a number of seconds above 0");
  return launch;
}

// The code that a process runs, as far as it can be seen: that which it has mapped, and firmware
// or scripts that its command names.
std::vector<std::string> CodeOf(pid_t pid, const Command& command) {
  std::set<std::string> paths;
  std::ifstream maps(absl::StrCat("/proc/", pid, "/maps"));
  for (std::string line; std::getline(maps, line);) {
    if (absl::StrContains(line, " r-xp ") && absl::StrContains(line, '/'))
      paths.insert(line.substr(line.find('/')));
  }
  for (const std::string& word : command.arguments) {
    if (access(word.c_str(), X_OK) == 0) paths.insert(word);
  }
  return {paths.begin(), paths.end()};
}

class MicroExecutor : public Executor {
 public:
  MicroExecutor(absl::StatusOr<Launch> launch, const RunConfig& config, Abilities can)
      : name_(config.delegate.name), launch_(std::move(launch)), can_(std::move(can)) {
    if (!launch_.ok()) return;
    launch_->command.ends_daemons = true;
    launch_->command.memory_limit_mib = config.memory_limit_mib.value_or(0.75 * MachineMebibytes());
  }

  ~MicroExecutor() override { MicroExecutor::Restart(); }

  absl::StatusOr<Observation> Start(double budget_seconds) override {
    if (link_ != nullptr) return Observation();
    auto link = launch_.ok() ? RunnerLink::Open(launch_->command,
                                                std::min(launch_->start_seconds, budget_seconds))
                             : launch_.status();
    if (!link.ok()) return InvalidInput("cannot load ", name_, ": ", link.status().message());
    link_ = *std::move(link);
    Observation started;
    started.log = link_->TakeLog();
    started.libraries = CodeOf(link_->process().pid(), launch_->command);
    return started;
  }

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    if (std::optional<Gap> gap = WhyNoRunnerCan(test_case)) return NotObserved(*std::move(gap));
    const Stopwatch since_asked;
    absl::Status fault;
    for (int tries = 0; tries < kTriesOnABadLine; ++tries) {
      absl::StatusOr<Observation> started =
          Start(deadline.After(since_asked.Seconds()).budget_seconds);
      if (interrupted) return NotObserved(Interrupted());
      if (since_asked.Seconds() >= deadline.budget_seconds) return NotObserved(BudgetSpent());
      if (!started.ok()) return Failure(std::string(started.status().message()));

      const Stopwatch stopwatch;
      absl::StatusOr<Observation> seen =
          PlayOnRunner(test_case, *link_, deadline.After(since_asked.Seconds()));
      if (!seen.ok() || seen->worker_died) link_.reset();
      fault = seen.status();
      if (!seen.ok()) continue;
      seen->seconds = stopwatch.Seconds();
      seen->libraries = std::move(started->libraries);
      if (auto report = FindSanitizerMessage(seen->log); report && !seen->worker_died)
        seen->findings.push_back(*std::move(report));
      return *std::move(seen);
    }
    return Failure(absl::StrCat("the line to the runner keeps failing: ", fault.message()));
  }

  void Restart() override {
    if (link_ != nullptr && !exit_hangs_ && !interrupted) {
      link_->process().CloseChannel();
      exit_hangs_ = !link_->process().AwaitEnd(kExitSeconds);
    }
    link_.reset();
  }

  const Abilities& abilities() const override { return can_; }

 private:
  static Observation Failure(std::string why) {
    Observation observation = NotObserved({GapCause::kHostFailed, std::move(why)});
    observation.worker_died = true;
    return observation;
  }

  const std::string name_;
  absl::StatusOr<Launch> launch_;
  const Abilities can_;
  std::unique_ptr<RunnerLink> link_;
  bool exit_hangs_ = false;
};

}  // namespace

Abilities OfMicro() {
  using Kind = Step::Kind;
  Abilities can;
  can.lacks_steps = {Kind::kResize,          Kind::kInvokeWithFallback, Kind::kRemoveDelegates,
                     Kind::kReleaseMemory,   Kind::kSwapBuffers,        Kind::kKeepOnDevice,
                     Kind::kRunOtherWeights, Kind::kRunAlongside};
  can.neighbours = can.fails_calls = can.has_watcher = can.falls_back = false;
  can.built_in = true;
  can.limit = "tflite-micro has no delegates, fallback, resizing or heap";
  return can;
}

std::unique_ptr<Executor> OpenMicroPython(const RunConfig& config, const Abilities& can) {
  return std::make_unique<MicroExecutor>(LaunchOfPython(config), config, can);
}

std::unique_ptr<Executor> OpenMicroCommand(const RunConfig& config, const Abilities& can) {
  return std::make_unique<MicroExecutor>(LaunchOfCommand(config), config, can);
}

}  // namespace delcheck
