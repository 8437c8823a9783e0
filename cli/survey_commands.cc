#include <algorithm>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "harness/cases/finding.h"
#include "harness/cases/rules.h"
#include "harness/cases/support_matrix.h"
#include "harness/judge/calibration.h"
#include "harness/report/bench_text.h"
#include "harness/report/console.h"
#include "harness/report/report.h"
#include "harness/report/support_text.h"
#include "harness/report/wording.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/shape.h"
#include "workflows/bench.h"
#include "workflows/record.h"
#include "workflows/reproduce_script.h"
#include "workflows/survey.h"

namespace delcheck::cli {
namespace {

absl::StatusOr<Verdict> SurveyVerdict(bool failed, bool claimed,
                                      const std::optional<std::string>& why_incomplete) {
  if (!failed && why_incomplete) return absl::FailedPreconditionError(*why_incomplete);
  return claimed && !failed ? Verdict::kNoError : Verdict::kErrorFound;
}

absl::StatusOr<Verdict> ExecCommand(const Invocation& call) {
  const bool has_delegate = AsksForDelegate(call.config);
  if (has_delegate) WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const Recording recording, ExecModel(call.config));
  for (const Finding& error : recording.errors) std::cout << RenderFinding(error);
  if (!recording.errors.empty()) return Verdict::kErrorFound;

  const std::vector<Array>& outputs = recording.outputs.front();
  DELCHECK_ASSIGN_OR_RETURN(const auto paths, SaveOutputs(recording, call.config.out_dir));
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::cout << paths[i] << ": " << TypeName(outputs[i].type) << " " << ShapeText(outputs[i].shape)
              << "\n";
  }
  if (!has_delegate || recording.claimed) return Verdict::kNoError;
  std::cout << RenderFinding({Rule::kNothingClaimed, "every node ran on the CPU"});
  return Verdict::kErrorFound;
}

absl::StatusOr<Verdict> OpsCommand(const Invocation& call) {
  const std::map<std::string, std::string (*)(const SupportMatrix&)> renderers = {
      {"table", SupportAsTable}, {"markdown", SupportAsMarkdown}, {"json", SupportAsJson}};
  const std::string format = call.Value("--format", "table");
  const auto renderer = renderers.find(absl::AsciiStrToLower(format));
  if (renderer == renderers.end())
    return InvalidInput("--format is table, markdown or json, not '", format, "'");

  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const SupportMatrix matrix, SurveySupport(call.config, ProgressLine()));
  std::cout << renderer->second(matrix);
  return SurveyVerdict(absl::c_any_of(matrix.rows, [](const auto& row) { return row.failed > 0; }),
                       absl::c_any_of(matrix.rows, [](const auto& row) { return row.claimed > 0; }),
                       matrix.why_incomplete);
}

absl::StatusOr<Verdict> CalibrateCommand(const Invocation& call) {
  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const Calibration calibration, Calibrate(call.config, ProgressLine()));
  std::cout << RenderConfig(calibration);
  return SurveyVerdict(!calibration.leftovers.empty(), calibration.tally.claimed() > 0,
                       calibration.why_incomplete);
}

absl::StatusOr<Verdict> ExportCommand(const Invocation& call) {
  WindDownOnInterrupt();
  bool with_scripts = false;
  DELCHECK_RETURN_IF_ERROR(call.Read("--script", with_scripts));
  DELCHECK_ASSIGN_OR_RETURN(const Export done, ExportCases(call.config));
  if (with_scripts) DELCHECK_RETURN_IF_ERROR(AddScriptsToExport(call.config));
  const Report& report = done.report;
  constexpr size_t kListed = 8;
  for (size_t i = 0; i < std::min(report.findings.size(), kListed); ++i) {
    std::cout << Printable(Headline(report.findings[i]) + ": " + report.findings[i].label.id)
              << "\n";
  }
  for (const std::string& note : GapNotes(report)) std::cout << Printable(note) << "\n";
  std::cout << "Saved " << Counted(done.saved, "case") << " in " << call.config.out_dir;
  if (AsksForDelegate(call.config)) std::cout << ": " << TallyText(report.summary);
  std::cout << "\n";
  return done.saved == 0 && report.Passed() ? Verdict::kErrorFound : VerdictOf(report);
}

absl::StatusOr<Verdict> BenchCommand(const Invocation& call) {
  BenchRequest request;
  DELCHECK_RETURN_IF_ERROR(call.Read("--against", request.against));
  DELCHECK_RETURN_IF_ERROR(call.Read("--rounds", request.rounds));
  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const BenchReport report, Bench(call.config, request));
  std::cout << BenchText(report, call.config.out_dir);
  return SurveyVerdict(report.Failed(), /*claimed=*/true, report.WhyIncomplete());
}

absl::StatusOr<Verdict> CompileCommand(const Invocation& call) {
  WindDownOnInterrupt();
  DELCHECK_ASSIGN_OR_RETURN(const Report report, FillCompileCache(call.config, ProgressLine()));
  std::cout << "The compiler took " << Counted(report.summary.passed, "case") << " and declined "
            << WithCommas(report.summary.declined) << ". They are in " << call.config.compile_cache
            << "\n";
  for (const std::string& note : GapNotes(report)) std::cout << Printable(note) << "\n";
  return report.summary.passed == 0 && report.Passed() ? Verdict::kErrorFound : VerdictOf(report);
}

}  // namespace

std::vector<Subcommand> SurveyCommands() {
  return {
      {"exec",
       "Run a model once and save its outputs",
       ExecCommand,
       {},
       {"MODEL", "--input", "--signature", "--keep", "--seed", "--delegate"},
       kOfDelegate},
      {"ops",
       "Show which operators and types a delegate claims, and their limits",
       OpsCommand,
       {{"--format", "NAME", "table (the default), markdown or json"}},
       {"DELEGATE"},
       kOfDelegate | kOfNumericCases},
      {"calibrate",
       "Find the precision and allowances that fit a delegate",
       CalibrateCommand,
       {},
       {"DELEGATE"},
       kOfDelegate | kOfNumericCases},
      {"bench",
       "Measure compile time, latency and memory, beside the CPU or another delegate",
       BenchCommand,
       {{"--against", "OLD.json", "Fail if it is slower than in that bench.json, beyond the noise"},
        {"--rounds", "N", "Fresh processes to measure in; 7 by default"}},
       {"DELEGATE", "--model", "--input", "--op", "--filter", "--exclude", "--seed", "--with",
        "--with-option"},
       kOfDelegate},
      {"export",
       "Save cases as reproducer folders",
       ExportCommand,
       {{"--script", "", "Add reproduce.py to each, which needs only the real runtime",
         Flag::kSwitch}},
       {"DELEGATE", "--baseline"},
       kOfDelegate | kOfNumericCases | kOfAllCases},
      {"compile",
       "Pass the cases through a vendor's compiler, for a board",
       CompileCommand,
       {},
       {"--compile", "--compile-cache", "--jobs", "--config"},
       kOfNumericCases | kOfAllCases},
  };
}

}  // namespace delcheck::cli
