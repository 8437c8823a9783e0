// What TFLite's C interface adds for opaque and stable delegates. Its opaque context, node, tensor
// and delegate are the ordinary structs under other names, so we use the ordinary names.
#pragma once

#include <cstddef>
#include <cstdint>

#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/layout_pin.h"

#ifndef DELCHECK_HAS_TFLITE_COMMON

// The callbacks and flags of an opaque delegate. Each callback also gets `data`.
struct TfLiteOpaqueDelegateBuilder {
  void* data;
  TfLiteStatus (*Prepare)(TfLiteContext*, TfLiteDelegate*, void*);
  TfLiteStatus (*CopyFromBufferHandle)(TfLiteContext*, TfLiteDelegate*, void*, TfLiteBufferHandle,
                                       TfLiteTensor*);
  TfLiteStatus (*CopyToBufferHandle)(TfLiteContext*, TfLiteDelegate*, void*, TfLiteBufferHandle,
                                     TfLiteTensor*);
  void (*FreeBufferHandle)(TfLiteContext*, TfLiteDelegate*, void*, TfLiteBufferHandle*);
  int64_t flags;
};

// What the kernel of an opaque delegate gets in place of TfLiteDelegateParams.
struct TfLiteOpaqueDelegateParams {
  TfLiteDelegate* delegate;
  void* delegate_data;
  TfLiteIntArray* nodes_to_replace;
  TfLiteIntArray* input_tensors;
  TfLiteIntArray* output_tensors;
};

#endif  // DELCHECK_HAS_TFLITE_COMMON

// The opaque twin of TfLiteRegistration, once named TfLiteRegistrationExternal. It is private to
// TFLite, but a delegate with its own copy of TFLite makes and reads it. Older copies make a
// shorter one, and nothing in it says so.
struct TfLiteOperator {
  const char* custom_name = nullptr;
  int version = 0;
  void* (*init)(TfLiteContext*, const char*, size_t) = nullptr;
  void (*free)(TfLiteContext*, void*) = nullptr;
  TfLiteStatus (*prepare)(TfLiteContext*, TfLiteNode*) = nullptr;
  TfLiteStatus (*invoke)(TfLiteContext*, TfLiteNode*) = nullptr;
  TfLiteAsyncKernel* (*async_kernel)(TfLiteContext*, TfLiteNode*) = nullptr;
  int32_t builtin_code = 0;
  int node_index = -1;
  uint64_t inplace_operator = kTfLiteInplaceOpNone;
  void* user_data = nullptr;  // The first argument of the callbacks below.
  void* (*init_with_data)(void*, TfLiteContext*, const char*, size_t) = nullptr;
  void (*free_with_data)(void*, TfLiteContext*, void*) = nullptr;
  TfLiteStatus (*prepare_with_data)(void*, TfLiteContext*, TfLiteNode*) = nullptr;
  TfLiteStatus (*invoke_with_data)(void*, TfLiteContext*, TfLiteNode*) = nullptr;
  TfLiteAsyncKernel* (*async_kernel_with_data)(void*, TfLiteContext*, TfLiteNode*) = nullptr;
};

struct TfLiteOpaqueDelegatePlugin {
  // Takes the root table of a TFLiteSettings flatbuffer. The result may be a classic delegate.
  TfLiteDelegate* (*create)(const void*);
  void (*destroy)(TfLiteDelegate*);
  int (*get_delegate_errno)(TfLiteDelegate*);
};

// The type of TFL_TheStableDelegate, the one symbol that a stable delegate exports.
struct TfLiteStableDelegate {
  const char* delegate_abi_version;
  const char* delegate_name;
  const char* delegate_version;
  const TfLiteOpaqueDelegatePlugin* delegate_plugin;
};

DELCHECK_PIN_SIZE(TfLiteOpaqueDelegateBuilder, 48);
DELCHECK_PIN_SIZE(TfLiteOpaqueDelegateParams, 40);
DELCHECK_PIN_SIZE(TfLiteOperator, 120);
DELCHECK_PIN_FIELD(TfLiteOperator, builtin_code, 56);
DELCHECK_PIN_FIELD(TfLiteOperator, user_data, 72);
DELCHECK_PIN_SIZE(TfLiteStableDelegate, 32);

namespace delcheck {

// Null for a classic delegate, whose struct may end before the field or hold junk there.
inline const TfLiteOpaqueDelegateBuilder* OpaqueBuilderOf(const TfLiteDelegate& delegate) {
  const bool classic = delegate.Prepare != nullptr || delegate.CopyFromBufferHandle != nullptr ||
                       delegate.FreeBufferHandle != nullptr;
  if (classic) return nullptr;
  // Volatile, or the compiler may load the field ahead of the test.
  TfLiteOpaqueDelegateBuilder* const volatile* field = &delegate.opaque_delegate_builder;
  return *field;
}

// The partition behind a delegate node, whose `builtin_data` takes one of two forms.
inline TfLiteDelegateParams PartitionOf(const TfLiteDelegate& delegate, const void* builtin_data) {
  if (OpaqueBuilderOf(delegate) == nullptr) {
    return *static_cast<const TfLiteDelegateParams*>(builtin_data);
  }
  const auto& opaque = *static_cast<const TfLiteOpaqueDelegateParams*>(builtin_data);
  return {opaque.delegate, opaque.nodes_to_replace, opaque.input_tensors, opaque.output_tensors};
}

}  // namespace delcheck
