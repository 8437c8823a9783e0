// A delegate for float32 NEG that is built with AddressSanitizer. With any option it reads one
// element past a buffer of its own, which only the sanitizer can see.
#include <cstddef>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"

namespace {

struct Sanitized : TfLiteDelegate {
  bool overreads = false;
};

TfLiteStatus Negate(TfLiteContext* context, TfLiteNode* node) {
  if (node->outputs->size == 0) return kTfLiteOk;
  const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
  const size_t count = input.bytes / sizeof(float);
  // Large enough for the sanitizer to map it by itself, which must not look like a leak.
  std::vector<float> scratch(count + (1 << 16));
  const bool overreads = static_cast<Sanitized*>(node->delegate)->overreads;
  const float* zero = scratch.data() + scratch.size() - (overreads ? 0 : 1);
  for (size_t i = 0; i < count; ++i) {
    context->tensors[node->outputs->data[0]].data.f[i] = -input.data.f[i] - *zero;
  }
  return kTfLiteOk;
}

TfLiteStatus ClaimFirstNeg(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteIntArray* plan = nullptr;
  if (context->GetExecutionPlan(context, &plan) != kTfLiteOk) return kTfLiteError;
  for (const int index : delcheck::ToVector(plan)) {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* registration = nullptr;
    if (context->GetNodeAndRegistration(context, index, &node, &registration) != kTfLiteOk) {
      return kTfLiteError;
    }
    if (registration->builtin_code != kTfLiteBuiltinNeg) continue;
    const TfLiteTensor& output = context->tensors[node->outputs->data[0]];
    if (output.type != kTfLiteFloat32 || output.allocation_type != kTfLiteArenaRw) continue;
    TfLiteRegistration kernel{};
    kernel.invoke = Negate;
    return context->ReplaceNodeSubsetsWithDelegateKernels(
        context, kernel, delcheck::MakeIntArray({index}).get(), delegate);
  }
  return kTfLiteOk;
}

}  // namespace

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* /*keys*/,
                                              const char* const* /*values*/, size_t count,
                                              void (* /*report_error*/)(const char*)) {
  auto* delegate = new Sanitized{};
  delegate->Prepare = ClaimFirstNeg;
  delegate->overreads = count > 0;
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  delete static_cast<Sanitized*>(delegate);
}
