#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/command.h"
#include "cli/delegate_flags.h"
#include "harness/host/executor.h"
#include "harness/report/console.h"
#include "harness/run/model_inputs.h"
#include "harness/run/record.h"
#include "interpreter_shim/memory/heap.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/files.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/suite.h"

namespace delcheck::cli {
namespace {

// One run of a whole model gives no pace to follow.
constexpr double kDefaultTimeoutSeconds = 600;

class ExecCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("MODEL", "", model_, "A .tflite file");
    flags.Require("MODEL");
    flags.Add("--input", "FILE.npy", inputs_, "Each input in the model's order; seeded otherwise");
    flags.Add("--seed", "N", seed_, "For seeded inputs");
    delegate_.Declare(flags, "--delegate");
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(Case test_case, CaseFromModelFile(model_, inputs_, seed_));
    test_case.strict = false;
    DELCHECK_ASSIGN_OR_RETURN(const Recording recording, RecordRun(test_case));
    for (const Finding& error : recording.errors) std::cout << RenderFinding(error);
    if (!recording.errors.empty()) return Verdict::kErrorFound;

    DELCHECK_RETURN_IF_ERROR(WriteOutputs(recording.outputs.front()));
    if (!delegate_.asks_for_delegate() || recording.claimed) return Verdict::kNoError;
    std::cout << RenderFinding({Rule::kNothingClaimed, "every node ran on the CPU"});
    return Verdict::kErrorFound;
  }

  bool WindsDown() const override { return delegate_.asks_for_delegate(); }

 private:
  absl::StatusOr<Recording> RecordRun(const Case& test_case) const {
    if (!delegate_.asks_for_delegate()) {
      KeepFreedMemory();
      DELCHECK_ASSIGN_OR_RETURN(auto outputs, ReferenceOutputs(test_case));
      return Recording{std::move(outputs)};
    }
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    options.timeout_seconds = options.timeout_seconds.value_or(kDefaultTimeoutSeconds);
    Runner runner(std::move(options));
    DELCHECK_RETURN_IF_ERROR(runner.Start());
    return Record(test_case, runner);
  }

  absl::Status WriteOutputs(const std::vector<Array>& outputs) const {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string path = absl::StrCat(delegate_.out_dir(), "/output_", i, ".npy");
      DELCHECK_ASSIGN_OR_RETURN(const Bytes file, SerializeNpy(outputs[i]));
      DELCHECK_RETURN_IF_ERROR(WriteFile(path, file));
      std::cout << path << ": " << TypeName(outputs[i].type) << " " << ShapeText(outputs[i].shape)
                << "\n";
    }
    return absl::OkStatus();
  }

  std::string model_;
  std::vector<std::string> inputs_;
  uint64_t seed_ = kDefaultSeed;
  DelegateFlags delegate_;
};

}  // namespace

std::unique_ptr<Command> MakeExecCommand() { return std::make_unique<ExecCommand>(); }

}  // namespace delcheck::cli
