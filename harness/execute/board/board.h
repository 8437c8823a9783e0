// A board, over all the connections that it takes. Safe to use from several threads.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/machine.h"
#include "harness/cases/run_config.h"
#include "harness/execute/board/bootstrap.h"
#include "harness/execute/board/connection.h"

namespace delcheck {

class Board {
 public:
  // The sessions of one process share a board, and its connection.
  static std::shared_ptr<Board> At(const BoardAddress& address, const RunConfig& config);

  Board(const BoardAddress& address, const RunConfig& config);

  // The connection that stands, or else a new one. A board that has been reached is waited for,
  // then reset if there is a command for that, and then given up for good.
  absl::StatusOr<std::shared_ptr<Connection>> Connect(double budget_seconds);

  const std::string& url() const { return bootstrap_.address().url; }
  bool is_given_up() const { return is_given_up_; }
  int NewSlot() { return ++last_slot_; }

  // Of cases that take it down, which must not run again.
  void Ban(const std::string& case_id);
  bool Bans(const std::string& case_id) const;

  // Both are empty if it has never been reached.
  std::optional<Machine> machine() const;
  std::string Note() const;

 private:
  absl::Status TryOnce(double budget_seconds);
  absl::Status TryFirst(double budget_seconds);
  absl::Status TryAgain(double budget_seconds);
  absl::Status TryForAWhile(double budget_seconds);

  const double patience_seconds_;
  const std::vector<std::string> reset_command_;
  const std::string run_name_;
  std::atomic<int> last_slot_ = kFileSlot;
  std::atomic<bool> is_given_up_ = false;

  mutable std::mutex banned_mutex_;
  std::set<std::string> banned_;

  mutable std::mutex mutex_;  // Guards the rest.
  Bootstrap bootstrap_;
  std::shared_ptr<Connection> connection_;
  std::string connection_name_;
  absl::Status why_given_up_;
  std::string boot_;
  Machine machine_;
  int tries_ = 0;
  int reconnections_ = 0;
};

}  // namespace delcheck
