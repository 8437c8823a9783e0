// A command of the program: flags in, calls out.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "cli/flags.h"

namespace delcheck::cli {

// The exit statuses.
enum class Verdict { kNoError = 0, kErrorFound = 1, kSkipped = 77 };
inline constexpr int kCouldNotDoTheJob = 2;  // For any error status.

class Command {
 public:
  virtual ~Command() = default;

  // Binds the flags to this object's fields.
  virtual void Declare(Flags& flags) = 0;
  virtual absl::StatusOr<Verdict> Run() = 0;

  // Whether Run looks at `interrupted`, and ends by itself. If not, Ctrl-C ends the program at
  // once.
  virtual bool WindsDown() const { return true; }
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
