#include "harness/execute/micro/link.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "harness/execute/post_mortem.h"

namespace delcheck {
namespace {

using micro::Kind;

constexpr size_t kKeptLogBytes = 16 << 10;
// A board that is still booting drops what it is sent.
constexpr double kSecondsBetweenHellos = 1;

// Allows for 9,600 baud with every byte escaped, and for a busy machine.
double LineSeconds(size_t bytes) { return 10 + static_cast<double>(bytes) / 480; }

absl::Status LineFault(const char* what) { return absl::DataLossError(what); }

}  // namespace

void AppendWord(Bytes& payload, uint32_t word) {
  for (int shift = 0; shift < 32; shift += 8) payload.push_back(word >> shift & 0xFF);
}

uint32_t PayloadReader::Word() {
  uint32_t word = 0;
  const absl::Span<const uint8_t> bytes = Take(micro::kWordBytes);
  for (size_t i = 0; i < bytes.size(); ++i) word |= uint32_t{bytes[i]} << (8 * i);
  return word;
}

absl::Span<const uint8_t> PayloadReader::Take(size_t size) {
  overrun_ |= size > rest_.size();
  return overrun_ ? absl::Span<const uint8_t>()
                  : std::exchange(rest_, rest_.subspan(size)).first(size);
}

absl::StatusOr<std::unique_ptr<RunnerLink>> RunnerLink::Open(Command command, double seconds) {
  command.talks_on_stdio = true;
  DELCHECK_ASSIGN_OR_RETURN(auto process, ChildProcess::Start(std::move(command)));
  // Crashes are routine here, and a core file for each would fill the disk.
  const rlimit no_core{};
  prlimit(process->pid(), RLIMIT_CORE, &no_core, nullptr);
  std::unique_ptr<RunnerLink> link(new RunnerLink(std::move(process)));
  absl::Status greeted = link->Greet(seconds);
  if (greeted.ok()) return link;
  if (absl::IsCancelled(greeted)) return greeted;

  std::string cause(greeted.message());
  if (absl::IsUnavailable(greeted)) {
    const Death death = AwaitDeath(link->process(), greeted);
    link->log_ += death.log;
    cause = absl::StrCat(death.ending.signalled ? "it died of signal " : "it exited with status ",
                         death.ending.code);
  }
  if (const std::string line = LastLines(link->TakeLog(), 1); !line.empty())
    absl::StrAppend(&cause, " (it printed: ", line, ")");
  return absl::FailedPreconditionError(cause);
}

absl::Status RunnerLink::Greet(double seconds) {
  since_asked_ = {};
  until_ = {0, seconds};
  // All have one sequence number, since a slow start may answer the first after the last was sent.
  ++sequence_;
  while (true) {
    Send(Kind::kHello, {});
    absl::StatusOr<RunnerAnswer> answer = Receive(kSecondsBetweenHellos);
    while (answer.ok() && answer->kind != Kind::kSizes) answer = Receive(kSecondsBetweenHellos);
    const absl::Status& status = answer.status();
    if (absl::IsOutOfRange(status))
      return absl::NotFoundError(absl::StrFormat("no runner answered within %.3g s", seconds));
    if (absl::IsDeadlineExceeded(status) || absl::IsDataLoss(status)) continue;
    DELCHECK_RETURN_IF_ERROR(status);
    PayloadReader sizes(answer->payload);
    room_for_model_ = sizes.Word();
    arena_ = sizes.Word();
    return room_for_model_ > 0 && arena_ > 0
               ? absl::OkStatus()
               : absl::FailedPreconditionError("the runner has no room for a model or an arena");
  }
}

absl::StatusOr<RunnerAnswer> RunnerLink::Ask(Kind kind, const Bytes& payload,
                                             const Deadline& deadline) {
  since_asked_ = {};
  until_ = deadline;
  ++sequence_;
  Send(kind, payload);
  absl::StatusOr<RunnerAnswer> answer = Receive(LineSeconds(payload.size()));
  // No kernel has run yet.
  if (absl::IsDeadlineExceeded(answer.status())) return LineFault("a request did not arrive");
  if (absl::IsUnavailable(answer.status())) return LineFault("the command ended between requests");
  DELCHECK_RETURN_IF_ERROR(answer.status());
  if (answer->kind != Kind::kWorking) return LineFault("a request was damaged or lost");

  answer = Receive(deadline.timeout_seconds);
  if (answer.ok() && answer->kind == Kind::kBooted)
    return absl::AbortedError("the runner restarted, as after a fault or a watchdog's reset");
  return answer;
}

void RunnerLink::Send(Kind kind, const Bytes& payload) {
  request_.clear();
  micro::FrameWriter writer(*this);
  writer.Begin({kind, sequence_, static_cast<uint32_t>(payload.size())});
  writer.Put(payload.data(), payload.size());
  writer.End();
  request_.push_back(micro::kMarker);  // Or the runner would wait for bytes that were lost.
  unsent_ = request_;
}

absl::StatusOr<RunnerAnswer> RunnerLink::Receive(double seconds) {
  const double latest_start = since_asked_.Seconds() + seconds;
  silence_ = absl::OkStatus();
  bool saw_damage = false;
  for (until_.timeout_seconds = latest_start; reader_.Seek();
       until_.timeout_seconds = latest_start) {
    micro::Header header;
    if (!reader_.Begin(header)) {
      saw_damage = true;
      continue;
    }
    if (header.version != micro::kProtocolVersion) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "the runner speaks version %d of the protocol, and this delcheck version %d; build the "
          "firmware with this delcheck's headers",
          header.version, micro::kProtocolVersion));
    }
    RunnerAnswer answer{header.kind};
    // In pieces, since the length may come from tensors that a kernel has overwritten.
    while (const size_t piece = std::min<size_t>(reader_.left(), 1024)) {
      until_.timeout_seconds = since_asked_.Seconds() + LineSeconds(piece);
      answer.payload.resize(answer.payload.size() + piece);
      reader_.Get(&answer.payload.back() + 1 - piece, piece);
    }
    const bool is_awaited = header.sequence == sequence_ || header.kind == Kind::kBooted;
    if (reader_.End() && is_awaited) return answer;
    if (is_awaited && (silence_.ok() || absl::IsDeadlineExceeded(silence_)))
      return LineFault("an answer was damaged");
  }
  return saw_damage && absl::IsDeadlineExceeded(silence_) ? LineFault("an answer was damaged")
                                                          : silence_;
}

std::string RunnerLink::TakeLog() { return std::exchange(log_, "") + process_->TakeOutput(); }

size_t RunnerLink::Read(uint8_t* bytes, size_t capacity) {
  if (unread_.empty() && silence_.ok()) {
    // A flood of logs must not put the deadline off.
    const double now = since_asked_.Seconds();
    const Deadline left{until_.timeout_seconds - now, until_.budget_seconds - now};
    received_.clear();
    silence_ = process_->Converse(unsent_, left, [&](absl::Span<const uint8_t> more) {
      received_.insert(received_.end(), more.begin(), more.end());
      return left.timeout_seconds >= 0 && left.budget_seconds >= 0;
    });
    unread_ = received_;
  }
  const size_t count = std::min(capacity, unread_.size());
  std::copy_n(unread_.begin(), count, bytes);
  unread_.remove_prefix(count);
  return count;
}

void RunnerLink::Write(const uint8_t* bytes, size_t size) {
  request_.insert(request_.end(), bytes, bytes + size);
}

void RunnerLink::Overhear(uint8_t byte) {
  if (log_.size() == 2 * kKeptLogBytes) log_.erase(0, kKeptLogBytes);
  log_ += static_cast<char>(byte);
}

}  // namespace delcheck
