// Puts a MicroInterpreter behind the runner. This is the only part that needs tflite-micro.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "micro_runner/runner.h"
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/micro_resource_variable.h"

namespace delcheck::micro {

class TfliteMicro final : public Runtime {
 public:
  // The operators that `resolver` lacks count as declined.
  explicit TfliteMicro(const tflite::MicroOpResolver& resolver) : resolver_(resolver) {}

  bool Load(Memory model, Memory arena, int resource_variables) override {
    tflite::MicroAllocator* allocator = tflite::MicroAllocator::Create(arena.bytes, arena.size);
    if (allocator == nullptr) return false;
    tflite::MicroResourceVariables* variables =
        resource_variables > 0
            ? tflite::MicroResourceVariables::Create(allocator, resource_variables)
            : nullptr;
    auto* made = new (storage_)
        tflite::MicroInterpreter(tflite::GetModel(model.bytes), resolver_, allocator, variables);
    // One that failed is abandoned: its destructor would call through records that were never set.
    if (made->AllocateTensors() == kTfLiteOk) interpreter_ = made;
    return interpreter_ != nullptr;
  }

  bool Invoke() override { return interpreter_->Invoke() == kTfLiteOk; }

  void Unload() override {
    if (interpreter_ != nullptr) interpreter_->~MicroInterpreter();
    interpreter_ = nullptr;
  }

  size_t inputs() override { return interpreter_->inputs_size(); }
  size_t outputs() override { return interpreter_->outputs_size(); }
  TensorView Input(size_t index) override { return ViewOf(*interpreter_->input(index)); }
  TensorView Output(size_t index) override { return ViewOf(*interpreter_->output(index)); }

 private:
  static TensorView ViewOf(const TfLiteTensor& tensor) {
    return {{tensor.data.uint8, tensor.bytes}, tensor.dims->data, tensor.dims->size};
  }

  const tflite::MicroOpResolver& resolver_;
  alignas(tflite::MicroInterpreter) uint8_t storage_[sizeof(tflite::MicroInterpreter)] = {};
  tflite::MicroInterpreter* interpreter_ = nullptr;
};

}  // namespace delcheck::micro
