#include "harness/host/outbox.h"

#include <sys/resource.h>

#include <algorithm>
#include <optional>

#include "base/status_macros.h"
#include "harness/host/message.h"

namespace delcheck {

bool OutboxFits() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof(SharedMemory);
}

bool Outbox::Add(const Observation& observation) {
  const Bytes frame = Frame(EncodeObservation(observation));
  const size_t used = used_;
  if (used + frame.size() > frames_.size()) return false;
  std::copy(frame.begin(), frame.end(), frames_.begin() + used);
  used_ = used + frame.size();
  return true;
}

absl::StatusOr<std::vector<Observation>> Outbox::TakeAll() {
  absl::Span<const uint8_t> unread = absl::MakeConstSpan(frames_).subspan(0, used_.exchange(0));
  std::vector<Observation> observations;
  while (!unread.empty()) {
    DELCHECK_ASSIGN_OR_RETURN(const std::optional<Message> answer, TakeMessage(unread));
    if (!answer) return absl::DataLossError("malformed frame");
    DELCHECK_ASSIGN_OR_RETURN(observations.emplace_back(), DecodeObservation(*answer));
  }
  return observations;
}

}  // namespace delcheck
