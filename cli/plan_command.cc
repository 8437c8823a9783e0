#include <iostream>
#include <memory>

#include "cli/command.h"
#include "harness/plan/plan_file.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::cli {
namespace {

class PlanCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("FILE", "", request_.path,
              "A .tflite model, or a CSV of id,lower,upper,size where upper is excluded");
    flags.Require("FILE");
    flags.Add("--strategy", "NAME", request_.strategy,
              "naive, equality, greedy, mincostflow, greedy_by_size or best (the default)");
    flags.Add("--alignment", "BYTES", request_.alignment,
              "A power of two; default 64 for a model and 1 for a CSV");
    flags.Add("--out", "DIR", request_.out_dir, "Where plan.csv goes; default delcheck-out");
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(const PlanOutcome outcome, PlanFile(request_));
    std::cout << outcome.summary;
    return outcome.file_has_faulty_plan ? Verdict::kErrorFound : Verdict::kNoError;
  }

  bool WindsDown() const override { return false; }

 private:
  PlanRequest request_;
};

}  // namespace

std::unique_ptr<Command> MakePlanCommand() { return std::make_unique<PlanCommand>(); }

}  // namespace delcheck::cli
