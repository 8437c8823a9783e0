#include "harness/execute/board/boards.h"

#include <filesystem>
#include <limits>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "harness/execute/board/board.h"
#include "harness/execute/board/remote_worker.h"
#include "harness/host/delegate_loader.h"

namespace delcheck {
namespace {

struct SharedWorker {
  SharedWorker(std::shared_ptr<Board> board, const RunConfig& config)
      : worker(std::move(board), config) {}

  std::mutex mutex;
  RemoteWorker worker;
};

// Once its own board has been given up, it takes turns with the executor of another, so that no
// case is lost, and no device gets more processes than --jobs allows.
class BoardExecutor : public Executor, Pipeline {
 public:
  // The first is its own.
  BoardExecutor(std::vector<std::shared_ptr<SharedWorker>> workers, Abilities abilities)
      : workers_(std::move(workers)), abilities_(std::move(abilities)) {}

  absl::StatusOr<Observation> Start(double budget_seconds) override {
    const std::lock_guard lock(current().mutex);
    return current().worker.Start(budget_seconds);
  }

  Observation Run(const Case& test_case, const Deadline& deadline) override {
    for (const Stopwatch stopwatch;; ++current_) {
      const std::lock_guard lock(current().mutex);
      Observation observation =
          current().worker.Run(test_case, deadline.After(stopwatch.Seconds()));
      const bool is_down = observation.gap && observation.gap->cause == GapCause::kDeviceDown;
      if (!is_down || current_ + 1 == workers_.size() ||
          stopwatch.Seconds() >= deadline.budget_seconds)
        return observation;
    }
  }

  void Restart() override {
    const std::lock_guard lock(current().mutex);
    current().worker.Restart();
  }

  const Abilities& abilities() const override { return abilities_; }
  Pipeline* pipeline() override { return this; }

 private:
  const std::string& device() const override { return current().worker.board().url(); }

  bool HasRoom() override {
    const std::lock_guard lock(current().mutex);
    return current_ == 0 && current().worker.HasRoom();
  }

  void SendAhead(const std::shared_ptr<const Case>& test_case, const Deadline& deadline) override {
    const std::lock_guard lock(current().mutex);
    current().worker.SendAhead(test_case, deadline);
  }

  bool Holds(const Case& test_case) override {
    const std::lock_guard lock(current().mutex);
    return current().worker.Holds(test_case);
  }

  SharedWorker& current() const { return *workers_[current_]; }

  const std::vector<std::shared_ptr<SharedWorker>> workers_;
  const Abilities abilities_;
  size_t current_ = 0;
};

// About the file "device:PATH". Empty if no board answers.
std::string AskAny(const std::vector<std::shared_ptr<Board>>& boards, Packet::Kind question,
                   const std::string& name) {
  constexpr double kNoBudget = std::numeric_limits<double>::infinity();
  const std::string path(absl::StripPrefix(name, kOnDevice));
  for (const auto& board : boards) {
    // The first try may be the one that finds the connection lost.
    for (int tries = 0; tries < 2; ++tries) {
      const auto connection = board->Connect(kNoBudget);
      if (!connection.ok()) break;
      const auto answer = (*connection)->Ask({question, {path}}, kNoBudget);
      if (answer.ok()) return answer->Text(0);
    }
  }
  return "";
}

absl::Status CheckDelegate(const std::string& name, bool has_boards) {
  if (absl::StartsWith(name, kOnDevice)) {
    if (!has_boards) return InvalidInput(name, " is a file on a board, so it needs --device");
    return name == kOnDevice ? InvalidInput("name a path after ", name) : absl::OkStatus();
  }
  std::error_code ignored;
  if (!has_boards || IsBundledPlugin(name) || std::filesystem::is_regular_file(name, ignored))
    return absl::OkStatus();
  return InvalidInput("cannot load ", name, ": it is no file here; one on the board is ", kOnDevice,
                      "PATH");
}

}  // namespace

absl::Status CheckDevices(const RunConfig& config, const HostInfo& host) {
  const bool has_boards = !config.devices.empty();
  if (has_boards && config.in_process) return InvalidInput("--in-process cannot go with --device");
  if (has_boards && (!host.reaches_devices || host.needs_python)) {
    return InvalidInput("--device takes only a delegate on the shim, and nothing that needs ",
                        "Python or another runtime; run delcheck on the board for that");
  }
  if (!has_boards && !config.board_worker.empty()) return InvalidInput("--worker needs --device");
  std::set<std::vector<std::string>> seen;
  for (const std::string& url : config.devices) {
    DELCHECK_ASSIGN_OR_RETURN(const BoardAddress address, ParseBoardAddress(url));
    if (!seen.insert(address.shell).second)
      return InvalidInput(url, " is named twice; --jobs gives a board more workers");
  }
  if (config.partner) DELCHECK_RETURN_IF_ERROR(CheckDelegate(config.partner->name, has_boards));
  return CheckDelegate(config.delegate.name, has_boards);
}

Boards::Boards(const RunConfig& config, const HostInfo& host) : config_(config), host_(host) {
  for (const std::string& url : config.devices) {
    const absl::StatusOr<BoardAddress> address = ParseBoardAddress(url);
    if (address.ok() && host.reaches_devices) boards_.push_back(Board::At(*address, config));
  }
}

std::vector<std::unique_ptr<Executor>> Boards::OpenExecutors() const {
  std::vector<std::unique_ptr<Executor>> executors;
  for (int job = 0; job < config_.jobs; ++job) {
    if (boards_.empty()) executors.push_back(host_.open(config_, host_.can));
    std::vector<std::shared_ptr<SharedWorker>> workers;
    for (const auto& board : boards_)
      workers.push_back(std::make_shared<SharedWorker>(board, config_));
    for (size_t i = 0; i < boards_.size(); ++i) {
      executors.push_back(std::make_unique<BoardExecutor>(workers, host_.can));
      absl::c_rotate(workers, workers.begin() + 1);
    }
  }
  return executors;
}

std::string Boards::NameOf(const std::string& path) const {
  return boards_.empty() ? path : kOnDevice + path;
}

std::string Boards::DigestOf(const std::string& name) const {
  if (boards_.empty() || !absl::StartsWith(name, kOnDevice)) return FileDigest(name);
  return AskAny(boards_, Packet::kDigest, name);
}

std::string Boards::Sha256Of(const std::string& name) const {
  return AskAny(boards_, Packet::kSha256, name);
}

std::vector<Machine> Boards::Machines() const {
  if (boards_.empty()) return {ThisMachine()};
  std::vector<Machine> machines;
  for (const auto& board : boards_) {
    if (const std::optional<Machine> machine = board->machine()) machines.push_back(*machine);
  }
  return machines;
}

std::vector<std::string> Boards::Notes() const {
  std::vector<std::string> notes;
  for (const auto& board : boards_) {
    if (std::string note = board->Note(); !note.empty()) notes.push_back(std::move(note));
  }
  return notes;
}

}  // namespace delcheck
