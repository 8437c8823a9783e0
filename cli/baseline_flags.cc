#include "cli/baseline_flags.h"

#include <filesystem>

#include "cli/delegate_flags.h"
#include "cli/terminal.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::cli {

void BaselineFlags::Declare(Flags& flags) {
  flags.Add("--baseline", "FILE", path_,
            "Known failures, and what the delegate must go on claiming");
  flags.AddSwitch("--update-baseline", update_, "Rewrite that file to fit this run");
}

absl::Status BaselineFlags::Load(RunnerOptions& options) const {
  if (update_) {
    if (path_.empty()) return absl::InvalidArgumentError("--update-baseline needs --baseline");
    DELCHECK_RETURN_IF_ERROR(CheckWritableFolder(std::filesystem::path(path_).parent_path()));
    options.baseline_to_update = path_;
    if (!std::filesystem::exists(path_)) return absl::OkStatus();
  }
  if (path_.empty()) return absl::OkStatus();
  DELCHECK_ASSIGN_OR_RETURN(options.baseline, ReadBaseline(path_));
  return absl::OkStatus();
}

absl::StatusOr<Verdict> BaselineFlags::Conclude(const Report& report,
                                                const std::string& out_dir) const {
  DELCHECK_ASSIGN_OR_RETURN(const Verdict verdict, cli::Conclude(report, out_dir));
  if (!update_ || !report.baseline_update.empty()) return verdict;
  return absl::FailedPreconditionError(
      "the baseline was left as it is, because the run was cut short or nothing was claimed");
}

}  // namespace delcheck::cli
