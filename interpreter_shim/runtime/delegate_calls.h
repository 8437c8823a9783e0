// Every call from the host into a delegate, shown to the observer. Nothing else in the runtime
// calls a delegate or its kernel, classic or opaque.
#pragma once

#include <cstdint>
#include <optional>

#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/runtime/host.h"

namespace delcheck {

class DelegateCaller {
 public:
  DelegateCaller(Host& host, TfLiteContext& context, int subgraph)
      : host_(host), context_(context), subgraph_(subgraph) {}

  static int64_t Flags(const TfLiteDelegate& delegate);

  // The registration to keep for a delegate's node, without the fields that may hold junk. The host
  // owns an opaque delegate's TfLiteOperator from here on. Nothing, after a message, if it has
  // none.
  std::optional<TfLiteRegistration> AdoptKernel(const TfLiteRegistration& given,
                                                const TfLiteDelegate& delegate);

  TfLiteStatus Prepare(TfLiteDelegate& delegate);

  // A kernel, and the delegate node that it serves.
  struct Target {
    TfLiteDelegate* delegate;
    int node;
    TfLiteRegistration registration;
  };
  void* InitKernel(const Target& target, const void* params);
  TfLiteStatus PrepareKernel(const Target& target, TfLiteNode& node);
  TfLiteStatus InvokeKernel(const Target& target, TfLiteNode& node);
  void FreeKernel(const Target& target, void* user_data);

  // Both need a tensor that has a delegate, and fail if that lacks the callback.
  TfLiteStatus CopyFromBufferHandle(TfLiteTensor& tensor);
  TfLiteStatus FreeBufferHandle(TfLiteTensor& tensor);

 private:
  template <typename Body>
  TfLiteStatus Observed(DelegateCall call, Body body);

  Host& host_;
  TfLiteContext& context_;
  int subgraph_;
};

}  // namespace delcheck
