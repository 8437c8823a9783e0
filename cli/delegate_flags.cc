#include "cli/delegate_flags.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "harness/host/delegate_library.h"
#include "harness/host/stable_settings.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/worker/external_command.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::cli {
namespace {

constexpr int kMaxJobs = 256;

int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

absl::StatusOr<HostKind> ParseHost(const std::string& name) {
  if (absl::EqualsIgnoreCase(name, "shim")) return HostKind::kShim;
  if (absl::EqualsIgnoreCase(name, "litert")) return HostKind::kLiteRt;
  return absl::InvalidArgumentError(absl::StrCat("--host is shim or litert, not '", name, "'"));
}

}  // namespace

int DefaultJobs() { return std::min(UsableCores(), kMaxJobs); }

absl::Status CheckJobs(int jobs) {
  if (jobs >= 1 && jobs <= kMaxJobs) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("--jobs must be from 1 to ", kMaxJobs));
}

absl::Status CheckWritableFolder(const std::string& folder) {
  // What is missing will be made in the nearest folder that exists.
  for (std::filesystem::path path = folder;; path = path.parent_path()) {
    if (access((path / ".").c_str(), W_OK) == 0) return absl::OkStatus();
    if (errno != ENOENT || path.empty()) break;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(folder, ": cannot write there: ", std::strerror(errno)));
}

void CompileFlags::Declare(Flags& flags) {
  flags.Add("--compile", "COMMAND", command_,
            "A vendor's compiler for each model, as in 'vela {in} --output-dir {out}'");
  flags.Add("--compile-cache", "DIR", cache_dir_, "Keeps its results, also for another machine");
}

absl::StatusOr<std::optional<CompilerOptions>> CompileFlags::ToOptions(
    const std::string& out_dir) const {
  if (command_.empty()) {
    if (cache_dir_.empty()) return std::nullopt;
    return absl::InvalidArgumentError("--compile-cache needs the --compile that filled it");
  }
  CompilerOptions options{{}, cache_dir_};
  DELCHECK_ASSIGN_OR_RETURN(options.command, ParseCompileCommand(command_));
  if (cache_dir_.empty()) {
    // This cache stays here, so it can notice a compiler, script or setting that has changed.
    options.cache_dir = out_dir + "/compile-cache";
    for (const std::string& word : options.command) options.cache_tag += word + FileStamp(word);
  }
  return options;
}

void DelegateFlags::Declare(Flags& flags, const char* name) {
  if (const char* python = std::getenv("DELCHECK_LITERT_PYTHON"); python != nullptr && *python) {
    python_ = python;
  }
  jobs_ = DefaultJobs();

  flags.Add(name, name[0] == '-' ? "DELEGATE" : "", delegate_,
            "A shared library, or example, fake:simple, fake:fp16, litert:reference, "
            "litert:optimized or litert:xnnpack");
  flags.Add("--option", "KEY=VALUE", options_,
            "Passed to the delegate; {tmp} in a value becomes a fresh folder for each case");
  flags.Add("--external_delegate_path", "FILE", external_path_, "The delegate, as TFLite names it");
  flags.Add("--external_delegate_options", "K:V;K:V", external_options_,
            "Its options, as TFLite spells them");
  flags.Add("--stable_delegate_settings_file", "FILE", settings_file_,
            "TFLite's JSON settings for a stable delegate; they may name its library");
  flags.Add("--create", "FUNCTION", create_, "The library's own function that creates a delegate");
  flags.Add("--destroy", "FUNCTION", destroy_, "The one that destroys it");
  flags.Add("--default-options", "FUNCTION", default_options_,
            "The one that returns its options struct; --option OFFSET=NUMBER then sets a field");
  flags.Add("--precision", "NAME", precision_, "Its float arithmetic: fp32, fp16-storage or fp16");
  flags.Add("--allow", "SPEC", allow_,
            "Looser arithmetic to accept, by name (winograd) or amount (CONV_2D/int8:steps=1)");
  flags.Add("--host", "NAME", host_, "Where it runs: shim, or litert for the real runtime");
  flags.Add("--python", "PATH", python_, "A Python that has ai-edge-litert, for that host");
  compile_.Declare(flags);
  flags.Add("--timeout", "SECONDS", timeout_, "For one case; by default it follows the delegate");
  flags.Add("--budget", "SECONDS", budget_, "For the whole run; the most valuable cases go first");
  flags.Add("--memory-limit", "MIB", memory_limit_,
            "For one worker; by default three quarters of the machine's");
  flags.Add("--reset", "COMMAND", reset_, "Revives a device that a crash or hang has left dead");
  flags.Add("--jobs", "N", jobs_, "Worker processes; all cores by default");
  flags.Add("--out", "DIR", out_dir_, "Where results go");
  flags.AllowConfigFile();
}

bool DelegateFlags::asks_for_delegate() const {
  const std::string given = absl::StrCat(delegate_, external_path_, external_options_,
                                         settings_file_, create_, destroy_, default_options_);
  return !given.empty() || !options_.empty() || !absl::EqualsIgnoreCase(host_, "shim") ||
         compile_.given();
}

absl::StatusOr<DelegateSpec> DelegateFlags::ToSpec() const {
  DelegateSpec spec{delegate_ + external_path_};
  DELCHECK_ASSIGN_OR_RETURN(
      spec.options,
      ParseDelegateOptions(absl::StrSplit(external_options_, ';', absl::SkipWhitespace()), ':'));
  DELCHECK_ASSIGN_OR_RETURN(const DelegateOptions more, ParseDelegateOptions(options_));
  spec.options.insert(spec.options.end(), more.begin(), more.end());

  for (const auto& [key, function] :
       {std::pair(kCreateOption, create_), std::pair(kDestroyOption, destroy_),
        std::pair(kDefaultsOption, default_options_)}) {
    if (!function.empty()) spec.options.emplace_back(key, function);
  }
  if (!settings_file_.empty()) {
    DELCHECK_ASSIGN_OR_RETURN(const StableSettings settings, ReadStableSettings(settings_file_));
    spec.options.emplace_back(kSettingsOption, settings.json);
    if (spec.name.empty()) spec.name = settings.library;
  }
  if (spec.name.empty() || (!delegate_.empty() && !external_path_.empty())) {
    return absl::InvalidArgumentError("name one delegate, such as a library's path or `example`");
  }
  return spec;
}

absl::StatusOr<RunnerOptions> DelegateFlags::ToOptions() const {
  DELCHECK_RETURN_IF_ERROR(CheckJobs(jobs_));
  RunnerOptions options;
  DELCHECK_ASSIGN_OR_RETURN(options.worker.delegate, ToSpec());
  DELCHECK_ASSIGN_OR_RETURN(options.worker.host, ParseHost(host_));
  DELCHECK_ASSIGN_OR_RETURN(options.standard.arithmetic, ParseArithmetic(precision_, allow_));
  DELCHECK_ASSIGN_OR_RETURN(options.compiler, compile_.ToOptions(out_dir_));
  options.worker.python = python_;
  options.worker.memory_limit_mib = memory_limit_;
  options.jobs = jobs_;
  options.timeout_seconds = timeout_;
  options.budget_seconds = budget_;
  if (!reset_.empty()) {
    DELCHECK_ASSIGN_OR_RETURN(options.reset_command, SplitCommand(reset_));
  }
  return options;
}

absl::StatusOr<DelegateOptions> ParseDelegateOptions(const std::vector<std::string>& pairs,
                                                     char separator) {
  DelegateOptions options;
  for (const std::string& pair : pairs) {
    const size_t at = pair.find(separator);
    if (at == 0 || at == std::string::npos) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a delegate's option is KEY", std::string(1, separator), "VALUE, not '", pair, "'"));
    }
    options.emplace_back(pair.substr(0, at), pair.substr(at + 1));
  }
  return options;
}

}  // namespace delcheck::cli
