// What passes between the workstation and the relay on a board. One connection carries the requests
// for several slots. Each slot answers its own in order, under their numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/executor.h"
#include "harness/cases/observation.h"
#include "harness/host/message.h"

namespace delcheck {

inline constexpr char kRelayArgument[] = "--delcheck-relay";
// The relay's first line, after which there are only packets. It ends in the protocol's version.
inline constexpr char kRelayBanner[] = "delcheck-relay ";
inline constexpr int kRelayVersion = 3;
// In the environment of a relay and of all that it starts, with the connection's name.
inline constexpr char kRelayMark[] = "DELCHECK_RELAY=";

// It has no worker, and serves the files.
inline constexpr int kFileSlot = 0;

struct Packet {
  // The comments give the fields, and after an arrow those of the answer.
  enum Kind {
    kBeat,
    kBye,
    // To the file slot.
    kHello,   // This run, this connection, the previous or "" -> boot, previous vanished, and the
              // fields of a Machine.
    kDigest,  // Path -> digest.
    kSha256,  // Path -> hash.
    kFind,    // Name, version, and a path and digest for each file -> folder, the missing paths.
    kWrite,   // Path, whether it is the first part, whether the last. The body holds the bytes.
    // To a worker's slot. The first field of each but kOpen and kRestart is the budget.
    kOpen,   // Memory limit or "", whether it is timed. The body is a greeting.
    kStart,  // -> an observation.
    kClaim,  // Starts, and keeps the other slots waiting until its next request is done.
    kRun,    // Budget, timeout, overdue, the case's id, whether it is sent ahead. Of an order.
    kRestart,
    // Answers.
    kDone,
    kFailed,   // Why.
    kDropped,  // It did not run, and neither will the rest of its epoch.
    kLost,     // Never sent: the connection has ended.
  };

  Kind kind = kDone;
  std::vector<std::string> fields;
  Message body;
  int slot = kFileSlot;
  int64_t number = 0;
  // A death ends it. The workstation starts the next once it has heard of that.
  int64_t epoch = 0;

  // Empty, zero or false if there is no such field.
  std::string Text(size_t field) const { return field < fields.size() ? fields[field] : ""; }
  double Number(size_t field) const;
  bool Flag(size_t field) const { return Number(field) != 0; }
};

std::string NumberField(double number);
inline std::string FlagField(bool flag) { return flag ? "1" : "0"; }

Bytes FramePacket(Packet packet);
// As TakeMessage.
absl::StatusOr<std::optional<Packet>> TakePacket(Bytes& received);

// With what the executor has added to the worker's own words.
Packet PackObservation(Observation observation);
absl::StatusOr<Observation> UnpackObservation(const Packet& packet);

}  // namespace delcheck
