#include "harness/execute/board/board.h"

#include <algorithm>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/interruption.h"
#include "base/pause.h"
#include "base/status_macros.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "harness/execute/device_guard.h"
#include "harness/execute/external_command.h"
#include "harness/execute/worker_executor.h"

namespace delcheck {
namespace {

constexpr double kWakeSeconds = 10;
// A worker that cannot start looks much like a connection that was cut while it did.
constexpr int kFirstTries = 3;

std::string NewRunName() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random(), absl::kZeroPad8), absl::Hex(random(), absl::kZeroPad8));
}

}  // namespace

std::shared_ptr<Board> Board::At(const BoardAddress& address, const RunConfig& config) {
  static std::mutex mutex;
  static auto* const boards = new std::map<std::string, std::weak_ptr<Board>>;
  const std::lock_guard lock(mutex);
  std::weak_ptr<Board>& known = (*boards)[address.url];
  std::shared_ptr<Board> board = known.lock();
  if (board == nullptr) known = board = std::make_shared<Board>(address, config);
  return board;
}

Board::Board(const BoardAddress& address, const RunConfig& config)
    : patience_seconds_(config.reconnect_seconds),
      reset_command_(config.reset_command),
      run_name_(NewRunName()),
      bootstrap_(address, WorkerProgram(config), config.board_worker) {}

absl::StatusOr<std::shared_ptr<Connection>> Board::Connect(double budget_seconds) {
  const Stopwatch stopwatch;
  const std::lock_guard lock(mutex_);
  if (is_given_up_) return why_given_up_;
  if (connection_ != nullptr && !connection_->is_lost()) return connection_;

  const bool is_first = connection_ == nullptr;
  const double left = budget_seconds - stopwatch.Seconds();
  const absl::Status status = is_first ? TryFirst(left) : TryAgain(left);
  if (status.ok()) return connection_;
  if (interrupted) return absl::CancelledError(Interrupted().why);
  // A board that was away for the rest of the budget has cost cases that could have been checked.
  if (is_first && stopwatch.Seconds() >= budget_seconds)
    return absl::OutOfRangeError(BudgetSpent().why);
  is_given_up_ = true;
  return why_given_up_ = absl::FailedPreconditionError(
             is_first ? absl::StrCat("cannot use ", url(), ": ", status.message())
                      : absl::StrCat(url(), " did not come back: ", status.message()));
}

absl::Status Board::TryOnce(double budget_seconds) {
  const std::string name = absl::StrCat(run_name_, "-", ++tries_);
  const Stopwatch stopwatch;
  DELCHECK_ASSIGN_OR_RETURN(StartedRelay relay, bootstrap_.Start(name, budget_seconds));
  auto fresh = std::make_shared<Connection>(std::move(relay));
  const absl::StatusOr<Packet> hello = fresh->Ask(
      {Packet::kHello, {run_name_, name, connection_name_}}, budget_seconds - stopwatch.Seconds());
  if (!hello.ok()) return absl::AbortedError(hello.status().message());
  if (connection_ != nullptr) {
    connection_->ended_with_the_board = hello->Text(0) != boot_ || hello->Flag(1);
    ++reconnections_;
  }
  connection_ = std::move(fresh);
  connection_name_ = name;
  boot_ = hello->Text(0);
  machine_ = {hello->Text(2), hello->Text(3), hello->Text(4), static_cast<int>(hello->Number(5))};
  return absl::OkStatus();
}

absl::Status Board::TryFirst(double budget_seconds) {
  const Stopwatch stopwatch;
  const std::vector<std::string>& wake = bootstrap_.address().wake;
  absl::Status status = TryOnce(budget_seconds);
  if (absl::IsUnavailable(status) && !wake.empty() && RunToEnd(wake, kWakeSeconds).ok())
    status = TryOnce(budget_seconds - stopwatch.Seconds());
  for (int tries = 1; absl::IsAborted(status) && tries < kFirstTries; ++tries) {
    status = TryOnce(budget_seconds - stopwatch.Seconds());
    if (absl::IsUnavailable(status)) status = TryForAWhile(budget_seconds - stopwatch.Seconds());
  }
  return status;
}

absl::Status Board::TryAgain(double budget_seconds) {
  const Stopwatch stopwatch;
  absl::Status status = TryForAWhile(budget_seconds);
  const auto left = [&] { return budget_seconds - stopwatch.Seconds(); };
  if (status.ok() || reset_command_.empty() || interrupted || left() <= 0) return status;
  const absl::Status reset = ResetDevice(reset_command_, url(), left());
  if (reset.ok()) return TryForAWhile(left());
  return absl::AbortedError(absl::StrCat("the reset failed (", reset.message(), ")"));
}

absl::Status Board::TryForAWhile(double budget_seconds) {
  constexpr double kLongestPauseSeconds = 3;
  const Stopwatch stopwatch;
  const std::vector<std::string>& wake = bootstrap_.address().wake;
  for (double pause = 0.1;; pause = std::min(2 * pause, kLongestPauseSeconds)) {
    absl::Status status = TryOnce(budget_seconds - stopwatch.Seconds());
    const double left = std::min(patience_seconds_, budget_seconds) - stopwatch.Seconds();
    if (status.ok() || interrupted || left <= 0) return status;
    Pause(std::min(pause, left));
    if (!wake.empty()) RunToEnd(wake, std::min(kWakeSeconds, left)).IgnoreError();
  }
}

void Board::Ban(const std::string& case_id) {
  const std::lock_guard lock(banned_mutex_);
  banned_.insert(case_id);
}

bool Board::Bans(const std::string& case_id) const {
  const std::lock_guard lock(banned_mutex_);
  return banned_.count(case_id) > 0;
}

std::optional<Machine> Board::machine() const {
  const std::lock_guard lock(mutex_);
  return connection_ == nullptr ? std::nullopt : std::optional(machine_);
}

std::string Board::Note() const {
  const std::lock_guard lock(mutex_);
  if (connection_ == nullptr) return "";
  std::string note = absl::StrCat("it ran on ", url(), " (", Printable(machine_.system), ")");
  if (reconnections_ > 0)
    absl::StrAppend(&note, ", with ", Counted(reconnections_, "reconnection"));
  if (is_given_up_) absl::StrAppend(&note, "; ", why_given_up_.message());
  return note;
}

}  // namespace delcheck
