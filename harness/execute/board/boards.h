// The boards that --device names, as a session sees them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/machine.h"
#include "harness/cases/executor.h"
#include "harness/cases/run_config.h"
#include "harness/execute/hosts.h"

namespace delcheck {

class Board;

// Before a path, it names a file on the board.
inline constexpr char kOnDevice[] = "device:";

// Refuses what cannot run on boards, or only there. It connects to none.
absl::Status CheckDevices(const RunConfig& config, const HostInfo& host);

class Boards {
 public:
  // Both must outlive it. Nothing is connected before it is needed.
  Boards(const RunConfig& config, const HostInfo& host);

  size_t size() const { return boards_.size(); }

  // `jobs` executors for each board, the first of every board first. Without boards, the host's
  // own.
  std::vector<std::unique_ptr<Executor>> OpenExecutors() const;

  // The name of the file that a worker finds at a path: "device:PATH" where there are boards.
  std::string NameOf(const std::string& path) const;
  // As FileDigest, and also for such a name.
  std::string DigestOf(const std::string& name) const;
  // Of such a name.
  std::string Sha256Of(const std::string& name) const;

  // Those that have run workers: the boards, or else this one.
  std::vector<Machine> Machines() const;

  // For each board, what machine it is and how its connection fared.
  std::vector<std::string> Notes() const;

 private:
  const RunConfig& config_;
  const HostInfo& host_;
  std::vector<std::shared_ptr<Board>> boards_;
};

}  // namespace delcheck
