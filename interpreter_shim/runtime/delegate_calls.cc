#include "interpreter_shim/runtime/delegate_calls.h"

#include <malloc.h>

#include <cstddef>
#include <cstring>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/opaque.h"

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

DelegateCall CallOf(Kind kind, const DelegateCaller::Target& target,
                    const TfLiteNode* record = nullptr) {
  DelegateCall call = {kind, target.delegate};
  call.node = target.node;
  call.record = record;
  return call;
}

// One of a kernel's callbacks, in the first of its three forms that is set.
template <typename Result, typename... Arguments>
class KernelCallback {
 public:
  using Plain = Result (*)(TfLiteContext*, Arguments...);
  using WithData = Result (*)(void*, TfLiteContext*, Arguments...);

  KernelCallback(const TfLiteRegistration& kernel,
                 Result (*TfLiteOperator::*with_data)(void*, TfLiteContext*, Arguments...),
                 Plain TfLiteOperator::* plain, Plain classic)
      : plain_(classic) {
    const TfLiteOperator* opaque = kernel.registration_external;
    if (opaque == nullptr) return;
    with_data_ = opaque->*with_data;
    data_ = opaque->user_data;
    if (opaque->*plain != nullptr) plain_ = opaque->*plain;
  }

  bool exists() const { return with_data_ != nullptr || plain_ != nullptr; }

  Result operator()(TfLiteContext* context, Arguments... arguments) const {
    return with_data_ != nullptr ? with_data_(data_, context, arguments...)
                                 : plain_(context, arguments...);
  }

 private:
  Plain plain_;
  WithData with_data_ = nullptr;
  void* data_ = nullptr;
};

// Every version has the name, the version and the plain callbacks. Only the size of the block tells
// whether the callbacks with data follow: the forms without them have at most 72 bytes.
TfLiteOperator Widened(TfLiteOperator* given) {
  const bool whole = malloc_usable_size(given) >= sizeof(TfLiteOperator);
  TfLiteOperator copy;
  std::memcpy(static_cast<void*>(&copy), given,
              whole ? sizeof(copy) : offsetof(TfLiteOperator, async_kernel));
  copy.builtin_code = kTfLiteBuiltinDelegate;
  return copy;
}

// As in the real runtime, an earlier operator with the same name pointer and version stands in.
TfLiteOperator* AdoptOperator(TfLiteOperator* given, Host& host) {
  const TfLiteOperator copy = Widened(given);
  AdoptedOperator& kept = host.operators[{copy.custom_name, copy.version}];
  if (kept.given == nullptr) {
    kept.given.reset(given);
    kept.copy = copy;
  } else if (kept.given.get() != given) {
    AdoptedOperator::Deallocate()(given);
  }
  return &kept.copy;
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

int64_t DelegateCaller::Flags(const TfLiteDelegate& delegate) {
  const TfLiteOpaqueDelegateBuilder* opaque = OpaqueBuilderOf(delegate);
  return opaque != nullptr ? opaque->flags : delegate.flags;
}

std::optional<TfLiteRegistration> DelegateCaller::AdoptKernel(const TfLiteRegistration& given,
                                                              const TfLiteDelegate& delegate) {
  TfLiteRegistration kept = given;
  kept.builtin_code = kTfLiteBuiltinDelegate;
  kept.registration_external = nullptr;
  kept.async_kernel = nullptr;
  kept.inplace_operator = kTfLiteInplaceOpNone;
  if (OpaqueBuilderOf(delegate) == nullptr) return kept;

  if (given.registration_external == nullptr) {
    host_.Fail("the kernel of an opaque delegate needs a TfLiteOperator");
    return std::nullopt;
  }
  kept.registration_external = AdoptOperator(given.registration_external, host_);
  return kept;
}

TfLiteStatus DelegateCaller::Prepare(TfLiteDelegate& delegate) {
  const TfLiteOpaqueDelegateBuilder* opaque = OpaqueBuilderOf(delegate);
  if (opaque != nullptr ? opaque->Prepare == nullptr : delegate.Prepare == nullptr) {
    return host_.Fail("the delegate has no Prepare callback");
  }
  return Observed({Kind::kDelegatePrepare, &delegate}, [&] {
    return opaque != nullptr ? opaque->Prepare(&context_, &delegate, opaque->data)
                             : delegate.Prepare(&context_, &delegate);
  });
}

void* DelegateCaller::InitKernel(const Target& target, const void* params) {
  const KernelCallback init(target.registration, &TfLiteOperator::init_with_data,
                            &TfLiteOperator::init, target.registration.init);
  void* user_data = nullptr;
  DelegateCall call = CallOf(Kind::kInit, target);
  call.replaced_nodes = PartitionOf(*target.delegate, params).nodes_to_replace;
  // Even without a callback, because this is how an observer learns of a partition.
  Observed(call, [&] {
    if (init.exists()) user_data = init(&context_, static_cast<const char*>(params), 0);
    return user_data == KernelInitFailed() ? kTfLiteError : kTfLiteOk;
  });
  return user_data;
}

TfLiteStatus DelegateCaller::PrepareKernel(const Target& target, TfLiteNode& node) {
  const KernelCallback prepare(target.registration, &TfLiteOperator::prepare_with_data,
                               &TfLiteOperator::prepare, target.registration.prepare);
  if (!prepare.exists()) return kTfLiteOk;
  return Observed(CallOf(Kind::kPrepare, target, &node), [&] { return prepare(&context_, &node); });
}

TfLiteStatus DelegateCaller::InvokeKernel(const Target& target, TfLiteNode& node) {
  const KernelCallback invoke(target.registration, &TfLiteOperator::invoke_with_data,
                              &TfLiteOperator::invoke, target.registration.invoke);
  if (!invoke.exists()) return host_.Fail("the kernel has no invoke callback");
  return Observed(CallOf(Kind::kInvoke, target, &node), [&] {
    if (!host_.options.suppress_denormals) return invoke(&context_, &node);
    const FlushSubnormals flush;
    return invoke(&context_, &node);
  });
}

void DelegateCaller::FreeKernel(const Target& target, void* user_data) {
  const KernelCallback release(target.registration, &TfLiteOperator::free_with_data,
                               &TfLiteOperator::free, target.registration.free);
  if (!release.exists() || user_data == nullptr) return;
  Observed(CallOf(Kind::kFree, target), [&] {
    release(&context_, user_data);
    return kTfLiteOk;
  });
}

TfLiteStatus DelegateCaller::CopyFromBufferHandle(TfLiteTensor& tensor) {
  TfLiteDelegate* delegate = tensor.delegate;
  const TfLiteOpaqueDelegateBuilder* opaque = OpaqueBuilderOf(*delegate);
  if (opaque != nullptr ? opaque->CopyFromBufferHandle == nullptr
                        : delegate->CopyFromBufferHandle == nullptr) {
    return host_.Fail("the delegate has no CopyFromBufferHandle callback");
  }
  return Observed({Kind::kCopyFromBufferHandle, delegate}, [&] {
    const TfLiteBufferHandle handle = tensor.buffer_handle;
    return opaque != nullptr
               ? opaque->CopyFromBufferHandle(&context_, delegate, opaque->data, handle, &tensor)
               : delegate->CopyFromBufferHandle(&context_, delegate, handle, &tensor);
  });
}

TfLiteStatus DelegateCaller::FreeBufferHandle(TfLiteTensor& tensor) {
  TfLiteDelegate* delegate = tensor.delegate;
  const TfLiteOpaqueDelegateBuilder* opaque = OpaqueBuilderOf(*delegate);
  if (opaque != nullptr ? opaque->FreeBufferHandle == nullptr
                        : delegate->FreeBufferHandle == nullptr) {
    return host_.Fail("the delegate has no FreeBufferHandle callback");
  }
  return Observed({Kind::kFreeBufferHandle, delegate}, [&] {
    if (opaque != nullptr) {
      opaque->FreeBufferHandle(&context_, delegate, opaque->data, &tensor.buffer_handle);
    } else {
      delegate->FreeBufferHandle(&context_, delegate, &tensor.buffer_handle);
    }
    return kTfLiteOk;
  });
}

}  // namespace delcheck
