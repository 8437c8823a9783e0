// `compile`: fills the compile cache on a machine that has the compiler and no device.
#include <iostream>
#include <memory>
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

class CompileCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    compile_.Declare(flags);
    flags.Require("--compile");
    flags.Require("--compile-cache");
    selection_.Declare(flags);
    flags.Add("--jobs", "N", jobs_, "Compilers at once; all cores by default");
    flags.AllowConfigFile();
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(const Selection selection, selection_.ToSelection());
    DELCHECK_RETURN_IF_ERROR(CheckJobs(jobs_));
    RunnerOptions options;
    DELCHECK_ASSIGN_OR_RETURN(options.compiler, compile_.ToOptions(/*out_dir=*/"."));
    if (!options.compiler) return absl::InvalidArgumentError("--compile must not be empty");
    options.jobs = jobs_;
    options.on_progress = ProgressLine();
    DELCHECK_ASSIGN_OR_RETURN(const Report report, FillCompileCache(selection, options));

    std::cout << "The compiler took " << Counted(report.summary.passed, "case") << " and declined "
              << WithCommas(report.summary.declined) << ". They are in "
              << options.compiler->cache_dir << "\n";
    for (const auto& [cause, count] : report.not_run_causes) {
      std::cout << "not compiled: " << Counted(count, "case") << ": " << Printable(cause) << "\n";
    }
    return report.summary.passed > 0 ? Verdict::kNoError : Verdict::kErrorFound;
  }

 private:
  CompileFlags compile_;
  SelectionFlags selection_;
  int jobs_ = DefaultJobs();
};

}  // namespace

std::unique_ptr<Command> MakeCompileCommand() { return std::make_unique<CompileCommand>(); }

}  // namespace delcheck::cli
