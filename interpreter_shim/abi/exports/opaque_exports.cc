// The C functions that an opaque delegate may import from its host.
#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/host_context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/opaque.h"
#include "interpreter_shim/abi/tensor_parts.h"

struct TfLiteOpaqueTensorBuilder {
  TfLiteTensor tensor;
};

namespace {

using delcheck::OwnerOf;

// Stores a result, for the many functions that cannot fail and return a status all the same.
template <typename Slot, typename Value>
TfLiteStatus Put(Slot& slot, Value value) {
  slot = value;
  return kTfLiteOk;
}

TfLiteStatus Lend(const TfLiteIntArray* array, const int** values, int* count) {
  *values = array->data;
  return Put(*count, array->size);
}

TfLiteStatus Lend(const std::vector<int>& list, const int** values, int* count) {
  *values = list.data();
  return Put(*count, static_cast<int>(list.size()));
}

int OperandAt(const TfLiteIntArray* operands, int position) {
  return position >= 0 && position < operands->size ? operands->data[position]
                                                    : kTfLiteOptionalTensor;
}

TfLiteTensor* TensorOrNull(const TfLiteContext* context, int index) {
  return index == kTfLiteOptionalTensor ? nullptr : &context->tensors[index];
}

TfLiteStatus Refuse(TfLiteContext* context, const char* why) {
  if (context != nullptr) context->ReportError(context, "%s", why);
  return kTfLiteError;
}

// A string tensor starts with 32-bit words: the count, each string's offset, and the total size.
int32_t StringWord(const TfLiteTensor* tensor, int position) {
  int32_t word = 0;
  std::memcpy(&word, tensor->data.raw + position * sizeof(word), sizeof(word));
  return word;
}

std::string PackStrings(const char* const* strings, int count, const int* lengths) {
  std::vector<int32_t> words = {count, static_cast<int32_t>((count + 2) * sizeof(int32_t))};
  for (int i = 0; i < count; ++i) words.push_back(words.back() + lengths[i]);
  std::string packed(reinterpret_cast<const char*>(words.data()), words[1]);
  for (int i = 0; i < count; ++i) packed.append(strings[i], lengths[i]);
  return packed;
}

struct OpaqueDelegate : TfLiteDelegate {
  TfLiteOpaqueDelegateBuilder builder;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Tensors.

TfLiteType TfLiteOpaqueTensorType(const TfLiteTensor* tensor) { return tensor->type; }
const char* TfLiteOpaqueTensorName(const TfLiteTensor* tensor) { return tensor->name; }
size_t TfLiteOpaqueTensorByteSize(const TfLiteTensor* tensor) { return tensor->bytes; }
int TfLiteOpaqueTensorIsVariable(const TfLiteTensor* tensor) { return tensor->is_variable; }

void* TfLiteOpaqueTensorData(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->data.data : nullptr;
}

int32_t TfLiteOpaqueTensorNumDims(const TfLiteTensor* tensor) {
  return tensor->dims != nullptr ? tensor->dims->size : -1;
}

int32_t TfLiteOpaqueTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  return tensor->dims->data[axis];
}

TfLiteStatus TfLiteOpaqueTensorGetNumDimsSignature(const TfLiteTensor* tensor, int32_t* rank) {
  return Put(*rank, tensor->dims_signature != nullptr ? tensor->dims_signature->size : -1);
}

const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor);

TfLiteStatus TfLiteOpaqueTensorGetDimSignature(const TfLiteTensor* tensor, int32_t axis,
                                               int32_t* length) {
  return Put(*length, TfLiteTensorGetDimsSignature(tensor)->data[axis]);
}

TfLiteQuantization TfLiteOpaqueTensorGetQuantization(const TfLiteTensor* tensor) {
  return tensor->quantization;
}

TfLiteQuantizationParams TfLiteOpaqueTensorGetQuantizationParams(const TfLiteTensor* tensor) {
  return tensor->params;
}

TfLiteAllocationType TfLiteOpaqueTensorGetAllocationType(const TfLiteTensor* tensor) {
  return tensor->allocation_type;
}

void TfLiteOpaqueTensorSetAllocationTypeToDynamic(TfLiteTensor* tensor) {
  if (tensor->allocation_type == kTfLiteDynamic) return;
  if (delcheck::HasHeapData(*tensor)) std::free(tensor->data.data);
  tensor->allocation_type = kTfLiteDynamic;
  tensor->data.data = nullptr;
}

void TfLiteOpaqueTensorSetNonCpuAllocation(TfLiteTensor* tensor) {
  tensor->allocation_type = kTfLiteNonCpu;
}

TfLiteStatus TfLiteOpaqueTensorCopyFromBuffer(TfLiteTensor* tensor, const char* from,
                                              size_t bytes) {
  if (bytes != tensor->bytes) return kTfLiteError;
  std::copy_n(from, bytes, tensor->data.raw);
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueTensorCopyToBuffer(const TfLiteTensor* tensor, char* to, size_t bytes) {
  if (bytes != tensor->bytes) return kTfLiteError;
  std::copy_n(tensor->data.raw, bytes, to);
  return kTfLiteOk;
}

int TfLiteOpaqueTensorGetStringCount(const TfLiteTensor* tensor) { return StringWord(tensor, 0); }

TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteTensor* tensor, int index, const char** text,
                                         int* length) {
  const int32_t start = StringWord(tensor, index + 1);
  *text = tensor->data.raw + start;
  return Put(*length, StringWord(tensor, index + 2) - start);
}

TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteTensor* tensor, const char* const* strings,
                                            int count, const int* lengths) {
  const std::string packed = PackStrings(strings, count, lengths);
  void* data = std::malloc(packed.size() + delcheck::kTensorSlackBytes);
  if (data == nullptr) return kTfLiteError;
  TfLiteOpaqueTensorSetAllocationTypeToDynamic(tensor);
  packed.copy(static_cast<char*>(data), packed.size());
  std::free(std::exchange(tensor->data.data, data));
  std::free(std::exchange(tensor->dims, delcheck::MakeIntArray({count}).release()));
  return Put(tensor->bytes, packed.size());
}

TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteTensor* tensor, const char* text, int length) {
  return TfLiteOpaqueTensorWriteStrings(tensor, &text, 1, &length);
}

// New tensors.

using Builder = TfLiteOpaqueTensorBuilder;

Builder* TfLiteOpaqueTensorBuilderCreate() { return new Builder{}; }
void TfLiteOpaqueTensorBuilderDelete(Builder* builder) { delete builder; }

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function.
#define DELCHECK_BUILDER_SETTER(Name, field)                                           \
  Builder* TfLiteOpaqueTensorBuilderSet##Name(Builder* builder,                        \
                                              decltype(builder->tensor.field) value) { \
    builder->tensor.field = value;                                                     \
    return builder;                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
DELCHECK_BUILDER_SETTER(Type, type)
DELCHECK_BUILDER_SETTER(Data, data.data)
DELCHECK_BUILDER_SETTER(AllocationType, allocation_type)
DELCHECK_BUILDER_SETTER(QuantizationParams, params)
DELCHECK_BUILDER_SETTER(Quantization, quantization)

TfLiteStatus TfLiteOpaqueContextAddTensor(TfLiteContext* context, Builder* builder, int* index) {
  TfLiteTensor wanted = builder->tensor;
  const bool in_arena = wanted.allocation_type == kTfLiteArenaRw ||
                        wanted.allocation_type == kTfLiteArenaRwPersistent;
  const bool has_data = wanted.data.data != nullptr;
  if (has_data ? wanted.allocation_type != kTfLiteDynamic : !in_arena) {
    return Refuse(context, "a new tensor is either dynamic with data, or in the arena without");
  }
  int added = 0;
  const TfLiteStatus status = context->AddTensors(context, 1, &added);
  if (status != kTfLiteOk) return status;
  wanted.buffer_handle = kTfLiteNullBufferHandle;
  context->tensors[added] = wanted;
  return index != nullptr ? Put(*index, added) : kTfLiteOk;
}

// Nodes.

int TfLiteOpaqueNodeNumberOfInputs(const TfLiteNode* node) { return node->inputs->size; }
int TfLiteOpaqueNodeNumberOfOutputs(const TfLiteNode* node) { return node->outputs->size; }
void* TfLiteOpaqueNodeGetUserData(const TfLiteNode* node) { return node->user_data; }
void* TfLiteOpaqueNodeGetBuiltinData(const TfLiteNode* node) { return node->builtin_data; }

int TfLiteOpaqueNodeGetInputTensorIndex(const TfLiteNode* node, int position) {
  return OperandAt(node->inputs, position);
}

int TfLiteOpaqueNodeGetOutputTensorIndex(const TfLiteNode* node, int position) {
  return OperandAt(node->outputs, position);
}

TfLiteTensor* TfLiteOpaqueNodeGetInput(const TfLiteContext* context, const TfLiteNode* node,
                                       int position) {
  return TensorOrNull(context, OperandAt(node->inputs, position));
}

TfLiteTensor* TfLiteOpaqueNodeGetOutput(const TfLiteContext* context, const TfLiteNode* node,
                                        int position) {
  return TensorOrNull(context, OperandAt(node->outputs, position));
}

TfLiteStatus TfLiteOpaqueNodeInputs(const TfLiteNode* node, const int** tensors, int* count) {
  return Lend(node->inputs, tensors, count);
}

TfLiteStatus TfLiteOpaqueNodeOutputs(const TfLiteNode* node, const int** tensors, int* count) {
  return Lend(node->outputs, tensors, count);
}

TfLiteStatus TfLiteOpaqueNodeTemporaries(const TfLiteNode* node, const int** tensors, int* count) {
  return Lend(node->temporaries, tensors, count);
}

TfLiteStatus TfLiteOpaqueNodeSetTemporaries(TfLiteNode* node, const int* tensors, int count) {
  if (count < 0) return kTfLiteError;
  auto list = delcheck::MakeIntArray(std::vector<int>(tensors, tensors + count));
  std::free(std::exchange(node->temporaries, list.release()));
  return kTfLiteOk;
}

TfLiteStatus TfLiteOpaqueNodeGetCustomInitialData(const TfLiteNode* node, const void** data,
                                                  int* bytes) {
  *data = node->custom_initial_data;
  return Put(*bytes, node->custom_initial_data_size);
}

// Contexts.

const char* TfLiteOpaqueContextGetName(const TfLiteContext* context) {
  return OwnerOf(context).name().c_str();
}

size_t TfLiteOpaqueContextGetNumNodes(const TfLiteContext* context) {
  return OwnerOf(context).nodes_size();
}

size_t TfLiteOpaqueContextGetNumTensors(const TfLiteContext* context) {
  return context->tensors_size;
}

TfLiteTensor* TfLiteOpaqueContextGetOpaqueTensor(const TfLiteContext* context, int index) {
  return context->tensors + index;
}

TfLiteStatus TfLiteOpaqueContextGetInputs(const TfLiteContext* context, const int** tensors,
                                          int* count) {
  return Lend(OwnerOf(context).inputs(), tensors, count);
}

TfLiteStatus TfLiteOpaqueContextGetOutputs(const TfLiteContext* context, const int** tensors,
                                           int* count) {
  return Lend(OwnerOf(context).outputs(), tensors, count);
}

TfLiteStatus TfLiteOpaqueContextGetVariables(const TfLiteContext* context, const int** tensors,
                                             int* count) {
  return Lend(OwnerOf(context).variables(), tensors, count);
}

TfLiteStatus TfLiteOpaqueContextGetExecutionPlan(TfLiteContext* context, TfLiteIntArray** plan) {
  return context->GetExecutionPlan(context, plan);
}

TfLiteStatus TfLiteOpaqueContextGetNodeAndRegistration(TfLiteContext* context, int index,
                                                       TfLiteNode** node, TfLiteOperator** op) {
  TfLiteRegistration* classic = nullptr;
  const TfLiteStatus status = context->GetNodeAndRegistration(context, index, node, &classic);
  return status == kTfLiteOk ? Put(*op, classic->registration_external) : status;
}

TfLiteStatus TfLiteOpaqueContextReplaceNodeSubsetsWithDelegateKernels(TfLiteContext* context,
                                                                      TfLiteOperator* op,
                                                                      const TfLiteIntArray* nodes,
                                                                      TfLiteDelegate* delegate) {
  TfLiteRegistration kernel = {};
  kernel.registration_external = op;
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, nodes, delegate);
}

TfLiteStatus TfLiteOpaqueContextResizeTensor(TfLiteContext* context, TfLiteTensor* tensor,
                                             TfLiteIntArray* dims) {
  return context->ResizeTensor(context, tensor, dims);
}

TfLiteStatus TfLiteOpaqueContextAcquireSubgraphContext(TfLiteContext* context, int subgraph,
                                                       TfLiteContext** acquired) {
  return context->AcquireSubgraphContext(context, subgraph, acquired);
}

TfLiteStatus TfLiteOpaqueContextReleaseSubgraphContext(TfLiteContext* context, int subgraph) {
  return context->ReleaseSubgraphContext(context, subgraph);
}

TfLiteStatus TfLiteOpaqueContextMarkSubgraphAsDelegationSkippable(TfLiteContext* context,
                                                                  int subgraph) {
  return OwnerOf(context).MarkSubgraphAsDelegationSkippable(subgraph);
}

TfLiteStatus TfLiteOpaqueContextGetExternalContext(TfLiteContext* context, void** external,
                                                   TfLiteExternalContextType type) {
  return Put(*external, context->GetExternalContext(context, type));
}

TfLiteStatus TfLiteOpaqueContextGetMetadata(TfLiteContext* context, const char* name,
                                            const char** data, size_t* bytes) {
  return context->GetModelMetadata(context, name, data, bytes);
}

// The real runtime fails in the same way for any model that is not mapped from a file.
TfLiteStatus TfLiteOpaqueContextGetNodeInitDataMmapInfo(const TfLiteContext* /*context*/,
                                                        const TfLiteNode* /*node*/, int* /*file*/,
                                                        int64_t* /*offset*/, int64_t* /*bytes*/) {
  return kTfLiteError;
}

TfLiteStatus TfLiteOpaqueContextGetSizeOfType(TfLiteContext* context, TfLiteType type,
                                              size_t* bytes) {
  // In the order of TfLiteType. Packed types count as a whole byte.
  static constexpr size_t kSizes[] = {0,  4, 4, 1, 8, 0, 1, 2, 8, 1, 2, 8,
                                      16, 8, 0, 0, 4, 2, 1, 2, 1, 1, 1, 1};
  static_assert(std::size(kSizes) == kTfLiteFloat8E5M2 + 1);
  if (type < 0 || type > kTfLiteFloat8E5M2 || kSizes[type] == 0) {
    return Refuse(context, "the elements of this type have no fixed size");
  }
  return Put(*bytes, kSizes[type]);
}

void TfLiteOpaqueContextReportErrorVa(TfLiteContext* context, const char* format,
                                      va_list arguments) {
  char* text = nullptr;
  if (vasprintf(&text, format, arguments) < 0) return;
  Refuse(context, delcheck::MallocPtr<char>(text).get());
}

void TfLiteOpaqueContextReportError(TfLiteContext* context, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  TfLiteOpaqueContextReportErrorVa(context, format, arguments);
  va_end(arguments);
}

// Delegates.

TfLiteDelegate* TfLiteOpaqueDelegateCreate(const TfLiteOpaqueDelegateBuilder* builder) {
  if (builder == nullptr) return nullptr;
  auto* delegate = new OpaqueDelegate{{}, *builder};
  delegate->opaque_delegate_builder = &delegate->builder;
  return delegate;
}

void TfLiteOpaqueDelegateDelete(TfLiteDelegate* delegate) {
  delete static_cast<OpaqueDelegate*>(delegate);
}

void* TfLiteOpaqueDelegateGetData(const TfLiteDelegate* delegate) {
  if (delegate == nullptr) return nullptr;
  const TfLiteOpaqueDelegateBuilder* builder = delcheck::OpaqueBuilderOf(*delegate);
  return builder != nullptr ? builder->data : delegate->data_;
}

// Operators.

// Older callers pass no `data`, and set no callback that would be given it.
TfLiteOperator* TfLiteOperatorCreate(TfLiteBuiltinOperator code, const char* name, int version,
                                     void* data) {
  auto* op = new TfLiteOperator{name, version};
  op->builtin_code = code;
  op->user_data = data;
  return op;
}

void TfLiteOperatorDelete(TfLiteOperator* op) { delete op; }
int32_t TfLiteOperatorGetBuiltInCode(const TfLiteOperator* op) { return op->builtin_code; }
const char* TfLiteOperatorGetCustomName(const TfLiteOperator* op) { return op->custom_name; }
int TfLiteOperatorGetVersion(const TfLiteOperator* op) { return op != nullptr ? op->version : -1; }

void* TfLiteOperatorGetUserData(const TfLiteOperator* op) {
  return op != nullptr ? op->user_data : nullptr;
}

// Only the setters "WithData" are declared with a result. Callers of the others ignore it.
#define DELCHECK_OPERATOR_SETTER(Name, field)                                           \
  TfLiteStatus TfLiteOperatorSet##Name(TfLiteOperator* op, decltype(op->field) value) { \
    return Put(op->field, value);                                                       \
  }
DELCHECK_OPERATOR_SETTER(Init, init)
DELCHECK_OPERATOR_SETTER(Free, free)
DELCHECK_OPERATOR_SETTER(Prepare, prepare)
DELCHECK_OPERATOR_SETTER(Invoke, invoke)
DELCHECK_OPERATOR_SETTER(AsyncKernel, async_kernel)
DELCHECK_OPERATOR_SETTER(InplaceOperator, inplace_operator)
DELCHECK_OPERATOR_SETTER(InitWithData, init_with_data)
DELCHECK_OPERATOR_SETTER(FreeWithData, free_with_data)
DELCHECK_OPERATOR_SETTER(PrepareWithData, prepare_with_data)
DELCHECK_OPERATOR_SETTER(InvokeWithData, invoke_with_data)
DELCHECK_OPERATOR_SETTER(AsyncKernelWithData, async_kernel_with_data)

// Names that these had until 2024.
#define DELCHECK_OLDER_NAME(Name)                                 \
  decltype(TfLiteOperator##Name) TfLiteRegistrationExternal##Name \
      __attribute__((alias("TfLiteOperator" #Name)))
DELCHECK_OLDER_NAME(Create);
DELCHECK_OLDER_NAME(Delete);
DELCHECK_OLDER_NAME(GetBuiltInCode);
DELCHECK_OLDER_NAME(GetCustomName);
DELCHECK_OLDER_NAME(GetVersion);
DELCHECK_OLDER_NAME(SetInit);
DELCHECK_OLDER_NAME(SetFree);
DELCHECK_OLDER_NAME(SetPrepare);
DELCHECK_OLDER_NAME(SetInvoke);
DELCHECK_OLDER_NAME(SetAsyncKernel);
DELCHECK_OLDER_NAME(SetInplaceOperator);
decltype(TfLiteOperatorCreate) TfLiteOperatorCreateWithData
    __attribute__((alias("TfLiteOperatorCreate")));

}  // extern "C"
#pragma GCC visibility pop
