// The commands that describe a delegate instead of judging it: `ops` and `calibrate`.
#include <algorithm>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/delegate_flags.h"
#include "cli/selection_flags.h"
#include "cli/terminal.h"
#include "harness/calibrate/calibration.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/support.h"

namespace delcheck::cli {
namespace {

// Goes through the cases of the numeric suite, and prints what it learns.
class SurveyCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    delegate_.Declare(flags);
    selection_.DeclareForNumericSuite(flags);
  }

  absl::StatusOr<Verdict> Run() final {
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    DELCHECK_ASSIGN_OR_RETURN(Selection selection, selection_.ToSelection());
    selection.suites = {"numeric"};
    options.on_progress = ProgressLine();
    DELCHECK_ASSIGN_OR_RETURN(const bool sound, Survey(selection, std::move(options)));
    return sound ? Verdict::kNoError : Verdict::kErrorFound;
  }

 private:
  // False if nothing was claimed, or something failed.
  virtual absl::StatusOr<bool> Survey(const Selection& selection, RunnerOptions options) = 0;

  DelegateFlags delegate_;
  SelectionFlags selection_;
};

class OpsCommand : public SurveyCommand {
 public:
  void Declare(Flags& flags) override {
    SurveyCommand::Declare(flags);
    flags.Add("--format", "NAME", format_, "table, markdown or json");
  }

 private:
  using Renderer = std::string (*)(const SupportMatrix&);

  absl::StatusOr<Renderer> ChooseRenderer() const {
    const std::string format = absl::AsciiStrToLower(format_);
    if (format == "table") return &SupportAsTable;
    if (format == "markdown") return &SupportAsMarkdown;
    if (format == "json") return &SupportAsJson;
    return absl::InvalidArgumentError(
        absl::StrCat("--format is table, markdown or json, not '", format_, "'"));
  }

  absl::StatusOr<bool> Survey(const Selection& selection, RunnerOptions options) override {
    DELCHECK_ASSIGN_OR_RETURN(const Renderer render, ChooseRenderer());
    DELCHECK_ASSIGN_OR_RETURN(const SupportMatrix matrix,
                              SurveySupport(selection, std::move(options)));
    std::cout << render(matrix);
    const auto& rows = matrix.rows;
    return std::any_of(rows.begin(), rows.end(), [](const auto& row) { return row.claimed > 0; }) &&
           std::none_of(rows.begin(), rows.end(), [](const auto& row) { return row.failed > 0; });
  }

  std::string format_ = "table";
};

class CalibrateCommand : public SurveyCommand {
  absl::StatusOr<bool> Survey(const Selection& selection, RunnerOptions options) override {
    DELCHECK_ASSIGN_OR_RETURN(const SelectedCases selected, SelectCases(selection, nullptr));
    DELCHECK_ASSIGN_OR_RETURN(const Calibration calibration,
                              Calibrate(selected.plan, std::move(options)));
    std::cout << RenderConfig(calibration);
    return calibration.tally.claimed() > 0 && calibration.leftovers.empty();
  }
};

}  // namespace

std::unique_ptr<Command> MakeOpsCommand() { return std::make_unique<OpsCommand>(); }
std::unique_ptr<Command> MakeCalibrateCommand() { return std::make_unique<CalibrateCommand>(); }

}  // namespace delcheck::cli
