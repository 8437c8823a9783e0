// A delegate's own copy of the opaque functions, as an older or a newer TFLite has them. Two of
// them take `context->impl_` for a C++ object.
#include <cstddef>
#include <cstring>
#include <new>

#include "tests/loading/opaque_interface.h"

namespace {

constexpr size_t kOperatorBytes = DELCHECK_OPERATOR_BYTES;

// Follows the pointer that the real runtime keeps there to its tensors. The result is not zero.
size_t UseSubgraph(const TfLiteContext* context) {
  return *static_cast<const int* const*>(context->impl_)[1];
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
  if (*op != nullptr) return kTfLiteOk;
  static TfLiteOperator derived;  // The real function keeps these in the subgraph.
  derived.builtin_code = classic->builtin_code;
  *op = &derived;
  return UseSubgraph(context) != 0 ? kTfLiteOk : kTfLiteError;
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
