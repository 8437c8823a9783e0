// Firmware as a user would build it, but around our reference kernels. Its arguments are habits:
//
//   wrong, crashes, hangs, resets, overruns,    What a model with an ADD does when it runs.
//   underruns, writes-model, tires
//   refuses-late                                Such a model loads, but does not run.
//   small, silent, fragile                      A small arena; no log; a crash when it is full.
//   drops, noisy, broken                        It damages some requests, some outputs, or all.
//   newer                                       Another version of the protocol.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/tflite_file.h"
#include "micro_runner/runner.h"

namespace delcheck::micro {
namespace {

char** arguments = nullptr;
std::set<std::string> habits;

bool Has(const char* habit) { return habits.count(habit) > 0; }

// As consoles do, it turns each line end into two bytes.
void Print(const std::string& text) {
  const std::string sent = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  if (write(STDOUT_FILENO, sent.data(), sent.size()) < 0) std::exit(1);
}

// Logs share the line with frames.
bool Fail(const std::string& why) {
  if (!Has("silent")) Print(why + "\n");
  return false;
}

class Console final : public Line {
 public:
  size_t Read(uint8_t* bytes, size_t capacity) override {
    ssize_t count = read(STDIN_FILENO, bytes, capacity);
    if (count > kLongFrame && bytes[0] == kMarker && Has("drops") && ++reads_ % 19 == 0) {
      std::copy(bytes + kLongFrame, bytes + count, bytes + kLongFrame - 1);  // A byte is lost.
      --count;
    }
    return std::max<ssize_t>(count, 0);
  }

  void Write(const uint8_t* bytes, size_t size) override {
    std::string text(bytes, bytes + size);
    if (size > kLongFrame && bytes[0] == kMarker &&
        (Has("broken") || (Has("noisy") && ++writes_ % 13 == 0)))
      text[kLongFrame] ^= 4;
    Print(text);
  }

 private:
  static constexpr int kLongFrame = 40;

  int reads_ = 0;
  int writes_ = 0;
};

class ReferenceRuntime final : public Runtime {
 public:
  bool Load(Memory model, Memory arena, int /*resource_variables*/) override {
    file_ = model;
    arena_ = arena;
    runs_ = 0;
    absl::StatusOr<Model> parsed = ParseModel({model.bytes, model.bytes + model.size});
    if (!parsed.ok()) return Fail(std::string(parsed.status().message()));
    const Graph& graph = parsed->graphs.front();
    sum_ = -1;
    for (const Node& node : graph.nodes) {
      if (node.op == kTfLiteBuiltinTanh) return Fail("no kernel for TANH");
      if (node.op == kTfLiteBuiltinAdd) sum_ = node.outputs.front();
    }

    size_t need = 0;
    for (const Tensor& tensor : graph.tensors)
      need += tensor.is_constant() ? 0 : ByteCount(tensor.type, ElementCount(tensor.shape));
    if (need > arena.size) {
      Fail("Failed to resize buffer.");
      if (Has("fragile")) std::abort();
      return false;
    }
    RuntimeOptions options;
    options.strict = false;
    auto made = Interpreter::Create(*std::move(parsed), options);
    if (!made.ok()) return Fail(std::string(made.status().message()));
    interpreter_ = *std::move(made);
    return interpreter_->AllocateTensors() == kTfLiteOk || Fail(interpreter_->last_error());
  }

  bool Invoke() override {
    if (interpreter_->Invoke() != kTfLiteOk) return Fail(interpreter_->last_error());
    if (sum_ < 0) return true;
    if (Has("refuses-late") || (Has("tires") && ++runs_ > 1)) return Fail("ADD will not run");
    if (Has("wrong")) std::memset(ViewOf(sum_).data.bytes, 0x40, ViewOf(sum_).data.size);
    if (Has("overruns")) arena_.bytes[arena_.size] = 0;
    if (Has("underruns")) arena_.bytes[-1] = 0;
    if (Has("writes-model")) ++file_.bytes[file_.size / 2];
    if (Has("resets")) execv(arguments[0], arguments);
    if (Has("crashes") || Has("hangs")) Print("HALTED\n");
    if (Has("crashes")) std::abort();
    if (Has("hangs")) pause();
    return true;
  }

  void Unload() override { interpreter_.reset(); }

  size_t inputs() override { return interpreter_->inputs().size(); }
  size_t outputs() override { return interpreter_->outputs().size(); }
  TensorView Input(size_t index) override { return ViewOf(interpreter_->inputs()[index]); }
  TensorView Output(size_t index) override { return ViewOf(interpreter_->outputs()[index]); }

 private:
  TensorView ViewOf(int index) {
    const TfLiteTensor& tensor = *interpreter_->tensor(index);
    return {{static_cast<uint8_t*>(tensor.data.data), tensor.bytes},
            tensor.dims->data,
            tensor.dims->size};
  }

  std::unique_ptr<Interpreter> interpreter_;
  Memory file_;
  Memory arena_;
  int sum_ = -1;  // The result of an ADD.
  int runs_ = 0;
};

void Boot() {
  static uint8_t model[16 << 20];
  static uint8_t arena[64 << 20];
  Console console;
  Print("booting \xC0\xFF, a board's first bytes are noise\n");
  if (Has("newer")) {
    FrameWriter writer(console);
    writer.Begin({Kind::kBooted, 0, 0, kProtocolVersion + 1});
    writer.End();
    pause();
  }
  ReferenceRuntime runtime;
  // Not aligned, on purpose.
  Runner(console, runtime, {model + 1, sizeof(model) - 1},
         {arena + 3, Has("small") ? 2048 : sizeof(arena) - 3})
      .Serve();
}

}  // namespace
}  // namespace delcheck::micro

int main(int count, char** arguments) {
  delcheck::micro::arguments = arguments;
  delcheck::micro::habits.insert(arguments + 1, arguments + count);
  delcheck::micro::Boot();
}
