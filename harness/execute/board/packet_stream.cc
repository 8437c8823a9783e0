#include "harness/execute/board/packet_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "base/stopwatch.h"

namespace delcheck {
namespace {

constexpr int kBeatMilliseconds = 1000;
// Our own beats are counted, and not seconds, since this process may have been suspended.
constexpr int kMostUnansweredBeats = 30;

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

PacketStream::PacketStream(int in, int out) : in_(in), out_(out) {
  for (const int end : {in, out}) fcntl(end, F_SETFL, fcntl(end, F_GETFL) | O_NONBLOCK);
}

void PacketStream::Send(Packet packet) {
  Bytes frame = FramePacket(std::move(packet));
  const std::lock_guard lock(mutex_);
  unsent_.push_back(std::move(frame));
  if (unsent_.size() == 1) Wake();
}

bool PacketStream::HasUnsent() {
  const std::lock_guard lock(mutex_);
  return !unsent_.empty();
}

bool PacketStream::Flush() {
  const std::lock_guard lock(mutex_);
  for (; !unsent_.empty(); unsent_.pop_front(), offset_ = 0) {
    const Bytes& frame = unsent_.front();
    const ssize_t count = write(out_, frame.data() + offset_, frame.size() - offset_);
    if (count < 0) return WouldBlock();
    offset_ += count;
    if (offset_ < frame.size()) break;
  }
  return true;
}

bool PacketStream::Run(const std::function<void(Packet)>& receive,
                       const std::function<bool()>& goes_on) {
  Bytes chunk(64 << 10);
  Bytes received;
  Stopwatch since_beat;
  int unanswered_beats = 0;
  bool has_heard = false;  // Before that, the other end may still be reading lines.
  while (!stopped_ && goes_on() && Flush()) {
    std::array<pollfd, 3> watched{
        {{in_, POLLIN, 0}, {waker_.get(), POLLIN, 0}, {HasUnsent() ? out_ : -1, POLLOUT, 0}}};
    poll(watched.data(), watched.size(), kBeatMilliseconds);
    if (eventfd_t ignored = 0; watched[1].revents != 0) eventfd_read(waker_.get(), &ignored);

    if (watched[0].revents != 0) {
      const ssize_t count = read(in_, chunk.data(), chunk.size());
      if (count == 0 || (count < 0 && !WouldBlock())) return false;
      if (count > 0) received.insert(received.end(), chunk.begin(), chunk.begin() + count);
      has_heard = true;
      unanswered_beats = 0;
    }
    while (true) {
      absl::StatusOr<std::optional<Packet>> packet = TakePacket(received);
      if (!packet.ok()) return false;
      if (!packet->has_value()) break;
      if ((*packet)->kind == Packet::kBye) return true;
      if ((*packet)->kind != Packet::kBeat) receive(**std::move(packet));
    }
    if (since_beat.Seconds() * 1000 < kBeatMilliseconds) continue;
    since_beat = {};
    if (++unanswered_beats > kMostUnansweredBeats) return false;
    if (has_heard) Send({Packet::kBeat});
  }
  return false;
}

}  // namespace delcheck
