#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "cli/command.h"
#include "cli/delegate_flags.h"
#include "cli/terminal.h"
#include "interpreter_shim/model/status_macros.h"
#include "suites/fuzz.h"

namespace delcheck::cli {
namespace {

class FuzzCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    delegate_.Declare(flags);
    flags.Add("--seconds", "N", seconds_, "How long to go on; 60 by default");
    flags.Add("--seed", "N", seed_, "Another seed gives other cases");
    flags.Add("--baseline", "FILE", baseline_, "Known failures");
  }

  absl::StatusOr<Verdict> Run() override {
    constexpr double kDefaultSeconds = 60;
    DELCHECK_ASSIGN_OR_RETURN(RunnerOptions options, delegate_.ToOptions());
    DELCHECK_RETURN_IF_ERROR(CheckWritableFolder(delegate_.out_dir()));
    if (!baseline_.empty()) {
      DELCHECK_ASSIGN_OR_RETURN(options.baseline, ReadBaseline(baseline_));
    }
    const FuzzRequest request{seed_, seconds_.value_or(kDefaultSeconds)};
    DELCHECK_ASSIGN_OR_RETURN(const Report report,
                              Fuzz(request, std::move(options), delegate_.out_dir()));
    return Conclude(report, delegate_.out_dir());
  }

 private:
  DelegateFlags delegate_;
  std::optional<double> seconds_;
  uint64_t seed_ = kDefaultSeed;
  std::string baseline_;
};

}  // namespace

std::unique_ptr<Command> MakeFuzzCommand() { return std::make_unique<FuzzCommand>(); }

}  // namespace delcheck::cli
