// A command of the program: flags in, calls out.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace delcheck::cli {

// The exit statuses, but for 2: that is any error status.
enum class Verdict { kNoError = 0, kErrorFound = 1, kSkipped = 77 };

class Command {
 public:
  virtual ~Command() = default;

  // Binds the flags to this object's fields.
  virtual void Declare(Flags& flags) = 0;
  virtual absl::StatusOr<Verdict> Run() = 0;
};

std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeModelCommand();
std::unique_ptr<Command> MakeFuzzCommand();
std::unique_ptr<Command> MakeReplayCommand();
std::unique_ptr<Command> MakeExecCommand();
std::unique_ptr<Command> MakeOpsCommand();
std::unique_ptr<Command> MakeCalibrateCommand();
std::unique_ptr<Command> MakeExportCommand();
std::unique_ptr<Command> MakeReportCommand();
std::unique_ptr<Command> MakeCompileCommand();
std::unique_ptr<Command> MakeListCommand();
std::unique_ptr<Command> MakeExplainCommand();
std::unique_ptr<Command> MakePlanCommand();

}  // namespace delcheck::cli
