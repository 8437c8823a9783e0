// The C functions that a classic delegate may import from its host. Only the worker program links
// them, so that they never clash with a real TFLite in a user's test binary.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/tensor_parts.h"

namespace {

// For TfLiteIntArray and TfLiteFloatArray, whose elements have the same size.
template <typename Array>
size_t BytesOf(int size) {
  return size < 0 ? 0 : sizeof(Array) + sizeof(int) * size;
}

template <typename Array>
Array* NewArray(int size) {
  if (size < 0) return nullptr;
  auto* array = static_cast<Array*>(std::malloc(BytesOf<Array>(size)));
  if (array != nullptr) array->size = size;
  return array;
}

template <typename Array>
Array* CopyArray(const Array* source) {
  Array* copy = source != nullptr ? NewArray<Array>(source->size) : nullptr;
  if (copy != nullptr) std::copy_n(source->data, source->size, copy->data);
  return copy;
}

}  // namespace

// TfLiteDelegate as TFLite 2.10 had it. A caller of that age has no room for more, and the field
// that follows is read only for an opaque delegate, which sets it.
struct ShortDelegate {
  char bytes[offsetof(TfLiteDelegate, opaque_delegate_builder)];
};

#pragma GCC visibility push(default)
extern "C" {

size_t TfLiteIntArrayGetSizeInBytes(int size) { return BytesOf<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCreate(int size) { return NewArray<TfLiteIntArray>(size); }
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* source) { return CopyArray(source); }
void TfLiteIntArrayFree(TfLiteIntArray* array) { std::free(array); }

int TfLiteIntArrayEqualsArray(const TfLiteIntArray* array, int size, const int* values) {
  if (array == nullptr) return size == 0;
  return array->size == size && std::equal(values, values + size, array->data);
}

int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return TfLiteIntArrayEqualsArray(a, b->size, b->data);
}

int TfLiteFloatArrayGetSizeInBytes(int size) {
  return static_cast<int>(BytesOf<TfLiteFloatArray>(size));
}
TfLiteFloatArray* TfLiteFloatArrayCreate(int size) { return NewArray<TfLiteFloatArray>(size); }
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* source) { return CopyArray(source); }
void TfLiteFloatArrayFree(TfLiteFloatArray* array) { std::free(array); }

void TfLiteQuantizationFree(TfLiteQuantization* quantization) {
  delcheck::FreeQuantization(*quantization);
}

void TfLiteSparsityFree(TfLiteSparsity* sparsity) { delcheck::FreeSparsity(sparsity); }

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  if (delcheck::HasHeapData(*tensor)) std::free(tensor->data.data);
  tensor->data.data = nullptr;
}

void TfLiteTensorFree(TfLiteTensor* tensor) {
  if (tensor == nullptr) return;
  TfLiteTensorDataFree(tensor);
  std::free(tensor->dims);
  tensor->dims = nullptr;
  delcheck::FreeDescription(*tensor);
}

void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                       TfLiteQuantizationParams params, char* data, size_t bytes,
                       TfLiteAllocationType allocation_type, const void* allocation,
                       bool is_variable, TfLiteTensor* tensor) {
  TfLiteTensorFree(tensor);
  tensor->type = type;
  tensor->data.raw = data;
  tensor->dims = dims;
  tensor->params = params;
  tensor->allocation_type = allocation_type;
  tensor->bytes = bytes;
  tensor->allocation = allocation;
  tensor->name = name;
  tensor->is_variable = is_variable;
}

TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* source, TfLiteTensor* target) {
  if (source == nullptr || target == nullptr || source == target) return kTfLiteOk;
  if (source->bytes != target->bytes) return kTfLiteError;
  if (source->bytes > 0) {
    if (source->data.data == nullptr || target->data.data == nullptr) return kTfLiteError;
    std::memmove(target->data.data, source->data.data, source->bytes);
  }
  std::free(target->dims);
  target->dims = CopyArray(source->dims);
  target->type = source->type;
  target->delegate = source->delegate;
  target->buffer_handle = source->buffer_handle;
  target->data_is_stale = source->data_is_stale;
  return kTfLiteOk;
}

// Always keeps the contents, which serves a caller that does not need them too.
TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool /*keep*/) {
  if (tensor == nullptr) return kTfLiteError;
  if (!delcheck::HasHeapData(*tensor)) return kTfLiteOk;
  if (tensor->data.data == nullptr || bytes > tensor->bytes) {
    const size_t padded = bytes + delcheck::kTensorSlackBytes;
    void* grown = padded > bytes ? std::realloc(tensor->data.data, padded) : nullptr;
    if (grown == nullptr) return kTfLiteError;
    tensor->data.data = grown;
  }
  tensor->bytes = bytes;
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
  return TfLiteTensorResizeMaybeCopy(bytes, tensor, true);
}

const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor) {
  const TfLiteIntArray* signature = tensor->dims_signature;
  return signature != nullptr && signature->size > 0 ? signature : tensor->dims;
}

const char* TfLiteTypeGetName(TfLiteType type) {
  static constexpr const char* kNames[] = {
      "NOTYPE",     "FLOAT32",  "INT32",     "UINT8",   "INT64",         "STRING",
      "BOOL",       "INT16",    "COMPLEX64", "INT8",    "FLOAT16",       "FLOAT64",
      "COMPLEX128", "UINT64",   "RESOURCE",  "VARIANT", "UINT32",        "UINT16",
      "INT4",       "BFLOAT16", "INT2",      "UINT4",   "FLOAT8_E4M3FN", "FLOAT8_E5M2"};
  static_assert(std::size(kNames) == kTfLiteFloat8E5M2 + 1);
  return type >= 0 && type <= kTfLiteFloat8E5M2 ? kNames[type] : "Unknown type";
}

ShortDelegate TfLiteDelegateCreate() { return {}; }

void* TfLiteKernelInitFailed() { return delcheck::KernelInitFailed(); }

}  // extern "C"
#pragma GCC visibility pop
