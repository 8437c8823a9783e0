// The runner behind `micro:command`. It is built into firmware once, and then takes models over a
// line. It needs no heap, no exceptions and no tflite-micro; tflite_micro.h ties it to that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "micro_runner/protocol.h"

namespace delcheck::micro {

struct Memory {
  uint8_t* bytes = nullptr;
  size_t size = 0;
};

struct TensorView {
  Memory data;
  const int* dims = nullptr;
  int rank = 0;
};

// What is under test. It holds one model at a time.
class Runtime {
 public:
  // Both are aligned to 16 bytes, and stay until Unload, which also follows a failure.
  virtual bool Load(Memory model, Memory arena, int resource_variables) = 0;
  virtual bool Invoke() = 0;
  virtual void Unload() = 0;

  virtual size_t inputs() = 0;
  virtual size_t outputs() = 0;
  virtual TensorView Input(size_t index) = 0;
  virtual TensorView Output(size_t index) = 0;

 protected:
  ~Runtime() = default;
};

class Runner {
 public:
  // The two buffers may have any alignment. The guards take 512 bytes of `arena`.
  Runner(Line& line, Runtime& runtime, Memory for_model, Memory arena)
      : reader_(line),
        writer_(line),
        runtime_(runtime),
        for_model_(Aligned(for_model, /*margin=*/0)),
        for_arena_(Aligned(arena, kGuardBytes)) {}

  // Returns when the line ends.
  void Serve() {
    Send(Kind::kBooted);
    while (reader_.Seek()) {
      if (reader_.Begin(request_)) Answer();
    }
    Unload();
  }

 private:
  static constexpr size_t kAlignment = 16;
  static constexpr size_t kGuardBytes = 256;
  // So that a kernel cannot live on lucky zeros, or on the results of the case before.
  static constexpr uint8_t kPattern = 0x5A;

  static Memory Aligned(Memory memory, size_t margin) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(memory.bytes) % kAlignment + margin;
    if (memory.size < skipped + margin) return {};
    return {memory.bytes + skipped, Least(memory.size - skipped - margin, UINT32_MAX)};
  }

  static size_t Least(size_t a, size_t b) { return a < b ? a : b; }

  static bool HoldsPattern(const uint8_t* guard) {
    return guard[0] == kPattern && std::memcmp(guard, guard + 1, kGuardBytes - 1) == 0;
  }

  void Answer() {
    const Kind kind = request_.version == kProtocolVersion ? request_.kind : Kind::kHello;
    if (kind == Kind::kHello) AnswerHello();
    if (kind == Kind::kLoad) AnswerLoad();
    if (kind == Kind::kInvoke) AnswerInvoke();
    if (kind == Kind::kUnload) AnswerUnload();
  }

  void AnswerHello() {
    if (!Accept()) return;
    writer_.Begin({Kind::kSizes, request_.sequence, 2 * kWordBytes});
    writer_.PutWord(static_cast<uint32_t>(for_model_.size));
    writer_.PutWord(static_cast<uint32_t>(for_arena_.size));
    writer_.End();
  }

  void AnswerLoad() {
    Unload();
    arena_ = {for_arena_.bytes, Least(reader_.GetWord(), for_arena_.size)};
    const int resource_variables = static_cast<int>(reader_.GetWord());
    model_ = {for_model_.bytes, reader_.left()};
    const bool fits = model_.size <= for_model_.size && arena_.size > 0;
    if (fits) reader_.Get(model_.bytes, model_.size);
    if (!Accept()) return;
    if (!fits) return Send(Kind::kUnable);

    model_checksum_ = ModelChecksum();
    std::memset(arena_.bytes - kGuardBytes, kPattern, arena_.size + 2 * kGuardBytes);
    holds_model_ = true;
    is_ready_ = runtime_.Load(model_, arena_, resource_variables);
    Send(UnlessStrayed(is_ready_ ? Kind::kDone : Kind::kRefused));
  }

  void AnswerInvoke() {
    if (!is_ready_) return Send(Kind::kRepeat);
    bool fits = true;
    for (size_t i = 0; fits && i < runtime_.inputs(); ++i) {
      const Memory input = runtime_.Input(i).data;
      fits = reader_.GetWord() == input.size && (input.bytes != nullptr || input.size == 0);
      if (fits) reader_.Get(input.bytes, input.size);
    }
    if (!Accept()) return;
    if (!fits) return Send(Kind::kUnable);

    const Kind kind = UnlessStrayed(runtime_.Invoke() ? Kind::kOutputs : Kind::kRefused);
    if (kind != Kind::kOutputs) return Send(kind);
    SendOutputs();
  }

  void AnswerUnload() {
    if (!holds_model_) return Send(Kind::kRepeat);
    if (!Accept()) return;
    Unload();
    Send(UnlessStrayed(Kind::kDone));
  }

  void SendOutputs() {
    uint32_t length = 0;
    for (size_t i = 0; i < runtime_.outputs(); ++i) {
      const TensorView output = runtime_.Output(i);
      if (output.data.bytes == nullptr && output.data.size > 0) return Send(Kind::kUnable);
      length += static_cast<uint32_t>(output.rank + 2) * kWordBytes +
                static_cast<uint32_t>(output.data.size);
    }
    writer_.Begin({Kind::kOutputs, request_.sequence, length});
    for (size_t i = 0; i < runtime_.outputs(); ++i) {
      const TensorView output = runtime_.Output(i);
      writer_.PutWord(static_cast<uint32_t>(output.rank));
      for (int axis = 0; axis < output.rank; ++axis)
        writer_.PutWord(static_cast<uint32_t>(output.dims[axis]));
      writer_.PutWord(static_cast<uint32_t>(output.data.size));
      writer_.Put(output.data.bytes, output.data.size);
    }
    writer_.End();
  }

  bool Accept() {
    const bool is_sound = reader_.End();
    Send(is_sound ? Kind::kWorking : Kind::kRepeat);
    return is_sound;
  }

  void Send(Kind kind) {
    writer_.Begin({kind, request_.sequence});
    writer_.End();
  }

  void Unload() {
    if (holds_model_) runtime_.Unload();
    holds_model_ = is_ready_ = false;
  }

  Kind UnlessStrayed(Kind answer) const {
    if (!HoldsPattern(arena_.bytes - kGuardBytes)) return Kind::kBeforeArena;
    if (!HoldsPattern(arena_.bytes + arena_.size)) return Kind::kAfterArena;
    return ModelChecksum() == model_checksum_ ? answer : Kind::kIntoModel;
  }

  uint32_t ModelChecksum() const {
    Checksum checksum;
    for (size_t i = 0; i < model_.size; ++i) checksum.Add(model_.bytes[i]);
    return checksum.value();
  }

  FrameReader reader_;
  FrameWriter writer_;
  Runtime& runtime_;
  const Memory for_model_;
  const Memory for_arena_;

  Header request_;
  Memory model_;
  Memory arena_;
  uint32_t model_checksum_ = 0;
  bool holds_model_ = false;
  bool is_ready_ = false;
};

}  // namespace delcheck::micro
