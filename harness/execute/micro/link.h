// Our end of the line to a runner: see micro_runner/protocol.h.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/bytes.h"
#include "base/stopwatch.h"
#include "harness/execute/child_process.h"
#include "micro_runner/protocol.h"

namespace delcheck {

struct RunnerAnswer {
  micro::Kind kind = micro::Kind::kDone;
  Bytes payload;
};

void AppendWord(Bytes& payload, uint32_t word);

// Takes a payload apart. What it lacks reads as nothing, and leaves the reader overrun.
class PayloadReader {
 public:
  explicit PayloadReader(const Bytes& payload) : rest_(payload) {}

  uint32_t Word();
  absl::Span<const uint8_t> Take(size_t size);
  bool overrun() const { return overrun_; }

 private:
  absl::Span<const uint8_t> rest_;
  bool overrun_ = false;
};

class RunnerLink final : private micro::Line {
 public:
  // Starts the command, and waits for a runner of our version to answer, as after a boot.
  static absl::StatusOr<std::unique_ptr<RunnerLink>> Open(Command command, double seconds);

  // The timeout is for the kernels alone: a slow line gets time by the byte. Errors are those of
  // ChildProcess::Exchange, and Aborted if the runner restarted while its kernels ran, and DataLoss
  // if the line lost or changed something.
  absl::StatusOr<RunnerAnswer> Ask(micro::Kind kind, const Bytes& payload,
                                   const Deadline& deadline);

  // What came outside of frames, and on standard error, since the previous call.
  std::string TakeLog();

  ChildProcess& process() { return *process_; }
  uint32_t room_for_model() const { return room_for_model_; }
  uint32_t arena() const { return arena_; }

 private:
  explicit RunnerLink(std::unique_ptr<ChildProcess> process) : process_(std::move(process)) {}

  absl::Status Greet(double seconds);
  void Send(micro::Kind kind, const Bytes& payload);
  // The next frame that answers the latest request or tells of a boot, if one starts in time.
  absl::StatusOr<RunnerAnswer> Receive(double seconds);

  size_t Read(uint8_t* bytes, size_t capacity) override;
  void Write(const uint8_t* bytes, size_t size) override;
  void Overhear(uint8_t byte) override;

  const std::unique_ptr<ChildProcess> process_;
  micro::FrameReader reader_{*this};
  uint32_t room_for_model_ = 0;
  uint32_t arena_ = 0;
  uint16_t sequence_ = 0;

  Bytes request_;
  absl::Span<const uint8_t> unsent_;
  Bytes received_;
  absl::Span<const uint8_t> unread_;
  std::string log_;

  Stopwatch since_asked_;
  Deadline until_;        // Both count from the request.
  absl::Status silence_;  // Why Read gave nothing.
};

}  // namespace delcheck
