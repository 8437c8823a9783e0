#include "harness/execute/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/interruption.h"
#include "base/status_macros.h"
#include "harness/execute/process_table.h"

namespace delcheck {
namespace {

// A sanitizer's report has several stack traces, and starts with what went wrong.
constexpr size_t kKeptOutputBytes = 64 << 10;
// A child's own children can hold its channel open, so its end is also looked for this often.
constexpr int kPollMilliseconds = 50;

absl::Status SystemError(const std::string& what, int error = errno) {
  return absl::InternalError(absl::StrCat(what, ": ", std::strerror(error)));
}

struct Link {
  Descriptor parent;
  Descriptor child;
};

// Above every number that the child is given, so that placing one descriptor overwrites no other.
Descriptor Lifted(const Descriptor& descriptor) {
  return Descriptor(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, kLifelineDescriptor + 1));
}

absl::StatusOr<Link> MakeChannel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return SystemError("socketpair");
  }
  return Link{Descriptor(ends[0]), Lifted(Descriptor(ends[1]))};
}

absl::StatusOr<Link> MakePipe(bool child_writes) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemError("pipe");
  if (!child_writes) std::swap(ends[0], ends[1]);
  return Link{Descriptor(ends[0]), Lifted(Descriptor(ends[1]))};
}

std::vector<std::string> MergedEnvironment(const std::vector<std::string>& overrides) {
  std::vector<std::string> merged = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string inherited = *entry;
    const std::string name = inherited.substr(0, inherited.find('=') + 1);
    const auto replaces = [&name](const std::string& own) { return absl::StartsWith(own, name); };
    if (std::none_of(overrides.begin(), overrides.end(), replaces)) merged.push_back(inherited);
  }
  return merged;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// `descriptors` are pairs of ours and the number that the child gets it under.
absl::StatusOr<pid_t> Spawn(Command command, const std::vector<std::pair<int, int>>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [ours, theirs] : descriptors) {
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> environment = MergedEnvironment(command.environment);
  const std::string program = command.arguments.front();
  pid_t pid = -1;
  const int error = posix_spawnp(&pid, program.c_str(), &actions, &attributes,
                                 Pointers(command.arguments).data(), Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return SystemError(absl::StrCat("cannot start ", program), error);
  return pid;
}

// The kernel then kills the group as soon as the pipe's other end closes, even if we are killed.
void ArmLifeline(const Descriptor& reading_end, pid_t group) {
  fcntl(reading_end.get(), F_SETOWN, -group);
  fcntl(reading_end.get(), F_SETSIG, SIGKILL);
  fcntl(reading_end.get(), F_SETFL, O_ASYNC);
}

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

void Command::AppendToVariable(const char* name, const std::string& more) {
  const char* theirs = std::getenv(name);
  environment.push_back(
      absl::StrCat(name, "=", theirs == nullptr ? "" : absl::StrCat(theirs, ":"), more));
}

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(Command command) {
  DELCHECK_ASSIGN_OR_RETURN(Link channel, MakeChannel());
  DELCHECK_ASSIGN_OR_RETURN(Link output, MakePipe(/*child_writes=*/true));
  DELCHECK_ASSIGN_OR_RETURN(Link lifeline, MakePipe(/*child_writes=*/false));
  fcntl(output.parent.get(), F_SETFL, O_NONBLOCK);

  std::unique_ptr<ChildProcess> child(new ChildProcess);
  const Descriptor page = Lifted(Descriptor(memfd_create("delcheck-activity", MFD_CLOEXEC)));
  const off_t bytes = OutboxFits() ? sizeof(SharedMemory) : offsetof(SharedMemory, outbox);
  if (ftruncate(page.get(), bytes) != 0) return SystemError("shared memory");
  void* shared =
      mmap(nullptr, sizeof(SharedMemory), PROT_READ | PROT_WRITE, MAP_SHARED, page.get(), 0);
  if (shared == MAP_FAILED) return SystemError("shared memory");
  child->shared_ = static_cast<SharedMemory*>(shared);

  if (command.ends_daemons) command.environment.push_back(child->family_mark_ = NewFamilyMark());
  child->memory_limit_mib_ = command.memory_limit_mib;
  std::vector<std::pair<int, int>> descriptors = {{output.child.get(), STDOUT_FILENO},
                                                  {output.child.get(), STDERR_FILENO},
                                                  {channel.child.get(), kChannelDescriptor},
                                                  {page.get(), kActivityDescriptor},
                                                  {lifeline.child.get(), kLifelineDescriptor}};
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    if (command.talks_on_stdio) descriptors.emplace_back(channel.child.get(), stream);
  }
  DELCHECK_ASSIGN_OR_RETURN(child->pid_, Spawn(command, descriptors));
  ArmLifeline(lifeline.child, child->pid_);
  SacrificeFirst(child->pid_);
  child->channel_ = std::move(channel.parent);
  child->output_pipe_ = std::move(output.parent);
  child->lifeline_ = std::move(lifeline.parent);
  return child;
}

ChildProcess::~ChildProcess() {
  Finish();
  if (shared_ != nullptr) munmap(shared_, sizeof(SharedMemory));
}

absl::StatusOr<Message> ChildProcess::Exchange(const Message& request, const Deadline& deadline) {
  const Bytes frame = Frame(request);
  absl::Span<const uint8_t> unsent = frame;
  Bytes received;
  absl::StatusOr<std::optional<Message>> answer;
  DELCHECK_RETURN_IF_ERROR(Converse(unsent, deadline, [&](absl::Span<const uint8_t> more) {
    received.insert(received.end(), more.begin(), more.end());
    answer = TakeMessage(received);
    return !answer.ok() || answer->has_value();
  }));
  DELCHECK_RETURN_IF_ERROR(answer.status());
  return **std::move(answer);
}

absl::Status ChildProcess::Converse(absl::Span<const uint8_t>& unsent, const Deadline& deadline,
                                    absl::FunctionRef<bool(absl::Span<const uint8_t>)> take) {
  const Stopwatch stopwatch;
  Stopwatch silence;
  uint32_t signs = activity().signs_of_life;
  std::array<uint8_t, 64 << 10> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  bool ended = false;
  while (true) {
    if (!unsent.empty()) {
      const ssize_t count =
          send(channel_.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0 && !WouldBlock()) return absl::UnavailableError("it closed its channel");
      unsent.remove_prefix(std::max<ssize_t>(count, 0));
    }
    Poll(unsent.empty() ? POLLIN : POLLIN | POLLOUT, kPollMilliseconds);
    DELCHECK_RETURN_IF_ERROR(CheckMemory());

    const ssize_t count = recv(channel_.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (count > 0) {
      if (take({chunk.data(), static_cast<size_t>(count)})) return absl::OkStatus();
    } else if (count == 0 || !WouldBlock() || ended) {
      return absl::UnavailableError("it closed its channel");
    } else {
      ended = HasEnded();  // One more round, for an answer sent just before the end.
    }
    if (interrupted) return absl::CancelledError("the run was interrupted");
    if (const uint32_t now = activity().signs_of_life; std::exchange(signs, now) != now)
      silence = {};
    if (stopwatch.Seconds() > deadline.budget_seconds) return absl::OutOfRangeError("no time");
    if (silence.Seconds() > deadline.timeout_seconds)
      return absl::DeadlineExceededError("no answer");
  }
}

void ChildProcess::CloseChannel() { shutdown(channel_.get(), SHUT_WR); }

bool ChildProcess::AwaitEnd(double seconds) {
  const Stopwatch stopwatch;
  while (!HasEnded()) {
    if (stopwatch.Seconds() > seconds) return false;
    Poll(0, 1);
  }
  return true;
}

void ChildProcess::Signal(int signal) const {
  if (pid_ > 0) kill(pid_, signal);
}

Ending ChildProcess::Finish() {
  if (pid_ <= 0) return ending_;
  kill(-pid_, SIGKILL);
  Signal(SIGKILL);  // In case it left its group.
  // A process that is stuck in a driver cannot be killed, and must not hold us up.
  constexpr double kPatienceSeconds = 5;
  int status = 0;
  ending_ = {true, SIGKILL};
  if (AwaitEnd(kPatienceSeconds) && waitpid(pid_, &status, 0) == pid_) {
    ending_ = {WIFSIGNALED(status), WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)};
  }
  pid_ = -1;
  if (!family_mark_.empty()) KillFamily(family_mark_);
  DrainOutput();
  return ending_;
}

std::string ChildProcess::TakeOutput() {
  DrainOutput();  // What was printed just before an answer may have come after the last look.
  shared_->holds_output = false;
  return std::exchange(output_, "");
}

bool ChildProcess::HasEnded() const {
  // Leaves the child unreaped, so that no other process can get its group's number.
  siginfo_t info{};
  return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

absl::Status ChildProcess::CheckMemory() {
  if (!memory_limit_mib_ || since_memory_check_.Seconds() * 1000 < kPollMilliseconds) {
    return absl::OkStatus();
  }
  since_memory_check_ = {};
  if (PrivateMebibytes(pid_) <= *memory_limit_mib_) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the process took more than the --memory-limit of %.0f MiB", *memory_limit_mib_));
}

void ChildProcess::Poll(short channel_events, int milliseconds) {
  std::array<pollfd, 2> watched{{{output_pipe_.get(), POLLIN, 0},
                                 {channel_events == 0 ? -1 : channel_.get(), channel_events, 0}}};
  poll(watched.data(), watched.size(), milliseconds);
  if (watched[0].revents != 0 && !DrainOutput()) output_pipe_ = Descriptor();
}

// Reads one pipeful at most, so that a flood cannot keep us here. False once the pipe is closed.
bool ChildProcess::DrainOutput() {
  std::array<char, 64 << 10> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  shared_->holds_output = true;
  const ssize_t count = read(output_pipe_.get(), chunk.data(), chunk.size());
  if (count <= 0) return count < 0 && WouldBlock();
  output_.append(chunk.data(), count);
  if (output_.size() > kKeptOutputBytes) output_.erase(0, output_.size() - kKeptOutputBytes);
  return true;
}

}  // namespace delcheck
