#include <memory>
#include <utility>

#include "cli/baseline_flags.h"
#include "cli/command.h"
#include "cli/delegate_flags.h"
#include "cli/terminal.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/check.h"

namespace delcheck::cli {
namespace {

class ModelCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("MODEL", "", model_.path, "A .tflite file");
    flags.Require("MODEL");
    delegate_.Declare(flags);
    flags.Add("--input", "FILE.npy", model_.input_files,
              "Each input in the model's order; seeded otherwise");
    flags.Add("--shape", "[INPUT=]1x8x8x3", model_.shapes,
              "The shape of a seeded input, named or in the model's order");
    flags.Add("--signature", "KEY", model_.signature, "Only this signature");
    flags.AddList("--keep-on-cpu", "3,7-9,SOFTMAX", model_.kept_on_cpu,
                  "Nodes that the delegate is not offered");
    flags.Add("--seed", "N", selection_.request.seed, "For seeded inputs");
    baseline_.Declare(flags);
  }

  absl::StatusOr<Verdict> Run() override {
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    DELCHECK_RETURN_IF_ERROR(baseline_.Load(options));
    options.on_progress = ProgressLine(options.budget_seconds);
    selection_.models = {model_};
    selection_.only_models = true;
    DELCHECK_ASSIGN_OR_RETURN(const Report report,
                              CheckDelegate(selection_, std::move(options), delegate_.out_dir()));
    return baseline_.Conclude(report, delegate_.out_dir());
  }

 private:
  ModelRequest model_;
  Selection selection_;
  DelegateFlags delegate_;
  BaselineFlags baseline_;
};

}  // namespace

std::unique_ptr<Command> MakeModelCommand() { return std::make_unique<ModelCommand>(); }

}  // namespace delcheck::cli
