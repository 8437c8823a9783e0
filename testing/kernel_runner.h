// Runs any TfLiteRegistration on hand-made tensors, with no model file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/memory/recording_allocator.h"
#include "testing/kernel_tensors.h"

namespace delcheck {

// The kernel gets the full runtime's context, and also the callbacks that kernels in the style of
// TFLite Micro use: persistent and scratch buffers, GetTensor and GetEvalTensor.
class KernelRunner {
 public:
  // `inputs` and `outputs` are indices into `tensors`. `op` says which struct `options` holds; for
  // a custom operator it is kTfLiteBuiltinCustom.
  KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration,
               const std::vector<KernelTensor>& tensors, const std::vector<int>& inputs,
               const std::vector<int>& outputs, const Options& options = {});
  // Runs the model's `op` nodes with the kernel, and any others with the reference kernels.
  KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration, Model model);
  KernelRunner(const KernelRunner&) = delete;
  KernelRunner& operator=(const KernelRunner&) = delete;
  ~KernelRunner();

  // Once. The `init` of a builtin operator gets its options, and that of a custom one
  // `custom_options`.
  TfLiteStatus InitAndPrepare(const std::string& custom_options = "");
  TfLiteStatus Invoke();

  // The stored numbers of a tensor, not dequantized. Empty if it has no data.
  std::vector<double> Values(int tensor);

  // Why the last call failed, with what the kernel reported.
  std::string error() const;

  // Null until InitAndPrepare has built it.
  Interpreter* interpreter() { return interpreter_.get(); }
  const RecordingAllocator& allocator() const { return allocator_; }

 private:
  class Scope;

  // Pages that no kernel asks for are never touched, so they cost nothing.
  static constexpr size_t kArenaBytes = size_t{64} << 20;

  static void OfferMicroCallbacks(TfLiteContext& context);
  absl::Status CreateInterpreter(const std::string& custom_options);
  absl::Status InitKernels();

  TfLiteBuiltinOperator op_;
  TfLiteRegistration registration_;
  Model model_;
  std::map<int, Array> input_data_;
  absl::Status status_;

  std::unique_ptr<uint8_t[]> arena_{new uint8_t[kArenaBytes]};
  RecordingAllocator allocator_{arena_.get(), kArenaBytes};
  std::vector<void*> scratch_buffers_;
  std::map<int, TfLiteEvalTensor> eval_tensors_;
  std::vector<void*> user_data_;
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace delcheck
