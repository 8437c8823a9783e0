// One connection to the relay on a board, for as long as it lasts. Safe to use from several
// threads.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "harness/execute/board/bootstrap.h"
#include "harness/execute/board/packet.h"
#include "harness/execute/board/packet_stream.h"
#include "harness/execute/board/parcel.h"

namespace delcheck {

class Connection {
 public:
  explicit Connection(StartedRelay relay);
  ~Connection();

  // Does not wait. The answer is kLost if the connection ends first.
  std::future<Packet> Post(Packet request);
  // False if Ctrl-C was pressed, or the budget has been spent, before the answer came.
  static bool Await(const std::future<Packet>& answer, double budget_seconds);
  // An answer that is kDone. Unavailable if the connection has ended.
  absl::StatusOr<Packet> Ask(Packet request, double budget_seconds);

  // Makes a file of the workstation available on the board, and returns its path there. It is sent
  // only if the board lacks those contents, and is read once for each connection. Errors as Ask's.
  absl::StatusOr<std::string> Send(const std::string& path, double budget_seconds);
  // The same for a shared library, with those that belong to it.
  absl::StatusOr<std::string> SendLibrary(const std::string& path, double budget_seconds);
  // The workstation's path for a file that was sent, and "device:PATH" for any other.
  std::string NameOf(const std::string& board_path) const;

  bool is_lost() const { return is_lost_; }
  // Known once the next connection stands: the board restarted, or its relay was killed.
  std::atomic<bool> ended_with_the_board = false;

 private:
  using Packer = absl::StatusOr<Parcel> (*)(const std::string& path);

  void Listen();
  absl::StatusOr<std::string> SendOnce(const std::string& path, Packer pack, double budget_seconds);
  absl::Status Upload(const std::string& source, const std::string& target, double budget_seconds);
  void NoteSources(const Parcel& parcel, const std::string& folder);

  const std::unique_ptr<ChildProcess> process_;
  PacketStream stream_{process_->channel(), process_->channel()};
  std::atomic<bool> is_lost_ = false;
  std::future<void> listener_;

  std::mutex sending_mutex_;                 // Guards the next.
  std::map<std::string, std::string> sent_;  // Paths there, by the paths here.

  mutable std::mutex mutex_;  // Guards the rest.
  std::map<std::string, std::string> sources_;
  std::map<int64_t, std::promise<Packet>> awaited_;
  int64_t last_number_ = 0;
};

}  // namespace delcheck
