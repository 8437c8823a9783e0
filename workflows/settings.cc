#include "workflows/settings.h"

#include <iterator>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/execute/external_command.h"
#include "harness/execute/hosts.h"
#include "harness/host/delegate_library.h"
#include "harness/host/stable_settings.h"
#include "harness/judge/arithmetic_flags.h"
#include "workflows/selection.h"
#include "workflows/setting_values.h"

namespace delcheck {
namespace {

using Text = const std::string&;
using Texts = std::vector<std::string>;

// A setting that is one field of the config, read and printed as its type says.
template <typename Field>
Setting Bind(Flag flag, SettingGroup group, int roles, Field RunConfig::* field) {
  return {flag, group, roles,
          [field](Text text, RunConfig& config) { return ParseValue(text, config.*field); },
          [field](const RunConfig& config) { return PrintValue(config.*field); }};
}

absl::Status AddOption(Text pair, char separator, DelegateOptions& options) {
  const size_t at = pair.find(separator);
  if (at == 0 || at == std::string::npos) {
    return InvalidInput("a delegate's option is KEY", std::string(1, separator), "VALUE, not '",
                        pair, "'");
  }
  options.emplace_back(pair.substr(0, at), pair.substr(at + 1));
  return absl::OkStatus();
}

Texts PrintOptions(const DelegateSpec& spec) {
  Texts texts;
  for (const auto& [key, value] : spec.options) texts.push_back(absl::StrCat(key, "=", value));
  return texts;
}

absl::Status NameDelegate(Text name, RunConfig& config) {
  if (!config.delegate.name.empty()) return InvalidInput("name one delegate, not two");
  return ParseValue(name, config.delegate.name);
}

// One that reaches the worker among the delegate's options.
Setting LoaderOption(Flag flag, const char* key) {
  return {flag, kOfDelegate, kNoRole, [key](Text function, RunConfig& config) {
            return AddOption(absl::StrCat(key, "=", function), '=', config.delegate.options);
          }};
}

Setting CommandSetting(Flag flag, int roles, Texts RunConfig::* field) {
  return {
      flag, kOfDelegate, roles,
      [field](Text text, RunConfig& config) { return Assign(SplitCommand(text), config.*field); },
      [field](const RunConfig& config) { return Texts{JoinCommand(config.*field)}; }};
}

// Of the model that was named last.
template <typename Field>
Setting ModelSetting(Flag flag, Field ModelRequest::* field) {
  return {
      flag, kNoGroup, kDecides,
      [field](Text text, RunConfig& config) {
        return ParseValue(text, config.models.back().*field);
      },
      [field](const RunConfig& config) {
        return PrintValue((config.models.empty() ? ModelRequest() : config.models.back()).*field);
      }};
}

absl::Status AddModel(Text path, RunConfig& config) {
  return ParseValue(path, config.models.emplace_back().path);
}

std::vector<Setting> DelegateSettings() {
  static constexpr char kDelegates[] =
      "A shared library, device:PATH, or example, fake:simple, fake:fp16, micro:python, "
      "micro:command, "
      "litert:reference, litert:optimized, litert:xnnpack, litert:gpu or litert:npu";
  return {
      {{"DELEGATE", "", kDelegates}, kNoGroup, kNoRole, NameDelegate},
      {{"--delegate", "DELEGATE", kDelegates}, kNoGroup, kNoRole, NameDelegate},
      {{"--external_delegate_path", "FILE", "The delegate, as TFLite names it"},
       kOfDelegate,
       kNoRole,
       NameDelegate},
      {{"--external_delegate_options", "K:V;K:V", "Its options, as TFLite spells them"},
       kOfDelegate,
       kNoRole,
       [](Text text, RunConfig& config) -> absl::Status {
         for (const absl::string_view pair : absl::StrSplit(text, ';', absl::SkipWhitespace())) {
           DELCHECK_RETURN_IF_ERROR(AddOption(std::string(pair), ':', config.delegate.options));
         }
         return absl::OkStatus();
       }},
      {{"--option", "KEY=VALUE",
        "Passed to the delegate; {tmp} in a value becomes a fresh folder for each case",
        Flag::kPairs},
       kOfDelegate,
       kDecides | kReplayed,
       [](Text pair, RunConfig& config) { return AddOption(pair, '=', config.delegate.options); },
       [](const RunConfig& config) { return PrintOptions(config.delegate); }},
      LoaderOption({"--create", "FUNCTION", "The library's own function that creates a delegate"},
                   kCreateOption),
      LoaderOption({"--destroy", "FUNCTION", "The one that destroys it"}, kDestroyOption),
      LoaderOption(
          {"--default-options", "FUNCTION",
           "The one that returns its options struct; --option OFFSET=NUMBER then sets a field"},
          kDefaultsOption),
      {{"--stable_delegate_settings_file", "FILE",
        "TFLite's JSON settings for a stable delegate; they may name its library"},
       kOfDelegate,
       kNoRole,
       [](Text path, RunConfig& config) -> absl::Status {
         DELCHECK_ASSIGN_OR_RETURN(const StableSettings settings, ReadStableSettings(path));
         config.delegate.options.emplace_back(kSettingsOption, settings.json);
         if (config.delegate.name.empty()) config.delegate.name = settings.library;
         return absl::OkStatus();
       }},
      {{"--precision", "NAME",
        "Its float arithmetic: fp32 (the default), tf32, fp16-storage, fp16 or bf16"},
       kOfDelegate,
       kDecides | kReplayed,
       [](Text name, RunConfig& config) {
         return Assign(ParsePrecision(name), config.acceptance.arithmetic.precision);
       },
       [](const RunConfig& config) {
         return Texts{PrecisionName(config.acceptance.arithmetic.precision)};
       }},
      {{"--allow", "SPEC",
        "Looser arithmetic to accept, by name (winograd) or amount (CONV_2D/int8:steps=1)",
        Flag::kMany},
       kOfDelegate,
       kDecides | kReplayed,
       [](Text spec, RunConfig& config) {
         return AddAllowance(spec, config.acceptance.arithmetic);
       },
       [](const RunConfig& config) { return AllowSpecs(config.acceptance.arithmetic); }},
      Bind({"--host", "NAME", "Where it runs: shim (the default), or litert for the real runtime"},
           kOfDelegate, kDecides | kReplayed, &RunConfig::host),
      Bind({"--confirm-on", "HOST", "Also run each finding's reproducer there, such as on litert"},
           kOfDelegate, kNoRole, &RunConfig::second_host),
      Bind({"--python", "PATH",
            "A Python that has ai-edge-litert, for that host and for accelerators"},
           kOfDelegate, kReplayed, &RunConfig::python),
      CommandSetting({"--compile", "COMMAND",
                      "A vendor's compiler for each model, as in 'vela {in} --output-dir {out}'"},
                     kDecides | kReplayed, &RunConfig::compile_command),
      Bind({"--compile-cache", "DIR", "Keeps its results, also for another machine"}, kOfDelegate,
           kReplayed, &RunConfig::compile_cache),
      Bind({"--timeout", "SECONDS", "For one case; by default it follows the delegate"},
           kOfDelegate, kDecides | kReplayed, &RunConfig::timeout_seconds),
      Bind({"--warnings-as-errors", "", "A warning that no baseline covers fails the run",
            Flag::kSwitch},
           kOfDelegate, kDecides | kReplayed, &RunConfig::warnings_are_errors),
      Bind({"--budget", "SECONDS", "For the whole run; the most valuable cases go first"},
           kOfDelegate, kNoRole, &RunConfig::budget_seconds),
      Bind({"--memory-limit", "MIB", "For one worker; by default three quarters of the machine's"},
           kOfDelegate, kDecides | kReplayed, &RunConfig::memory_limit_mib),
      CommandSetting({"--reset", "COMMAND", "Revives a device that a crash or hang has left dead"},
                     kNoRole, &RunConfig::reset_command),
      Bind({"--jobs", "N", "Processes at once; all cores by default, but 1 for each board"},
           kOfDelegate, kNoRole, &RunConfig::jobs),
      Bind({"--device", "URL", "Run the workers on ssh://[USER@]HOST[:PORT] or adb://[SERIAL]",
            Flag::kMany},
           kOfDelegate, kReplayed, &RunConfig::devices),
      Bind({"--worker", "DIR", "The folder from cross_build.sh that a device is to run"},
           kOfDelegate, kReplayed, &RunConfig::board_worker),
      {{"--reconnect", "SECONDS", "How long to wait for a device that is lost; 120 by default"},
       kOfDelegate,
       kNoRole,
       [](Text text, RunConfig& config) {
         std::optional<double> seconds;
         absl::Status status = ParseValue(text, seconds);
         config.reconnect_seconds = seconds.value_or(0);
         return status;
       }},
      Bind({"--out", "DIR", "Where results go; delcheck-out by default"}, kOfDelegate, kNoRole,
           &RunConfig::out_dir),
      // The front end reads the file, since it stands for any of the others.
      {{"--config", "FILE", "Any of the flags, in TOML"},
       kOfDelegate,
       kNoRole,
       [](Text, RunConfig&) { return absl::OkStatus(); }},
      Bind({"--in-process", "",
            "Load the delegate into this process, for a debugger. A crash then ends it",
            Flag::kSwitch},
           kNoGroup, kNoRole, &RunConfig::in_process),
      {{"--exact", "", "Demand the outputs that are recorded in case folders, bit for bit",
        Flag::kSwitch},
       kNoGroup,
       kDecides | kReplayed,
       [](Text text, RunConfig& config) { return ParseValue(text, config.acceptance.exact); },
       [](const RunConfig& config) { return PrintValue(config.acceptance.exact); }},
      Bind({"--baseline", "FILE", "Known failures, and what the delegate must go on claiming"},
           kNoGroup, kNoRole, &RunConfig::baseline),
      Bind({"--update-baseline", "", "Rewrite that file to fit this run", Flag::kSwitch}, kNoGroup,
           kNoRole, &RunConfig::update_baseline),
      Bind({"--resume", "", "Go on from the journal in --out, as after a power cut", Flag::kSwitch},
           kNoGroup, kNoRole, &RunConfig::resume),
  };
}

std::vector<Setting> CaseSettings() {
  return {
      Bind({"--level", "NAME", "How many cases: quick, standard (the default) or deep"},
           kOfNumericCases, kDecides, &RunConfig::level),
      Bind({"--filter", "GLOB", "Only cases whose id matches", Flag::kMany}, kOfNumericCases,
           kDecides, &RunConfig::filters),
      Bind({"--exclude", "GLOB", "No case whose id matches", Flag::kMany}, kOfNumericCases,
           kDecides, &RunConfig::excludes),
      Bind({"--op", "NAME", "Only this operator, which must be claimed", Flag::kList},
           kOfNumericCases, kDecides, &RunConfig::ops),
      Bind({"--seed", "N", "For the data of cases and seeded inputs; 1 by default"},
           kOfNumericCases, kDecides, &RunConfig::seed),
      Bind({"--suite", "NAME,...", "Only these suites", Flag::kList}, kOfAllCases, kDecides,
           &RunConfig::suites),
      Bind({"--cases", "DIR", "Your own case folders", Flag::kMany}, kOfAllCases, kDecides,
           &RunConfig::case_folders),
      Bind({"--shard", "I/N", "Part I of N, counted from 1"}, kOfAllCases, kNoRole,
           &RunConfig::shard),
      Bind({"--may-skip", "",
            "Exit with 77 if the delegate claims none of these cases, but does claim others",
            Flag::kSwitch},
           kOfAllCases, kNoRole, &RunConfig::may_skip),
      {{"--with", "DELEGATE", "Another real delegate, for the pairwise suite or to time beside"},
       kOfAllCases,
       kDecides | kReplayed,
       [](Text name, RunConfig& config) { return ParseValue(name, config.partner.emplace().name); },
       [](const RunConfig& config) { return Texts{config.partner.value_or(DelegateSpec()).name}; }},
      {{"--with-option", "KEY=VALUE", "Passed to that delegate", Flag::kPairs},
       kOfAllCases,
       kDecides | kReplayed,
       [](Text pair, RunConfig& config) {
         return config.partner ? AddOption(pair, '=', config.partner->options)
                               : InvalidInput("it needs --with");
       },
       [](const RunConfig& config) {
         return PrintOptions(config.partner.value_or(DelegateSpec()));
       }},
      {{"MODEL", "", "A .tflite, .litertlm or .task file"}, kNoGroup, kNoRole, AddModel},
      {{"--model", "FILE", "A model to check too, or to time", Flag::kMany},
       kNoGroup,
       kDecides,
       AddModel,
       [](const RunConfig& config) {
         Texts paths;
         for (const ModelRequest& model : config.models) paths.push_back(model.path);
         return paths;
       }},
      Bind({"--only-models", "", "Run no suite, but only what --model names", Flag::kSwitch},
           kNoGroup, kNoRole, &RunConfig::only_models),
      ModelSetting(
          {"--input", "FILE.npy", "Each input in the model's order; seeded otherwise", Flag::kMany},
          &ModelRequest::input_files),
      ModelSetting({"--shape", "[INPUT=]1x8x8x3",
                    "The shape of a seeded input, named or in the model's order", Flag::kMany},
                   &ModelRequest::shapes),
      ModelSetting({"--signature", "KEY", "Only this signature"}, &ModelRequest::signature),
      ModelSetting(
          {"--keep-on-cpu", "3,7-9,SOFTMAX", "Nodes that the delegate is not offered", Flag::kList},
          &ModelRequest::kept_on_cpu),
      ModelSetting({"--steps", "N", "Also run so many steps, with the model's state carried on"},
                   &ModelRequest::steps),
      ModelSetting({"--dataset", "PATH", "A folder or .npz of samples, each of which is checked"},
                   &ModelRequest::dataset),
      ModelSetting(
          {"--keep", "TENSORS", "Also save these inner tensors, by index or name", Flag::kList},
          &ModelRequest::kept_tensors),
      // Last, because it overrides the level and the seed.
      {{"--rerun-failed", "REPORT.json",
        "Only the cases that failed in that run, at its level and seed"},
       kOfAllCases,
       kNoRole,
       NarrowToFailures},
  };
}

// What no setting can tell by itself.
absl::Status CheckTogether(const RunConfig& config) {
  const std::string compiler = JoinCommand(config.compile_command);
  if (!compiler.empty() &&
      !(absl::StrContains(compiler, "{in}") && absl::StrContains(compiler, "{out}"))) {
    return InvalidInput("--compile needs {in} and {out}, as in 'vela {in} --output-dir {out}'");
  }
  if (compiler.empty() && !config.compile_cache.empty()) {
    return InvalidInput("--compile-cache needs the --compile that filled it");
  }
  if (config.jobs < 1 || config.jobs > kMaxJobs)
    return InvalidInput("--jobs must be from 1 to ", kMaxJobs);
  if (config.update_baseline && config.baseline.empty())
    return InvalidInput("--update-baseline needs --baseline");
  if (config.only_models && config.models.empty())
    return InvalidInput("--only-models needs --model");
  return absl::OkStatus();
}

}  // namespace

const std::vector<Setting>& AllSettings() {
  static const auto* const settings = [] {
    auto* all = new std::vector<Setting>(DelegateSettings());
    absl::c_copy(CaseSettings(), std::back_inserter(*all));
    return all;
  }();
  return *settings;
}

absl::StatusOr<RunConfig> ParseSettings(const Arguments& arguments, RunConfig config) {
  for (const Setting& setting : AllSettings()) {
    const auto given = arguments.find(setting.flag.name);
    if (given == arguments.end()) continue;
    for (const std::string& text : given->second) {
      const absl::Status status = setting.parse(text, config);
      if (!status.ok()) return InvalidInput(setting.flag.name, ": ", status.message());
    }
  }
  const absl::StatusOr<HostInfo> host = ChooseHost(config);
  const bool is_board = !config.devices.empty() || (host.ok() && host->may_be_one_board);
  if (is_board && arguments.count("--jobs") == 0) config.jobs = 1;
  DELCHECK_RETURN_IF_ERROR(CheckTogether(config));
  return config;
}

std::vector<std::pair<std::string, std::string>> PrintSettings(const RunConfig& config,
                                                               SettingRole role) {
  std::vector<std::pair<std::string, std::string>> printed;
  for (const Setting& setting : AllSettings()) {
    if ((setting.roles & role) == 0 || setting.print(config) == setting.print(RunConfig()))
      continue;
    for (const std::string& text : setting.print(config)) {
      printed.emplace_back(setting.flag.name, setting.flag.form == Flag::kSwitch ? "" : text);
    }
  }
  return printed;
}

}  // namespace delcheck
