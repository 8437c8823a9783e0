#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "cli/command.h"
#include "cli/delegate_flags.h"
#include "cli/terminal.h"
#include "harness/report/console.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/replay.h"

namespace delcheck::cli {
namespace {

class ReplayCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("REPRODUCER", "", target_, "A reproducer's folder, a folder of them, or a case's id");
    flags.Require("REPRODUCER");
    delegate_.Declare(flags);
    flags.Add("--seed", "N", request_.seed, "That of the run which the id comes from");
    flags.AddSwitch("--in-process", in_process_,
                    "Load the delegate into this process, for a debugger. A crash then ends it");
    flags.AddSwitch("--exact", exact_, "Demand the recorded outputs, bit for bit");
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    options.worker.in_process = in_process_;
    options.standard.exact = exact_;
    DELCHECK_ASSIGN_OR_RETURN(const Report report,
                              Replay(target_, request_, std::move(options), delegate_.out_dir()));
    for (const ReportedFinding& reported : report.findings) {
      std::cout << RenderFinding(reported.finding) << "\n";
    }
    return Conclude(report, delegate_.out_dir());
  }

 private:
  std::string target_;
  DelegateFlags delegate_;
  SuiteRequest request_;
  bool in_process_ = false;
  bool exact_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeReplayCommand() { return std::make_unique<ReplayCommand>(); }

}  // namespace delcheck::cli
