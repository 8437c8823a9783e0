#include "harness/execute/board/packet.h"

#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"

namespace delcheck {
namespace {

enum ObservationField { kWorkerDied, kDiedBetweenCalls, kLog, kFirstLibrary };

std::string TextOf(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }
Bytes BytesOf(const std::string& text) { return {text.begin(), text.end()}; }

}  // namespace

double Packet::Number(size_t field) const {
  double value = 0;
  return absl::SimpleAtod(Text(field), &value) ? value : 0;
}

std::string NumberField(double number) { return absl::StrFormat("%.17g", number); }

// The parts are a line of numbers, the fields and the body.
Bytes FramePacket(Packet packet) {
  Message message = {BytesOf(absl::StrCat(packet.kind, " ", packet.slot, " ", packet.number, " ",
                                          packet.epoch, " ", packet.fields.size()))};
  for (const std::string& field : packet.fields) message.push_back(BytesOf(field));
  absl::c_move(packet.body, std::back_inserter(message));
  return Frame(message);
}

absl::StatusOr<std::optional<Packet>> TakePacket(Bytes& received) {
  DELCHECK_ASSIGN_OR_RETURN(std::optional<Message> message, TakeMessage(received));
  if (!message) return std::nullopt;
  const std::vector<std::string> words = absl::StrSplit(TextOf(message->front()), ' ');
  Packet packet;
  uint32_t kind = 0;
  size_t fields = 0;
  if (words.size() != 5 || !absl::SimpleAtoi(words[0], &kind) || kind >= Packet::kLost ||
      !absl::SimpleAtoi(words[1], &packet.slot) || !absl::SimpleAtoi(words[2], &packet.number) ||
      !absl::SimpleAtoi(words[3], &packet.epoch) || !absl::SimpleAtoi(words[4], &fields) ||
      fields >= message->size()) {
    return absl::DataLossError("malformed packet");
  }
  packet.kind = static_cast<Packet::Kind>(kind);
  for (size_t i = 1; i < message->size(); ++i) {
    if (i <= fields) {
      packet.fields.push_back(TextOf((*message)[i]));
    } else {
      packet.body.push_back(std::move((*message)[i]));
    }
  }
  return packet;
}

Packet PackObservation(Observation observation) {
  Packet packet{Packet::kDone,
                {FlagField(observation.worker_died), FlagField(observation.died_between_calls),
                 std::exchange(observation.log, "")}};
  for (const auto& [path, digest] : observation.library_digests)
    packet.fields.insert(packet.fields.end(), {path, digest});
  packet.body = EncodeObservation(observation);
  return packet;
}

absl::StatusOr<Observation> UnpackObservation(const Packet& packet) {
  DELCHECK_ASSIGN_OR_RETURN(Observation observation, DecodeObservation(packet.body));
  observation.worker_died = packet.Flag(kWorkerDied);
  observation.died_between_calls = packet.Flag(kDiedBetweenCalls);
  observation.log = packet.Text(kLog);
  observation.libraries.clear();  // Those paths mean nothing here.
  for (size_t i = kFirstLibrary; i + 1 < packet.fields.size(); i += 2)
    observation.library_digests.emplace_back(packet.fields[i], packet.fields[i + 1]);
  return observation;
}

}  // namespace delcheck
