// The C functions that a classic delegate may import from its host. Only the worker program links
// them, so that they never clash with a real TFLite in a user's test binary.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <utility>

#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/abi/tensor_parts.h"

// The interface's TfLiteAllocator. Its blocks have the slack of a tensor.
struct GivenAllocator {
  void* data;
  void* (*allocate)(void* data, size_t bytes, size_t alignment);
  void* (*reallocate)(void* data, void* block, size_t old_bytes, size_t bytes, size_t alignment);
  void (*deallocate)(void* data, void* block, size_t bytes, size_t alignment);
};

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

// A shallow copy from malloc, or null.
template <typename T>
T* Duplicate(const T* source, size_t count = 1) {
  void* copy = source != nullptr ? std::malloc(std::max<size_t>(count * sizeof(T), 1)) : nullptr;
  return static_cast<T*>(copy != nullptr ? std::memcpy(copy, source, count * sizeof(T)) : nullptr);
}

TfLiteSparsity* CloneSparsity(const TfLiteSparsity* source) {
  TfLiteSparsity* copy = Duplicate(source);
  if (copy == nullptr) return nullptr;
  copy->traversal_order = CopyArray(source->traversal_order);
  copy->block_map = CopyArray(source->block_map);
  copy->dim_metadata = Duplicate(source->dim_metadata, source->dim_metadata_size);
  for (int i = 0; copy->dim_metadata != nullptr && i < copy->dim_metadata_size; ++i) {
    TfLiteDimensionMetadata& level = copy->dim_metadata[i];
    if (level.format != kTfLiteDimSparseCSR) continue;
    level.array_segments = CopyArray(level.array_segments);
    level.array_indices = CopyArray(level.array_indices);
  }
  return copy;
}

constexpr size_t kAlignment = alignof(std::max_align_t);

// The heap serves in place of any other.
bool IsComplete(const GivenAllocator* allocator) {
  return allocator != nullptr && allocator->allocate != nullptr && allocator->deallocate != nullptr;
}

// Keeps the contents. Null if there is no room, and then the old block stays.
void* Reallocate(const TfLiteTensor& tensor, size_t padded, const GivenAllocator* allocator) {
  void* const old = tensor.data.data;
  if (!IsComplete(allocator)) return std::realloc(old, padded);
  const size_t old_padded = tensor.bytes + delcheck::kTensorSlackBytes;
  if (old != nullptr && allocator->reallocate != nullptr) {
    return allocator->reallocate(allocator->data, old, old_padded, padded, kAlignment);
  }
  void* const block = allocator->allocate(allocator->data, padded, kAlignment);
  if (block == nullptr || old == nullptr) return block;
  std::memcpy(block, old, std::min(old_padded, padded));
  allocator->deallocate(allocator->data, old, old_padded, kAlignment);
  return block;
}

}  // namespace

// TfLiteDelegate as TFLite 2.10 had it. A caller of that age has no room for more, and the field
// that follows is read only for an opaque delegate, which sets it.
struct ShortDelegate {
  char bytes[offsetof(TfLiteDelegate, opaque_delegate_builder)];
};

#pragma GCC visibility push(default)

// The one function of the interface that has a C++ name.
TfLiteQuantization TfLiteQuantizationClone(const TfLiteQuantization& source) {
  void* params = nullptr;
  if (source.type == kTfLiteAffineQuantization) {
    if (auto* copy = Duplicate(static_cast<const TfLiteAffineQuantization*>(source.params))) {
      copy->scale = CopyArray(copy->scale);
      copy->zero_point = CopyArray(copy->zero_point);
      params = copy;
    }
  } else if (source.type == kTfLiteMultiAxisQuantization) {
    if (auto* copy = Duplicate(static_cast<const TfLiteMultiAxisQuantization*>(source.params))) {
      copy->quantized_dimensions = CopyArray(copy->quantized_dimensions);
      params = copy;
    }
  } else if (source.type == kTfLiteBlockwiseQuantization) {
    params = Duplicate(static_cast<const TfLiteBlockwiseQuantization*>(source.params));
  }
  return {source.type, params};
}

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

void TfLiteTensorDataFreeWithAllocator(TfLiteTensor* tensor, GivenAllocator* allocator) {
  if (tensor == nullptr) return;
  void* const data = std::exchange(tensor->data.data, nullptr);
  if (data == nullptr || !delcheck::HasHeapData(*tensor)) return;
  if (!IsComplete(allocator)) return std::free(data);
  allocator->deallocate(allocator->data, data, tensor->bytes + delcheck::kTensorSlackBytes,
                        kAlignment);
}

void TfLiteTensorDataFree(TfLiteTensor* tensor) {
  TfLiteTensorDataFreeWithAllocator(tensor, nullptr);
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

// The clone owns a copy of all that the source owns, and shares any other data.
TfLiteTensor TfLiteTensorClone(TfLiteTensor source) {
  TfLiteTensor clone = source;
  if (delcheck::HasHeapData(source) && source.data.data != nullptr) {
    clone.data.data = std::malloc(source.bytes + delcheck::kTensorSlackBytes);
    if (clone.data.data == nullptr) return {};
    std::memcpy(clone.data.data, source.data.data, source.bytes);
  }
  clone.dims = CopyArray(source.dims);
  clone.dims_signature = CopyArray(source.dims_signature);
  clone.quantization = TfLiteQuantizationClone(source.quantization);
  clone.sparsity = CloneSparsity(source.sparsity);
  return clone;
}

// Always keeps the contents, which serves a caller that does not need them too.
TfLiteStatus TfLiteTensorResizeMaybeCopyWithAllocator(size_t bytes, TfLiteTensor* tensor,
                                                      bool /*keep*/, GivenAllocator* allocator) {
  if (tensor == nullptr) return kTfLiteError;
  if (!delcheck::HasHeapData(*tensor)) return kTfLiteOk;
  // An allocator is told a block's size when it frees it, so there the block shrinks too.
  const bool fits = IsComplete(allocator) ? bytes == tensor->bytes : bytes <= tensor->bytes;
  if (tensor->data.data == nullptr || !fits) {
    const size_t padded = bytes + delcheck::kTensorSlackBytes;
    void* block = padded > bytes ? Reallocate(*tensor, padded, allocator) : nullptr;
    if (block == nullptr) return kTfLiteError;
    tensor->data.data = block;
  }
  tensor->bytes = bytes;
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t bytes, TfLiteTensor* tensor, bool keep) {
  return TfLiteTensorResizeMaybeCopyWithAllocator(bytes, tensor, keep, nullptr);
}

TfLiteStatus TfLiteTensorReallocWithAllocator(size_t bytes, TfLiteTensor* tensor,
                                              GivenAllocator* allocator) {
  return TfLiteTensorResizeMaybeCopyWithAllocator(bytes, tensor, true, allocator);
}

TfLiteStatus TfLiteTensorRealloc(size_t bytes, TfLiteTensor* tensor) {
  return TfLiteTensorReallocWithAllocator(bytes, tensor, nullptr);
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
