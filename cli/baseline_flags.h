// The flags of the commands that take a baseline.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"

namespace delcheck::cli {

class BaselineFlags {
 public:
  void Declare(Flags& flags);

  absl::Status Load(RunnerOptions& options) const;

  // As in terminal.h, but fails if the run was to update the baseline and could not.
  absl::StatusOr<Verdict> Conclude(const Report& report, const std::string& out_dir) const;

 private:
  std::string path_;
  bool update_ = false;
};

}  // namespace delcheck::cli
