// The commands that go through the suites' cases: `run` and `export`.
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/baseline_flags.h"
#include "cli/command.h"
#include "cli/delegate_flags.h"
#include "cli/selection_flags.h"
#include "cli/terminal.h"
#include "harness/findings/text.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/check.h"

namespace delcheck::cli {
namespace {

class RunCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    delegate_.Declare(flags);
    selection_.Declare(flags);
    baseline_.Declare(flags);
    flags.Add("--model", "FILE", models_, "Also check this .tflite file, as `delcheck model` does");
    flags.AddSwitch("--only-models", only_models_, "Run no suite, but only what --model names");
    flags.AddSwitch("--resume", resume_, "Go on from the journal in --out, as after a power cut");
    flags.AddSwitch("--exact", exact_, "Demand the outputs recorded in --cases, bit for bit");
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    DELCHECK_ASSIGN_OR_RETURN(Selection selection, selection_.ToSelection());
    for (const std::string& path : models_) selection.models.push_back({path});
    selection.only_models = only_models_;
    if (only_models_ && models_.empty()) {
      return absl::InvalidArgumentError("--only-models needs --model");
    }
    if (exact_ && selection.case_folders.empty()) {
      return absl::InvalidArgumentError("--exact needs --cases, which `delcheck export` records");
    }
    DELCHECK_RETURN_IF_ERROR(baseline_.Load(options));
    options.standard.exact = exact_;
    options.resume = resume_;
    options.on_progress = ProgressLine(options.budget_seconds);
    DELCHECK_ASSIGN_OR_RETURN(const Report report,
                              CheckDelegate(selection, options, delegate_.out_dir()));
    DELCHECK_ASSIGN_OR_RETURN(const Verdict verdict,
                              baseline_.Conclude(report, delegate_.out_dir()));
    if (!WasSkipped(selection, report)) return verdict;
    std::cout << "SKIPPED: the delegate claims none of these cases, so nothing was checked.\n";
    return Verdict::kSkipped;
  }

 private:
  DelegateFlags delegate_;
  SelectionFlags selection_;
  BaselineFlags baseline_;
  std::vector<std::string> models_;
  bool only_models_ = false;
  bool resume_ = false;
  bool exact_ = false;
};

class ExportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    delegate_.Declare(flags);
    selection_.Declare(flags);
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(const Selection selection, selection_.ToSelection());
    std::unique_ptr<Runner> runner;
    if (delegate_.asks_for_delegate()) {
      DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
      runner = std::make_unique<Runner>(std::move(options));
      DELCHECK_RETURN_IF_ERROR(runner->Start());
    }
    DELCHECK_ASSIGN_OR_RETURN(const int saved,
                              ExportCases(selection, runner.get(), delegate_.out_dir()));
    std::cout << "Saved " << Counted(saved, "case") << " in " << delegate_.out_dir() << "\n";
    return saved > 0 ? Verdict::kNoError : Verdict::kErrorFound;
  }

 private:
  DelegateFlags delegate_;
  SelectionFlags selection_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }
std::unique_ptr<Command> MakeExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace delcheck::cli
