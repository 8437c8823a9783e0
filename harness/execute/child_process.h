// A child process that cannot hang its parent, flood it or outlive it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/descriptor.h"
#include "base/stopwatch.h"
#include "harness/cases/executor.h"
#include "harness/host/activity.h"
#include "harness/host/message.h"
#include "harness/host/outbox.h"

namespace delcheck {

struct Command {
  std::vector<std::string> arguments;    // The first is looked up in PATH. There is no shell.
  std::vector<std::string> environment;  // NAME=VALUE, over this process's own.
  // The daemons that it starts end with it. Not so for a reset command, which may start a driver's.
  bool ends_daemons = false;
  std::optional<double> memory_limit_mib;  // Heeded while an answer is awaited.
  bool talks_on_stdio = false;             // Its standard input and output are the channel too.

  // For a variable that holds a list: what this process has there stays first.
  void AppendToVariable(const char* name, const std::string& more);
};

struct Ending {
  bool signalled = false;
  int code = 0;  // The signal, or the exit status.
};

// The child leads a process group of its own, all of which is killed when this object goes, or
// when this process ends in any way.
class ChildProcess {
 public:
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(Command command);
  ~ChildProcess();

  // DeadlineExceeded after the timeout, OutOfRange once the budget is spent, ResourceExhausted if
  // the child passed its memory limit, and Cancelled after Ctrl-C. Any other error means that no
  // answer will come.
  absl::StatusOr<Message> Exchange(const Message& request, const Deadline& deadline);

  // The same for another protocol: sends from `unsent`, and passes on what comes until `take` has
  // enough.
  absl::Status Converse(absl::Span<const uint8_t>& unsent, const Deadline& deadline,
                        absl::FunctionRef<bool(absl::Span<const uint8_t>)> take);

  // Tells a worker that no more will come.
  void CloseChannel();

  // Whether the child ended in time.
  bool AwaitEnd(double seconds);

  void Signal(int signal) const;

  // Kills what is left of the group, and says how the child ended.
  Ending Finish();

  // The end of standard output and error since the previous call.
  std::string TakeOutput();

  pid_t pid() const { return pid_; }
  int channel() const { return channel_.get(); }  // For a caller that talks both ways at once.
  Activity& activity() { return shared_->activity; }
  Outbox& outbox() { return shared_->outbox; }

 private:
  ChildProcess() = default;

  bool HasEnded() const;
  absl::Status CheckMemory();
  // Waits a moment for the channel, and meanwhile drains the output.
  void Poll(short channel_events, int milliseconds);
  bool DrainOutput();

  pid_t pid_ = -1;
  std::string family_mark_;  // Empty if its daemons may stay.
  std::optional<double> memory_limit_mib_;
  Stopwatch since_memory_check_;
  Descriptor channel_;
  Descriptor output_pipe_;
  Descriptor lifeline_;
  SharedMemory* shared_ = nullptr;
  std::string output_;
  Ending ending_;
};

}  // namespace delcheck
