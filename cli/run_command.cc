// The commands that go through the suites' cases: `run` and `export`.
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>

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
    flags.Add("--baseline", "FILE", baseline_,
              "Known failures, and what the delegate must go on claiming");
    flags.AddSwitch("--update-baseline", update_baseline_, "Rewrite that file to fit this run");
    flags.AddSwitch("--resume", resume_, "Go on from the journal in --out, as after a power cut");
    flags.AddSwitch("--exact", exact_, "Demand the outputs recorded in --cases, bit for bit");
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    DELCHECK_ASSIGN_OR_RETURN(const Selection selection, selection_.ToSelection());
    if (exact_ && selection.case_folders.empty()) {
      return absl::InvalidArgumentError("--exact needs --cases, which `delcheck export` records");
    }
    DELCHECK_RETURN_IF_ERROR(LoadBaseline(options));
    options.standard.exact = exact_;
    options.resume = resume_;
    options.on_progress = ProgressLine(options.budget_seconds);
    DELCHECK_ASSIGN_OR_RETURN(const Report report,
                              CheckDelegate(selection, options, delegate_.out_dir()));
    DELCHECK_ASSIGN_OR_RETURN(const Verdict verdict, Conclude(report, delegate_.out_dir()));
    if (WasSkipped(selection, report)) {
      std::cout << "SKIPPED: the delegate claims none of these cases, so nothing was checked.\n";
      return Verdict::kSkipped;
    }
    if (!update_baseline_ || !report.baseline_update.empty()) return verdict;
    return absl::FailedPreconditionError(
        "the baseline was left as it is, because the run was cut short or nothing was claimed");
  }

 private:
  absl::Status LoadBaseline(RunnerOptions& options) const {
    if (update_baseline_) {
      if (baseline_.empty())
        return absl::InvalidArgumentError("--update-baseline needs --baseline");
      options.baseline_to_update = baseline_;
      if (!std::filesystem::exists(baseline_)) return absl::OkStatus();
    }
    if (baseline_.empty()) return absl::OkStatus();
    DELCHECK_ASSIGN_OR_RETURN(options.baseline, ReadBaseline(baseline_));
    return absl::OkStatus();
  }

  DelegateFlags delegate_;
  SelectionFlags selection_;
  std::string baseline_;
  bool update_baseline_ = false;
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
    if (delegate_.has_delegate()) {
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
