// From a bare shell on a board to a running relay. The worker is sent unless it is there.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "harness/execute/board/address.h"
#include "harness/execute/board/parcel.h"
#include "harness/execute/child_process.h"

namespace delcheck {

struct StartedRelay {
  std::unique_ptr<ChildProcess> process;  // The user's ssh or adb.
  std::string worker_folder;              // On the board.
  Parcel worker;
};

class Bootstrap {
 public:
  // Without a `bundle`, a board of our own kind gets `program`, and any other the bundle that
  // scripts/cross_build.sh has put beside it.
  Bootstrap(BoardAddress address, std::string program, std::string bundle);

  // `name` is for kRelayMark. Unavailable if the board did not answer, Aborted if it stopped to,
  // and otherwise another try will not help.
  absl::StatusOr<StartedRelay> Start(const std::string& name, double budget_seconds);

  const BoardAddress& address() const { return address_; }

 private:
  absl::StatusOr<Parcel> WorkerFor(const std::string& processor);

  const BoardAddress address_;
  const std::string program_;
  const std::string bundle_;
  std::optional<absl::StatusOr<Parcel>> usual_worker_;
};

}  // namespace delcheck
