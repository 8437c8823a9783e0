// Packets in both directions at once. Each end shows that it lives, so that a pulled cable or a
// frozen board is noticed, and is never mistaken for a case that hangs.
#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "harness/execute/board/packet.h"

namespace delcheck {

class PacketStream {
 public:
  // The descriptors may be the same, and stay the caller's. SIGPIPE is the caller's to see to.
  PacketStream(int in, int out);

  // Both are for any thread, and never wait.
  void Send(Packet packet);
  void Stop() {
    stopped_ = true;
    Wake();
  }

  // Until the other end closes, falls silent or says goodbye, which alone gives true. `goes_on` is
  // asked about once a second, if not more often.
  bool Run(const std::function<void(Packet)>& receive, const std::function<bool()>& goes_on);

 private:
  void Wake() const { eventfd_write(waker_.get(), 1); }
  // False if the other end is gone.
  bool Flush();
  bool HasUnsent();

  const int in_;
  const int out_;
  const Descriptor waker_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;  // Guards the rest.
  std::deque<Bytes> unsent_;
  size_t offset_ = 0;  // In the first of those.
};

}  // namespace delcheck
