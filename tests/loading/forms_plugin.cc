// One delegate for float32 NEG behind every kind of entry point. Each test library exports only
// some of them, and finds the opaque functions in another place.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

#include "flatbuffers/flatbuffers.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/plugin.h"
#include "tests/loading/opaque_interface.h"

#pragma GCC visibility push(default)
namespace vendor {
void Log(const char* message);  // Defined nowhere.
}
#pragma GCC visibility pop

namespace {

// What a test chooses, through whichever options the entry point has.
enum Habit : int32_t { kCorrect, kMiscompute, kLogInInvoke, kCountTensors, kLogAtCreation };
Habit habit = kCorrect;

TfLiteStatus Negate(TfLiteContext* context, TfLiteNode* node) {
  if (habit == kLogInInvoke) vendor::Log("invoke");
  if (node->outputs->size == 0) return kTfLiteOk;
  const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
  float* output = context->tensors[node->outputs->data[0]].data.f;
  for (size_t i = 0; i < input.bytes / sizeof(float); ++i) {
    output[i] = habit == kMiscompute ? input.data.f[i] : -input.data.f[i];
  }
  return kTfLiteOk;
}

// Calls `replace` on each NEG by itself, so that a kernel has one input and one output.
template <typename Replace>
TfLiteStatus ClaimEach(TfLiteContext* context, Replace replace) {
  TfLiteIntArray* plan = nullptr;
  TfLiteStatus status = TfLiteOpaqueContextGetExecutionPlan(context, &plan);
  for (const int index : delcheck::ToVector(plan)) {
    TfLiteNode* node = nullptr;
    TfLiteOperator* op = nullptr;
    status = TfLiteOpaqueContextGetNodeAndRegistration(context, index, &node, &op);
    if (status == kTfLiteOk && TfLiteRegistrationExternalGetBuiltInCode(op) == kTfLiteBuiltinNeg &&
        context->tensors[node->inputs->data[0]].type == kTfLiteFloat32) {
      status = replace(delcheck::MakeIntArray({index}).get());
    }
    if (status != kTfLiteOk) break;
  }
  return status;
}

TfLiteStatus PrepareOpaque(TfLiteContext* context, TfLiteDelegate* delegate, void* /*data*/) {
  if (habit == kCountTensors && TfLiteOpaqueContextGetNumTensors(context) == 0) return kTfLiteError;
  return ClaimEach(context, [&](const TfLiteIntArray* nodes) {
    TfLiteOperator* op = TfLiteRegistrationExternalCreate(kTfLiteBuiltinDelegate, "neg", 1);
    TfLiteRegistrationExternalSetInvoke(op, Negate);
    return TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(context, op, nodes, delegate);
  });
}

TfLiteDelegate* CreateOpaque(int32_t chosen) {
  habit = static_cast<Habit>(chosen);
  if (habit == kLogAtCreation) vendor::Log("create");
  const TfLiteOpaqueDelegateBuilder builder = {nullptr, PrepareOpaque};
  return TfLiteOpaqueDelegateCreate(&builder);
}

// The habit is xnnpack_settings.num_threads, found by the numbers that TFLite gives those fields.
TfLiteDelegate* CreateStable(const void* settings) {
  const char* folder = std::getenv("TFLITE_STABLE_DELEGATE_LIBRARY_PATH");
  if (folder == nullptr || access((std::string(folder) + "/libdelcheck_stable.so").c_str(), F_OK)) {
    return nullptr;
  }
  const auto* xnnpack =
      static_cast<const flatbuffers::Table*>(settings)->GetPointer<const flatbuffers::Table*>(
          flatbuffers::FieldIndexToOffset(4));
  return CreateOpaque(
      xnnpack == nullptr ? 0 : xnnpack->GetField<int32_t>(flatbuffers::FieldIndexToOffset(0), 0));
}

// The kernel of a classic delegate, with junk wherever an older or careless build leaves it.
TfLiteStatus PrepareOld(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteRegistration kernel;
  std::memset(&kernel, 0xAB, sizeof(kernel));
  std::memset(&kernel, 0, offsetof(TfLiteRegistration, registration_external));
  kernel.invoke = Negate;
  return ClaimEach(context, [&](const TfLiteIntArray* nodes) {
    return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, nodes, delegate);
  });
}

const TfLiteOpaqueDelegatePlugin kTable = {CreateStable, TfLiteOpaqueDelegateDelete, nullptr};

}  // namespace

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* /*keys*/,
                                              const char* const* values, size_t count,
                                              void (* /*report*/)(const char*)) {
  return CreateOpaque(count == 0 ? 0 : static_cast<int32_t>(std::strtol(values[0], nullptr, 10)));
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  if (delegate != nullptr) TfLiteOpaqueDelegateDelete(delegate);
}

#pragma GCC visibility push(default)
extern "C" {

extern const TfLiteStableDelegate TFL_TheStableDelegate = {"1.0.0", "neg", "1", &kTable};

// A library's own functions. The small struct is returned in registers, the large one in memory.
struct SmallOptions {
  int32_t mark;
  int32_t habit;
};
struct LargeOptions {
  SmallOptions first;
  int64_t rest[4];
};
constexpr int32_t kMark = 77;

SmallOptions NegSmallOptions() { return {kMark, kCorrect}; }
LargeOptions NegLargeOptions() { return {NegSmallOptions(), {}}; }

TfLiteDelegate* NegCreate(const SmallOptions* options) {
  if (options == nullptr) return CreateOpaque(kCorrect);
  return options->mark == kMark ? CreateOpaque(options->habit) : nullptr;
}

void NegDestroy(TfLiteDelegate* delegate) { TfLiteOpaqueDelegateDelete(delegate); }

// The habit is `num_threads`. As in XNNPACK since 2025, the flags are the third field.
struct XnnpackOptions {
  int32_t num_threads;
  uint32_t runtime_flags;
  uint32_t flags;
  void* rest[4];
};

XnnpackOptions TfLiteXNNPackDelegateOptionsDefault() { return {kCorrect, 0, kMark}; }

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const XnnpackOptions* options) {
  return CreateOpaque(options->flags == kMark ? options->num_threads : kMiscompute);
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) { TfLiteOpaqueDelegateDelete(delegate); }

// The struct of TFLite 2.10, which ends at `flags`. Reading past it faults.
TfLiteDelegate* OldCreate(const void* /*options*/) {
  static const size_t page = getpagesize();
  static auto* const pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_NONE);
  const TfLiteDelegate whole = {nullptr, PrepareOld};
  constexpr size_t kBytes = offsetof(TfLiteDelegate, opaque_delegate_builder);
  return static_cast<TfLiteDelegate*>(std::memcpy(pages + page - kBytes, &whole, kBytes));
}

void OldDestroy(TfLiteDelegate* /*delegate*/) {}

}  // extern "C"
#pragma GCC visibility pop
