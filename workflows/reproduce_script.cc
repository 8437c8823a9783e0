#include "workflows/reproduce_script.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <system_error>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/interruption.h"
#include "base/json_text.h"
#include "base/status_macros.h"
#include "harness/cases/case_folder.h"
#include "harness/cases/secrets.h"
#include "harness/execute/hosts.h"
#include "harness/host/accelerator.h"
#include "harness/host/delegate_library.h"
#include "harness/host/message.h"
#include "harness/host/stable_settings.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/triage/legal_outputs.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/npy.h"
#include "nlohmann/json.hpp"
#include "workflows/provenance.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr char kScript[] =
#include "reproduce.inc"
    ;
constexpr char kScriptFile[] = "reproduce.py";
constexpr int kFindingFormat = 1;
// Only a defect that was a hang is held to the run's own timeout.
constexpr double kAmpleSeconds = 120;

// Why the real runtime cannot play the case at all. Empty if it can.
std::string WhyNotPlayable(const Case& test_case, const RunConfig& config) {
  const absl::StatusOr<HostInfo> host = ChooseRealRuntime(config.delegate);
  if (!host.ok()) return std::string(host.status().message());
  if (!config.compile_command.empty())
    return "the model needs the vendor's compiler first; use `delcheck replay`";
  if (test_case.inspects_loading)
    return "only the shim can show it, since it is about how the library loads";
  if (const std::optional<Gap> gap = WhyNot(host->can, test_case))
    return "only the shim can show it: " + gap->why;
  if (!test_case.neighbours.empty() && config.partner && !Secrets(config.partner->options).empty())
    return "the other delegate may need a credential that was masked; use `delcheck replay`";
  return "";
}

// Why the defect may remain though no step fails and no output is wrong. Empty if it may not.
std::string WhyUnseen(const Finding* finding, const LegalOutputs& legal) {
  constexpr char kNoIntervals[] = "only `delcheck replay` can judge the outputs of this graph";
  if (finding == nullptr) return legal.is_telling ? "" : kNoIntervals;
  const Rule rule = finding->rule;
  if (IsOf(rule, kStrayMemory)) return "only the shim can show every stray use of memory";
  if (IsOf(rule, kDeath) || IsOf(rule, kRefusal) || rule == Rule::kRefusedStep ||
      rule == Rule::kPairConflict || rule == Rule::kNondeterministic)
    return "";
  if (finding->mismatch || rule == Rule::kWrongShape || rule == Rule::kNotBitExact)
    return legal.runs.empty() ? kNoIntervals : "";
  if (IsOf(rule, kAboutValues) || IsOf(rule, kAboutResults))
    return "only `delcheck replay` can show it, since it takes statistics over many results";
  return "only the shim can show it";
}

// Why the very same delegate may pass in the script. Empty if it failed alone in the real runtime.
std::string WhyHidden(const ReportedFinding& reported, const RunConfig& config) {
  if (reported.confirmation == Confirmation::kIntermittent) return "the defect comes and goes";
  if (reported.confirmation == Confirmation::kNeedsEarlierCases)
    return "the defect shows only after earlier cases";
  const absl::StatusOr<HostInfo> host = ChooseHost(config);
  const absl::StatusOr<HostInfo> real = ChooseRealRuntime(config.delegate);
  const bool was_real = host.ok() && real.ok() && std::string(host->runtime) == real->runtime;
  return was_real || reported.shows_on_second_host == true ? "" : "only the shim can show it";
}

json DelegateJson(const RunConfig& config) {
  const Secrets secrets(config);
  const std::string library = DelegateFile(config.delegate.name, config);
  DelegateOptions options = config.delegate.options;
  secrets.Mask(options);
  json out = {{"name", secrets.Mask(config.delegate.name)},
              {"library", secrets.Mask(library)},
              {"options", options},
              {"is_accelerator", IsAccelerator(config.delegate, library)},
              {"sha256", ""}};
  for (const auto& [key, text] : options) {
    if (key != kSettingsOption) continue;
    if (const auto settings = ParseStableSettings(text); settings.ok())
      out["settings"] = settings->flatbuffer;
  }
  return out;
}

// All that finding.json says of a case, whether or not it has a finding.
json CaseJson(const Case& test_case, const RunConfig& config, const LegalOutputs& legal) {
  const Graph& graph = test_case.model.graphs.front();
  const Arithmetic& arithmetic = config.acceptance.arithmetic;
  const Bytes trial = EncodeGreeting({}).back();  // What a worker tries its runtime on.
  const std::vector<std::string> precision =
      absl::StrSplit(OpaqueOptions({}, arithmetic.precision).begin()->second,
                     absl::ByAnyChar(" \n"), absl::SkipEmpty());
  json out = {{"format", kFindingFormat},
              {"version", DelcheckVersion()},
              {"rule", ""},
              {"message", ""},
              {"delegate", DelegateJson(config)},
              {"precision", PrecisionName(arithmetic.precision)},
              {"allow", AllowSpecs(arithmetic)},
              {"gpu_precision", precision.back()},
              {"driver_advice", kDriverAdvice},
              {"trial_model", absl::Base64Escape(std::string(trial.begin(), trial.end()))},
              {"timeout_seconds", std::max(kAmpleSeconds, config.timeout_seconds.value_or(0))},
              {"nodes", graph.nodes.size()},
              {"inputs", graph.inputs.size()},
              {"input_sets", test_case.input_sets.size()},
              {"output_types", json::array()},
              {"neighbour_libraries", json::array()},
              {"legal", json::array()},
              {"sha256", json::object()},
              {"wants_same_results", false},
              {"why_not", WhyNotPlayable(test_case, config)},
              {"why_unseen", WhyUnseen(nullptr, legal)},
              {"why_hidden", ""}};
  for (const auto& [name, file] : kBundledPlugins)
    out["bundled"][name] = DelegateFile(name, config);
  for (const DelegateSpec& neighbour : test_case.neighbours)
    out["neighbour_libraries"].push_back(DelegateFile(neighbour.name, config));
  for (const int output : graph.outputs)
    out["output_types"].push_back(TypeName(graph.tensors[output].type));
  for (const std::optional<size_t>& run : legal.run_of_step)
    out["legal"].push_back(run ? json(absl::StrCat("run_", *run)) : json());
  return out;
}

// `add` puts in what is known of a finding.
template <typename Add>
absl::Status WriteScript(const fs::path& folder, const RunConfig& config, const Add& add) {
  if (std::error_code ignored; fs::exists(folder / kScriptFile, ignored)) return absl::OkStatus();
  // A case that cannot be read back must not cost the run its report.
  const absl::StatusOr<Case> test_case = LoadCase(folder);
  json out = {{"rule", ""}};
  if (test_case.ok()) {
    const LegalOutputs legal = FindLegalOutputs(*test_case, config.acceptance);
    for (size_t run = 0; run < legal.runs.size(); ++run) {
      for (size_t i = 0; i < legal.runs[run].size(); ++i) {
        DELCHECK_ASSIGN_OR_RETURN(const Bytes file, SerializeNpy(legal.runs[run][i]));
        DELCHECK_RETURN_IF_ERROR(
            WriteFile(folder / absl::StrCat("legal/run_", run, "_output_", i, ".npy"), file));
      }
    }
    out = CaseJson(*test_case, config, legal);
    add(*test_case, legal, out);
  } else {
    out["why_not"] = std::string(test_case.status().message());
  }
  DELCHECK_RETURN_IF_ERROR(WriteFile(folder / kFindingFile, JsonText(out, 2) + "\n"));
  return WriteFile(folder / kScriptFile, std::string(kScript));
}

}  // namespace

absl::Status AddScript(const std::string& folder, const RunConfig& config,
                       const ReportedFinding& reported, const Provenance& provenance,
                       const Clock& clock) {
  const Finding& finding = reported.finding;
  return WriteScript(folder, config, [&](const Case& saved, const LegalOutputs& legal, json& out) {
    out["rule"] = Describe(finding.rule).id;
    // That one speaks of the user's graph, and has its values.
    if (!reported.is_of_users_model()) out["message"] = finding.message;
    out["wants_same_results"] = finding.rule == Rule::kNondeterministic;
    out["why_unseen"] = WhyUnseen(&finding, legal);
    // The real runtime has no watcher, so there it had a symptom that the script sees too.
    if (reported.shows_on_second_host == true && IsOf(finding.rule, kStrayMemory))
      out["why_unseen"] = WhyUnseen(nullptr, legal);
    out["why_hidden"] = WhyHidden(reported, config);
    if (finding.rule == Rule::kHang)
      out["timeout_seconds"] = clock.DeadlineFor(saved, Patience::kFull).timeout_seconds;
    out["delegate"]["sha256"] = provenance.DelegateSha256();
    std::set<std::string> users_files;
    for (const ModelRequest& model : config.models) {
      users_files.insert(model.path);
      users_files.insert(model.input_files.begin(), model.input_files.end());
    }
    for (const auto& [path, hash] : provenance.sha256) {
      if (users_files.count(path) == 0) out["sha256"][fs::path(path).filename()].push_back(hash);
    }
  });
}

absl::Status AddScriptsToExport(const RunConfig& config) {
  std::error_code ignored;
  for (const fs::path& folder :
       std::set<fs::path>(fs::directory_iterator(config.out_dir, ignored), {})) {
    if (interrupted) return absl::CancelledError("the export was interrupted");
    const std::string name = folder.filename();
    const bool is_ours = MatchesGlob(kCaseFolderNames, name) ||
                         MatchesGlob(absl::StrCat(kCaseFolderNames, "-[0-9]*"), name);
    if (!is_ours || !fs::exists(folder / "case.json", ignored)) continue;
    DELCHECK_RETURN_IF_ERROR(
        WriteScript(folder, config, [](const Case&, const LegalOutputs&, json&) {}));
  }
  return absl::OkStatus();
}

}  // namespace delcheck
