#include "harness/worker/worker.h"

#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/findings/text.h"
#include "harness/host/delegate_library.h"
#include "harness/host/delegate_loader.h"
#include "harness/host/executor.h"
#include "harness/worker/child_process.h"
#include "harness/worker/litert_script.h"
#include "harness/worker/message.h"
#include "harness/worker/post_mortem.h"
#include "harness/worker/process_table.h"
#include "harness/worker/system_libraries.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;

std::string OwnPath() {
  std::error_code ignored;
  if (getauxval(AT_BASE) != 0) return fs::read_symlink("/proc/self/exe", ignored);
  // The dynamic loader was started by name, so that link leads to it.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return fs::absolute(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), ignored);
}

WorkerOptions WithDefaults(WorkerOptions options) {
  if (options.program.empty()) options.program = OwnPath();
  if (options.plugin_dir.empty()) {
    options.plugin_dir = fs::path(options.program).parent_path().parent_path() / "lib/delcheck";
  }
  if (!options.memory_limit_mib) options.memory_limit_mib = 0.75 * MachineMebibytes();
  return options;
}

// "NAME=theirs:more", for a variable that holds a list.
std::string Extended(const char* name, const std::string& more) {
  const char* theirs = std::getenv(name);
  return absl::StrCat(name, "=", theirs == nullptr ? "" : absl::StrCat(theirs, ":"), more);
}

// A program that runs under an emulator cannot start another of its kind without it.
std::vector<std::string> Launched(const std::string& program) {
  const char* launcher = std::getenv("DELCHECK_WORKER_LAUNCHER");
  if (launcher == nullptr) return {program, kWorkerArgument};
  return {"/bin/sh", "-c", absl::StrCat("exec ", launcher, R"( "$0" "$1")"), program,
          kWorkerArgument};
}

Command WorkerCommand(const WorkerOptions& options, const std::vector<std::string>& preloads) {
  Command command;
  command.ends_daemons = true;
  command.memory_limit_mib = options.memory_limit_mib;
  if (HostOf(options) == HostKind::kLiteRt) {
    command.arguments = {options.python, "-c", kLiteRtWorkerScript};
  } else {
    command.arguments = Launched(options.program);
    // Blocks in malloc's per-thread cache would count as in use, and blur the search for leaks. And
    // malloc fills what it hands out and takes back, so a delegate cannot live on lucky zeros.
    command.environment.push_back(
        Extended("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"));
  }
  if (!preloads.empty()) {
    // Theirs stay first: a sanitizer's runtime must.
    command.environment.push_back(Extended("LD_PRELOAD", absl::StrJoin(preloads, ":")));
  }
  return command;
}

// Any death of the process is in the observation.
Observation Ask(ChildProcess& process, const Message& request, double seconds) {
  const absl::StatusOr<Message> answer = process.Exchange(request, seconds);
  absl::StatusOr<Observation> decoded = answer.ok() ? DecodeObservation(*answer) : answer.status();
  Observation observation;
  if (decoded.ok()) {
    observation = *std::move(decoded);
  } else if (absl::IsCancelled(decoded.status())) {
    observation.not_run = std::string(decoded.status().message());
  } else {
    observation = PostMortem(process, decoded.status(), seconds);
    // The dynamic linker ends a process that calls a function which it cannot find.
    if (observation.not_run.empty() && observation.findings.front().rule == Rule::kExit) {
      observation.not_run = ExplainUndefinedSymbol(LastLines(observation.log, 1)).value_or("");
      if (!observation.not_run.empty()) observation.findings.clear();
    }
  }
  observation.log += process.TakeOutput();
  return observation;
}

}  // namespace

bool IsBuiltIntoLiteRt(const DelegateSpec& delegate) {
  return absl::StartsWith(delegate.name, "litert:");
}

HostKind HostOf(const WorkerOptions& options) {
  return IsBuiltIntoLiteRt(options.delegate) ? HostKind::kLiteRt : options.host;
}

Worker::Worker(WorkerOptions options) : options_(WithDefaults(std::move(options))) {}

Worker::~Worker() {
  Stop();
  std::error_code ignored;
  if (!case_folder_.empty()) fs::remove_all(case_folder_, ignored);
}

absl::Status Worker::Start(double seconds) {
  if (process_ != nullptr || loader_ != nullptr) return absl::OkStatus();
  DELCHECK_RETURN_IF_ERROR(MakeCaseFolder());
  if (options_.in_process) return LoadHere();
  absl::Status status = StartProcess(seconds);
  while (!status.ok()) {
    const std::optional<std::string> preload = MissingPreload(status);
    if (!preload) return status;
    // A sanitizer's runtime must come first, and is the last to complain.
    preloads_.insert(preloads_.begin(), *preload);
    status = StartProcess(seconds);
  }
  return absl::OkStatus();
}

std::optional<std::string> Worker::MissingPreload(const absl::Status& failure) const {
  std::vector<DelegateSpec> delegates = options_.partners;
  delegates.insert(delegates.begin(), options_.delegate);
  for (const DelegateSpec& delegate : delegates) {
    std::optional<std::string> library = LibraryToPreload(
        LibraryPath(delegate.name, options_.plugin_dir), std::string(failure.message()));
    if (library && std::count(preloads_.begin(), preloads_.end(), *library) == 0) return library;
  }
  return std::nullopt;
}

absl::Status Worker::StartProcess(double seconds) {
  DELCHECK_ASSIGN_OR_RETURN(process_, ChildProcess::Start(WorkerCommand(options_, preloads_)));
  const Observation answer =
      Ask(*process_,
          EncodeGreeting({options_.delegate, options_.partners, options_.plugin_dir, case_folder_}),
          seconds);
  if (!answer.worker_died && answer.not_run.empty()) return absl::OkStatus();

  process_.reset();
  std::string cause = answer.not_run;
  if (!answer.findings.empty()) {
    cause =
        absl::StrCat("cannot load ", options_.delegate.name, ": ", answer.findings.front().message);
  }
  if (const std::string line = LastLines(answer.log, 1); !line.empty()) {
    absl::StrAppend(&cause, " (it printed: ", line, ")");
  }
  return absl::FailedPreconditionError(cause);
}

Observation Worker::Run(const Case& test_case, double timeout_seconds) {
  const auto& neighbours = test_case.neighbours;
  if (WantsCaseFolder(options_.delegate) ||
      std::any_of(neighbours.begin(), neighbours.end(), WantsCaseFolder)) {
    EmptyCaseFolder();
  }
  if (options_.in_process) return RunHere(test_case);
  Observation observation =
      Ask(*process_, EncodeCase(test_case, options_.plugin_dir), timeout_seconds);
  if (observation.worker_died) process_.reset();
  return observation;
}

absl::Status Worker::LoadHere() {
  if (HostOf(options_) != HostKind::kShim) {
    return absl::InvalidArgumentError("only the shim can run in delcheck's own process");
  }
  auto loader = std::make_unique<DelegateLoader>(options_.plugin_dir);
  absl::Status status = loader->Create(options_.delegate, case_folder_).status();
  if (status.ok()) loader_ = std::move(loader);
  const std::optional<std::string> preload = status.ok() ? std::nullopt : MissingPreload(status);
  if (!preload) return status;
  return absl::FailedPreconditionError(absl::StrCat(
      "to load this delegate in its own process, delcheck needs LD_PRELOAD=", *preload));
}

Observation Worker::RunHere(const Case& test_case) {
  return Execute(test_case, [&](int slot) {
    return loader_->Create(
        slot == kSubjectSlot ? options_.delegate : test_case.neighbours[slot - 1], case_folder_);
  });
}

void Worker::Stop() { process_.reset(); }

absl::Status Worker::MakeCaseFolder() {
  if (!case_folder_.empty()) return absl::OkStatus();
  std::error_code error;
  std::string path = fs::temp_directory_path(error) / "delcheck-XXXXXX";
  if (error || mkdtemp(path.data()) == nullptr) {
    return absl::InternalError(absl::StrCat("cannot make a temporary folder: ",
                                            error ? error.message() : std::strerror(errno)));
  }
  case_folder_ = path;
  return absl::OkStatus();
}

void Worker::EmptyCaseFolder() const {
  std::error_code ignored;
  fs::create_directory(case_folder_, ignored);
  for (const auto& entry : fs::directory_iterator(case_folder_, ignored)) {
    fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace delcheck
