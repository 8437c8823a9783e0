// A delegate's own copy of the opaque functions, as an older TFLite has them: its operator is
// short, and two of its functions take `context->impl_` for a C++ object.
#include <cstddef>
#include <cstring>
#include <new>

#include "tests/loading/opaque_interface.h"

namespace {

constexpr size_t kOperatorBytes = offsetof(TfLiteOperator, inplace_operator);

// Follows a pointer that the real runtime keeps behind `impl_`.
size_t UseSubgraph(const TfLiteContext* context) {
  return *static_cast<size_t* const*>(context->impl_)[1];
}

}  // namespace

TfLiteDelegate* TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder* builder) {
  auto* delegate = new TfLiteDelegate{};
  delegate->opaque_delegate_builder = new TfLiteOpaqueDelegateBuilder(*builder);
  return delegate;
}

void TfLiteOpaqueDelegateDelete(TfLiteDelegate* delegate) {
  delete delegate->opaque_delegate_builder;
  delete delegate;
}

TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteContext* context, TfLiteIntArray** plan) {
  return context->GetExecutionPlan(context, plan);
}

TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteContext* context, int index,
                                                       TfLiteNode** node, TfLiteOperator** op) {
  TfLiteRegistration* classic = nullptr;
  if (context->GetNodeAndRegistration(context, index, node, &classic) != kTfLiteOk) {
    return kTfLiteError;
  }
  *op = classic->registration_external;
  return *op != nullptr || UseSubgraph(context) != 0 ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(TfLiteContext* context,
                                                                      TfLiteOperator* op,
                                                                      const TfLiteIntArray* nodes,
                                                                      TfLiteDelegate* delegate) {
  TfLiteRegistration classic = {};
  classic.registration_external = op;
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, classic, nodes, delegate);
}

size_t TfLiteOpaqueContextGetNumTensors(const TfLiteContext* context) {
  return UseSubgraph(context);
}

TfLiteOperator* TfLiteRegistrationExternalCreate(TfLiteBuiltinOperator code, const char* name,
                                                 int version) {
  TfLiteOperator whole = {name, version};
  whole.builtin_code = code;
  return static_cast<TfLiteOperator*>(
      std::memcpy(::operator new(kOperatorBytes), &whole, kOperatorBytes));
}

int32_t TfLiteRegistrationExternalGetBuiltInCode(const TfLiteOperator* op) {
  return op->builtin_code;
}

void TfLiteRegistrationExternalSetInvoke(TfLiteOperator* op, decltype(op->invoke) invoke) {
  op->invoke = invoke;
}
