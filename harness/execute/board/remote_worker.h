// One worker on a board. A lost connection is made again, and the case repeated.
#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/executor.h"
#include "harness/cases/run_config.h"
#include "harness/execute/board/board.h"

namespace delcheck {

// The public functions are those of Executor and Pipeline.
class RemoteWorker {
 public:
  RemoteWorker(std::shared_ptr<Board> board, RunConfig config);
  ~RemoteWorker();

  absl::StatusOr<Observation> Start(double budget_seconds);
  Observation Run(const Case& test_case, const Deadline& deadline);
  void Restart();

  bool HasRoom();
  void SendAhead(const std::shared_ptr<const Case>& test_case, const Deadline& deadline);
  bool Holds(const Case& test_case);

  const Board& board() const { return *board_; }

 private:
  struct Sent {
    std::weak_ptr<const Case> test_case;
    const Case* address = nullptr;  // Means nothing once that has expired.
    double timeout_seconds = 0;
    size_t bytes = 0;
    std::future<Packet> answer;
    std::optional<Observation> observation;  // Takes the answer's place.
  };

  // Connects, and sends what the worker needs. After a loss, it waits until the delegate loads.
  absl::Status Attach(double budget_seconds);
  absl::Status OpenSlot(double budget_seconds);
  absl::StatusOr<Observation> AskToStart(Packet::Kind kind, double budget_seconds);
  Packet Request(Packet::Kind kind, std::vector<std::string> fields = {}) const;

  void Post(const std::shared_ptr<const Case>& test_case, const Deadline& deadline, bool is_ahead);
  std::deque<Sent>::iterator Find(const Case& test_case);
  // Takes in the answers that have come, and forgets the cases that will get none.
  void Collect();
  // Absent if the case did not run, or its answer was lost.
  std::optional<Observation> Receive(const Case& test_case, const Deadline& deadline);
  absl::StatusOr<Observation> Read(const Packet& answer);
  Observation Deliver(Observation observation);
  Observation NotRunFor(const absl::Status& cause) const;

  const std::shared_ptr<Board> board_;
  const RunConfig config_;
  const int slot_ = board_->NewSlot();
  std::shared_ptr<Connection> connection_;          // On which the slot is open.
  std::map<std::string, std::string> names_there_;  // Of both delegates.
  bool is_running_ = false;
  bool has_loaded_ = false;  // Ever.

  int64_t epoch_ = 0;
  std::deque<Sent> sent_;
  double usual_seconds_ = 0.005;  // Of a recent case.
  // Any of the cases that were under way may have taken the board down, so as many run alone.
  size_t lost_cases_ = 0;
  size_t suspects_ = 0;
  // Also of cases that were sent ahead in vain, since a worker tells of each only once.
  std::vector<std::pair<std::string, std::string>> untold_libraries_;
};

}  // namespace delcheck
