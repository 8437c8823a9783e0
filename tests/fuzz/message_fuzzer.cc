// What comes from a worker or a board, and what goes there. The input is a message's parts, with a
// mark between them, so that a part can grow without its length being mended.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "harness/execute/board/packet.h"
#include "harness/host/message.h"
#include "tests/fuzz/fuzzer.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace delcheck {
namespace {

constexpr char kMark[] = "<part>";

std::vector<Message> SoundMessages() {
  Case test_case = SmallestCase();
  test_case.neighbours = {{"other", {{"key", "value"}}}};
  test_case.loop_start = 1;
  Observation seen;
  seen.steps = {
      {kTfLiteError, "init", {{0, 0, {0}}}, true, true, test_case.input_sets.front(), 1, 2}};
  seen.findings = {{Rule::kCrash, "it died"}};
  seen.unwritten_output = seen.findings.front();
  seen.gap = {GapCause::kBudget, "why", "example"};
  seen.libraries = seen.notes = {"text"};
  Bytes packet = FramePacket(PackObservation(seen));
  return {EncodeObservation(seen), EncodeOrder(test_case, 1, "plugins", nullptr),
          EncodeGreeting({test_case.neighbours.front(), test_case.neighbours}),
          EncodeBurst({Frame(EncodeOrder(test_case, 1, "plugins", nullptr))}),
          **TakeMessage(packet)};
}

void Read(Bytes received) {
  Bytes copy = received;
  if (const auto packet = TakePacket(copy); packet.ok() && packet->has_value())
    UnpackObservation(**packet).IgnoreError();
  const auto message = TakeMessage(received);
  if (!message.ok() || !message->has_value()) return;
  DecodeGreeting(**message).IgnoreError();
  DecodeOrder(**message).IgnoreError();
  for (const Message& order : DecodeBurst(**message)) DecodeOrder(order).IgnoreError();
  if (const auto seen = DecodeObservation(**message); seen.ok())
    Insist(DecodeObservation(EncodeObservation(*seen)).ok(),
           "a relay can pass on what it has read");
}

}  // namespace
}  // namespace delcheck

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  delcheck::Message parts;
  for (const absl::string_view part :
       absl::StrSplit(std::string(data, data + size), delcheck::kMark))
    parts.emplace_back(part.begin(), part.end());
  delcheck::Read(delcheck::Frame(parts));
  delcheck::Read({data, data + size});
  return 0;
}

// No command writes messages that could be seeds.
DELCHECK_FUZZER_HOOK size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                                    unsigned int seed) {
  static const std::vector<delcheck::Message> sound = delcheck::SoundMessages();
  if (seed % 1000 >= sound.size()) return LLVMFuzzerMutate(data, size, max_size);
  const std::string text = absl::StrJoin(
      sound[seed % 1000], delcheck::kMark,
      [](std::string* out, const delcheck::Bytes& part) { out->append(part.begin(), part.end()); });
  return std::copy_n(text.begin(), std::min(text.size(), max_size), data) - data;
}
