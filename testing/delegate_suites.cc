#include "testing/delegate_suites.h"

#include <stdio_ext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "fp16_delegate/fp16_delegate.h"
#include "graphs/catalog.h"
#include "graphs/families.h"
#include "harness/execute/worker_executor.h"
#include "harness/host/message.h"
#include "harness/host/serve.h"
#include "harness/report/console.h"
#include "interpreter_shim/model/operator_names.h"
#include "simple_delegate/fake_options.h"
#include "suites/suite.h"
#include "workflows/run.h"
#include "workflows/setting_values.h"
#include "workflows/settings.h"

namespace delcheck {
namespace {

// Names a reproducer, or a folder of them, to run in place of the suites.
constexpr char kCasesVariable[] = "DELCHECK_CASES";

constexpr char kNumeric[] = "numeric";
constexpr char kOtherTypes[] = "other";
constexpr const char* kTypeGroups[] = {"float32", "int8", "uint8", "int16", kOtherTypes};

struct LinkedDelegate {
  LinkedDelegateFactory factory;
  SuiteSettings settings;
};

std::map<std::string, LinkedDelegate>& LinkedDelegates() {
  static auto* const delegates = new std::map<std::string, LinkedDelegate>;
  return *delegates;
}

// A name that no bundled delegate has.
std::string NameInWorker(const std::string& name) { return "linked:" + name; }

absl::StatusOr<DelegatePtr> Create(const LinkedDelegateFactory& factory) {
  std::shared_ptr<TfLiteDelegate> owner = factory();
  if (owner == nullptr) return absl::FailedPreconditionError("its factory returned null");
  return DelegatePtr(owner.get(), [owner](TfLiteDelegate*) mutable { owner.reset(); });
}

// main is not ours, so the arguments come from the kernel.
std::vector<std::string> CommandLine() {
  std::ifstream file("/proc/self/cmdline");
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

void ServeIfWorker() {
  const std::vector<std::string> words = CommandLine();
  if (words.size() != 2 || words[1] != kWorkerArgument) return;
  __fpurge(stdout);  // Or main's greeting would be quoted as the delegate's log.

  // The fakes are linked in too, so the program needs no plugin, wherever it is copied.
  std::map<std::string, DelegateFactory> factories = {{"fake:simple", CreateSimpleDelegate},
                                                      {"fake:fp16", CreateFp16Delegate}};
  for (const auto& [name, linked] : LinkedDelegates()) {
    factories[NameInWorker(name)] = [&factory = linked.factory](const DelegateOptions&) {
      return Create(factory);
    };
  }
  const std::array<const char*, 2> argv = {words[0].c_str(), kWorkerArgument};
  RunAsWorkerIfAsked(argv.size(), argv.data(), factories);
}

// Narrows a run of everything to one test's cases. False if there are none.
using Narrow = std::function<bool(RunConfig&)>;
using Parts = std::vector<std::pair<std::string, Narrow>>;

Narrow ToTypeGroup(const std::string& family, const std::string& group) {
  return [family, group](RunConfig& config) {
    std::set<std::string> filters;
    for (const CaseSource& source : CaseFamilies().at(family)) {
      for (const NamedCase& named : CasesOf(source.op, config.level)) {
        const std::string type = TypeLabel(named.definition);
        if (group != (absl::c_linear_search(kTypeGroups, type) ? type : kOtherTypes)) continue;
        filters.insert(absl::StrCat(kNumeric, "/", OperatorName(source.op), "/", type, "/*"));
      }
    }
    config.filters.assign(filters.begin(), filters.end());
    return !filters.empty();
  };
}

Narrow ToSuite(const std::string& suite) {
  return [suite](RunConfig& config) {
    config.suites = {suite};
    return true;
  };
}

Narrow ToOperator(const std::string& name) {
  return [name](RunConfig& config) {
    config.ops = {*ParseOperatorName(name)};  // ConfigOf has checked every name.
    return ToSuite(kNumeric)(config);
  };
}

Narrow ToFolder(const std::string& folder) {
  return [folder](RunConfig& config) {
    config.case_folders = {folder};
    config.ops.clear();
    config.may_skip = false;
    return true;
  };
}

void AddNumericParts(const SuiteSettings& settings, Parts& parts) {
  for (const std::string& op : settings.ops) {
    parts.emplace_back(absl::StrCat(kNumeric, "_", op), ToOperator(op));
  }
  if (!settings.ops.empty()) return;
  for (const auto& [family, sources] : CaseFamilies()) {
    for (const char* group : kTypeGroups) {
      parts.emplace_back(absl::StrCat(kNumeric, "_", family, "_", group),
                         ToTypeGroup(family, group));
    }
  }
}

// GoogleTest aborts on a name that is empty, is repeated or holds other characters. A misspelt
// setting should only fail its own tests.
Parts WithLegalNames(Parts parts) {
  Parts legal;
  std::set<std::string> taken;
  for (auto& [name, narrow] : parts) {
    if (name.empty()) name = "_";
    absl::c_replace_if(name, std::not_fn(absl::ascii_isalnum), '_');
    if (taken.insert(name).second) legal.emplace_back(name, std::move(narrow));
  }
  return legal;
}

Parts PartsOf(const SuiteSettings& settings) {
  if (const char* folder = std::getenv(kCasesVariable); folder != nullptr && *folder != '\0') {
    return {{"cases", ToFolder(folder)}};
  }
  std::vector<std::string> suites = settings.suites;
  if (suites.empty()) {
    for (const Suite& suite : AllSuites()) suites.emplace_back(suite.name);
  }
  Parts parts;
  for (const std::string& suite : suites) {
    if (suite == kNumeric) {
      AddNumericParts(settings, parts);
    } else {
      parts.emplace_back(suite, ToSuite(suite));
    }
  }
  return WithLegalNames(std::move(parts));
}

absl::StatusOr<RunConfig> ConfigOf(const std::string& name, const SuiteSettings& settings) {
  Arguments arguments = {{"DELEGATE", {NameInWorker(name)}},
                         {"--may-skip", {"true"}},
                         {"--level", {settings.level}},
                         {"--precision", {settings.precision}},
                         {"--allow", settings.allow},
                         {"--op", settings.ops},
                         {"--exclude", settings.exclude},
                         {"--warnings-as-errors", PrintValue(settings.warnings_as_errors)}};
  if (!settings.baseline.empty()) arguments["--baseline"] = {settings.baseline};
  if (settings.seed) arguments["--seed"] = {absl::StrCat(*settings.seed)};
  if (settings.timeout_seconds) arguments["--timeout"] = {absl::StrCat(*settings.timeout_seconds)};
  return ParseSettings(arguments);
}

// `delcheck replay` cannot load a delegate that only this program has.
std::string ReplayThroughThisProgram(const std::string& name, const std::string& folder) {
  return absl::StrCat(kCasesVariable, "=", ShellWord(folder), " ", ShellWord(WorkerProgram({})),
                      " ", ShellWord(absl::StrCat("--gtest_filter=", name, "/Delcheck*")));
}

struct PartResult {
  bool passed = true;
  bool skipped = false;
  std::string summary;
};

absl::StatusOr<PartResult> CheckPart(const SuitePart& part, const std::string& out_dir) {
  const SuiteSettings& settings = LinkedDelegates().at(part.delegate).settings;
  DELCHECK_ASSIGN_OR_RETURN(RunConfig config, ConfigOf(part.delegate, settings));
  const Parts parts = PartsOf(settings);
  const auto own =
      absl::c_find_if(parts, [&](const auto& each) { return each.first == part.name; });
  if (own == parts.end() || !own->second(config)) {
    return PartResult{true, true, "there are no such cases at this level"};
  }

  config.out_dir = out_dir;
  const auto replay = [&part](const std::string& folder) {
    return ReplayThroughThisProgram(part.delegate, folder);
  };
  DELCHECK_ASSIGN_OR_RETURN(const Report report, CheckDelegate(config, {nullptr, replay}));
  const bool skipped = WasSkipped(config, report);
  return PartResult{skipped || report.Passed(), skipped,
                    RenderSummary(report, out_dir) + report.WhyIncomplete().value_or("")};
}

}  // namespace

void PrintTo(const SuitePart& part, std::ostream* out) { *out << part.name; }

bool RegisterLinkedDelegate(const std::string& name, LinkedDelegateFactory factory,
                            SuiteSettings settings) {
  return LinkedDelegates()
      .emplace(name, LinkedDelegate{std::move(factory), std::move(settings)})
      .second;
}

std::vector<SuitePart> ListPartsOrServe(const std::string& name) {
  ServeIfWorker();
  std::vector<SuitePart> parts;
  for (const auto& [part, narrow] : PartsOf(LinkedDelegates().at(name).settings)) {
    parts.push_back({name, part});
  }
  return parts;
}

// A linker may take this file for a template in it, into a program that wants only the fixtures.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DelcheckSuite);

TEST_P(DelcheckSuite, Passes) {
  const SuitePart& part = GetParam();
  const std::string out_dir = absl::StrCat(LinkedDelegates().at(part.delegate).settings.out_dir,
                                           "/", part.delegate, ".", part.name);
  const absl::StatusOr<PartResult> result = CheckPart(part, out_dir);
  if (!result.ok()) RetirePassIn(out_dir, {});
  if (!result.ok()) FAIL() << Printable(std::string(result.status().message()));
  if (!result->passed) FAIL() << result->summary;
  if (result->skipped) GTEST_SKIP() << "Nothing was checked: " << result->summary;
  std::cout << result->summary;
}

}  // namespace delcheck
