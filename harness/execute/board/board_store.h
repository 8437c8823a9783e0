// The private folder on a board, as its relay keeps it:
//
//   workers/VERSION/      delcheck itself
//   files/NAME/VERSION/   a parcel
//   runs/RUN/CONNECTION   locked while that relay lives, and not empty if it saw its own end coming
#pragma once

#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "harness/execute/board/packet.h"

namespace delcheck {

class BoardStore {
 public:
  explicit BoardStore(const std::string& top) : top_(top) {}

  // Of a request to the file slot.
  absl::StatusOr<Packet> Answer(const Packet& request);

  // Leaves word for the next relay that the board has outlived the connection.
  void NoteEnd() const;
  // No other relay of this run will follow.
  void ForgetRun() const;

 private:
  Packet Greet(const Packet& hello);
  Packet Find(const Packet& request);
  absl::Status Write(const Packet& request);
  // Marks a version as used, and removes those beside it that have not been for longest.
  void Use(const std::filesystem::path& version, size_t most_kept);

  const std::filesystem::path top_;
  std::filesystem::path run_;
  Descriptor sign_of_life_;
  std::set<std::filesystem::path> used_;
  std::ofstream part_;
};

}  // namespace delcheck
