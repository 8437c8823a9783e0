// What a runner answers while a case is played on it. The input is a series of a kind, a sequence
// number, a length and a payload. They are sent as sound frames, but kind 0 goes on the line as it
// is.
#include <algorithm>
#include <utility>

#include "harness/execute/micro/play.h"
#include "tests/fuzz/fuzzer.h"

namespace delcheck {
namespace {

class Recording final : public micro::Line {
 public:
  void Add(micro::Kind kind, uint16_t sequence, const Bytes& payload) {
    micro::FrameWriter writer(*this);
    writer.Begin({kind, sequence, static_cast<uint32_t>(payload.size())});
    writer.Put(payload.data(), payload.size());
    writer.End();
  }

  size_t Read(uint8_t* /*bytes*/, size_t /*capacity*/) override { return 0; }
  void Write(const uint8_t* more, size_t size) override {
    bytes.insert(bytes.end(), more, more + size);
  }

  Bytes bytes;
};

void Play(const uint8_t* next, const uint8_t* end) {
  Recording line;
  line.Add(micro::Kind::kSizes, 1, {0, 0, 1, 0, 0, 0, 1, 0});
  while (end - next >= 3) {
    const Bytes payload(next + 3, next + std::min<ptrdiff_t>(3 + next[2], end - next));
    next[0] == 0 ? line.Write(payload.data(), payload.size())
                 : line.Add(static_cast<micro::Kind>(next[0]), next[1], payload);
    next += 3 + payload.size();
  }
  // Silence would take longer to end the case.
  for (int i = 0; i < 4; ++i) line.Add(micro::Kind::kBooted, 0, {});
  // It goes on listening, or our requests would find the line closed.
  const auto link = RunnerLink::Open({{"sh", "-c", R"(cat "$0" && exec cat >/dev/null)",
                                       AsFile("line", line.bytes.data(), line.bytes.size())}},
                                     10);
  Insist(link.ok(), "a runner that greets is taken");
  const auto seen =
      PlayOnRunner(SmallestCase(), **link, {/*timeout_seconds=*/1, /*budget_seconds=*/0.005});
  if (!seen.ok()) return;
  for (const StepResult& step : seen->steps) {
    for (const Array& output : step.outputs)
      Insist(output.bytes.size() == 4 * ElementCount(output.shape), "an output fills its shape");
  }
}

}  // namespace
}  // namespace delcheck

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  delcheck::Play(data, data + size);
  return 0;
}
