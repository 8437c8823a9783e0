// Runs any TfLiteRegistration on hand-made tensors, with no model file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/rules.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/memory/recording_allocator.h"
#include "testing/kernel_tensors.h"

namespace delcheck {

class KernelWatch;

// The kernel gets the full runtime's context, and also the callbacks that kernels in the style of
// TFLite Micro use: persistent and scratch buffers, GetTensor and GetEvalTensor. It is watched as a
// delegate is: a call fails if it writes where it may not, or leaves a part of an output unwritten.
class KernelRunner {
 public:
  // `inputs` and `outputs` are indices into `tensors`. `op` says which struct `options` holds; for
  // a custom operator it is kTfLiteBuiltinCustom.
  KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration,
               const std::vector<KernelTensor>& tensors, const std::vector<int>& inputs,
               const std::vector<int>& outputs, const Options& options = {});
  // Runs the model's `op` nodes with the kernel, and any others with the reference kernels. For
  // `strict`, see RuntimeOptions.
  KernelRunner(TfLiteBuiltinOperator op, const TfLiteRegistration& registration, Model model,
               bool strict = false);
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
  // Set if it failed for what the watcher saw, and not because the kernel said so.
  std::optional<Rule> broken_rule() const;

  // Null until InitAndPrepare has built it.
  Interpreter* interpreter() { return interpreter_.get(); }
  const RecordingAllocator& allocator() const { return allocator_; }

 private:
  // It serves only the record, so its pages are never touched and cost nothing.
  static constexpr size_t kArenaBytes = size_t{64} << 20;

  template <DelegateCall::Kind kKind>
  static TfLiteStatus CallWatched(TfLiteContext* context, TfLiteNode* node);
  static void OfferMicroCallbacks(TfLiteContext& context);
  absl::Status CreateInterpreter(const std::string& custom_options);
  absl::Status InitKernels();

  TfLiteBuiltinOperator op_;
  TfLiteRegistration registration_;
  Model model_;
  bool strict_;
  std::map<int, Array> input_data_;
  absl::Status status_;

  std::unique_ptr<uint8_t[]> arena_{new uint8_t[kArenaBytes]};
  RecordingAllocator allocator_{arena_.get(), kArenaBytes};
  std::vector<void*> scratch_buffers_;
  std::map<int, TfLiteEvalTensor> eval_tensors_;
  std::vector<void*> user_data_;
  std::unique_ptr<KernelWatch> watch_;
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace delcheck
