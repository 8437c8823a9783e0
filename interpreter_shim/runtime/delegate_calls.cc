#include "interpreter_shim/runtime/delegate_calls.h"

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/int_array.h"

namespace delcheck {
namespace {

using Kind = DelegateCall::Kind;

#if defined(__SSE2__)
constexpr uint64_t kFlushBits = 0x8040;  // FTZ and DAZ in MXCSR.
uint64_t FloatControl() { return _mm_getcsr(); }
void SetFloatControl(uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = uint64_t{1} << 24;  // FZ in FPCR.
uint64_t FloatControl() {
  uint64_t bits = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
  return bits;
}
void SetFloatControl(uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
constexpr uint64_t kFlushBits = 0;
uint64_t FloatControl() { return 0; }
void SetFloatControl(uint64_t /*bits*/) {}
#endif

class FlushSubnormals {
 public:
  FlushSubnormals() { SetFloatControl(saved_ | kFlushBits); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { SetFloatControl(saved_); }

 private:
  uint64_t saved_ = FloatControl();
};

DelegateCall CallOf(Kind kind, TfLiteDelegate* delegate) {
  DelegateCall call;
  call.kind = kind;
  call.delegate = delegate;
  return call;
}

DelegateCall CallOf(Kind kind, const DelegateCaller::Target& target,
                    const TfLiteNode* record = nullptr) {
  DelegateCall call = CallOf(kind, target.delegate);
  call.node = target.node;
  call.record = record;
  return call;
}

}  // namespace

template <typename Body>
TfLiteStatus DelegateCaller::Observed(DelegateCall call, Body body) {
  call.context = &context_;
  call.subgraph = subgraph_;
  host_.observer.BeforeDelegateCall(call);
  ++host_.delegate_calls_running;
  const TfLiteStatus status = body();
  --host_.delegate_calls_running;
  host_.observer.AfterDelegateCall(call, status);
  return status;
}

int64_t DelegateCaller::Flags(const TfLiteDelegate& delegate) { return delegate.flags; }

TfLiteRegistration DelegateCaller::AdoptKernel(const TfLiteRegistration& given) {
  TfLiteRegistration kept = given;
  kept.builtin_code = kTfLiteBuiltinDelegate;
  kept.registration_external = nullptr;
  kept.async_kernel = nullptr;
  kept.inplace_operator = kTfLiteInplaceOpNone;
  return kept;
}

TfLiteStatus DelegateCaller::Prepare(TfLiteDelegate& delegate) {
  if (delegate.Prepare == nullptr) return host_.Fail("the delegate has no Prepare callback");
  return Observed(CallOf(Kind::kDelegatePrepare, &delegate),
                  [&] { return delegate.Prepare(&context_, &delegate); });
}

void* DelegateCaller::InitKernel(const Target& target, const TfLiteDelegateParams& params) {
  void* user_data = nullptr;
  if (target.registration.init == nullptr) return user_data;
  DelegateCall call = CallOf(Kind::kInit, target);
  call.replaced_nodes = params.nodes_to_replace;
  Observed(call, [&] {
    user_data = target.registration.init(&context_, reinterpret_cast<const char*>(&params), 0);
    return user_data == KernelInitFailed() ? kTfLiteError : kTfLiteOk;
  });
  return user_data;
}

TfLiteStatus DelegateCaller::PrepareKernel(const Target& target, TfLiteNode& node) {
  if (target.registration.prepare == nullptr) return kTfLiteOk;
  return Observed(CallOf(Kind::kPrepare, target, &node),
                  [&] { return target.registration.prepare(&context_, &node); });
}

TfLiteStatus DelegateCaller::InvokeKernel(const Target& target, TfLiteNode& node) {
  if (target.registration.invoke == nullptr) return host_.Fail("the kernel has no invoke callback");
  return Observed(CallOf(Kind::kInvoke, target, &node), [&] {
    if (!host_.options.suppress_denormals) return target.registration.invoke(&context_, &node);
    const FlushSubnormals flush;
    return target.registration.invoke(&context_, &node);
  });
}

void DelegateCaller::FreeKernel(const Target& target, void* user_data) {
  if (target.registration.free == nullptr || user_data == nullptr) return;
  Observed(CallOf(Kind::kFree, target), [&] {
    target.registration.free(&context_, user_data);
    return kTfLiteOk;
  });
}

TfLiteStatus DelegateCaller::CopyFromBufferHandle(TfLiteTensor& tensor) {
  TfLiteDelegate* delegate = tensor.delegate;
  if (delegate->CopyFromBufferHandle == nullptr) {
    return host_.Fail("the delegate has no CopyFromBufferHandle callback");
  }
  return Observed(CallOf(Kind::kCopyFromBufferHandle, delegate), [&] {
    return delegate->CopyFromBufferHandle(&context_, delegate, tensor.buffer_handle, &tensor);
  });
}

TfLiteStatus DelegateCaller::FreeBufferHandle(TfLiteTensor& tensor) {
  TfLiteDelegate* delegate = tensor.delegate;
  if (delegate->FreeBufferHandle == nullptr) {
    return host_.Fail("the delegate has no FreeBufferHandle callback");
  }
  return Observed(CallOf(Kind::kFreeBufferHandle, delegate), [&] {
    delegate->FreeBufferHandle(&context_, delegate, &tensor.buffer_handle);
    return kTfLiteOk;
  });
}

}  // namespace delcheck
