// Header-only help with TfLiteIntArray. A plugin can use it without importing any symbol, which
// matters because the real runtime's Python binding exports none.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "interpreter_shim/abi/tensor.h"

namespace delcheck {

struct FreeDeleter {
  void operator()(void* block) const { std::free(block); }
};

// Owns a block from malloc. Use release() where the other side takes it over.
template <typename T>
using MallocPtr = std::unique_ptr<T, FreeDeleter>;

inline size_t IntArrayBytes(size_t size) { return sizeof(TfLiteIntArray) + size * sizeof(int); }

inline MallocPtr<TfLiteIntArray> MakeIntArray(const std::vector<int>& values) {
  MallocPtr<TfLiteIntArray> array(
      static_cast<TfLiteIntArray*>(std::malloc(IntArrayBytes(values.size()))));
  if (array == nullptr) throw std::bad_alloc();
  array->size = static_cast<int>(values.size());
  std::copy(values.begin(), values.end(), array->data);
  return array;
}

// A null array reads as empty.
inline std::vector<int> ToVector(const TfLiteIntArray* array) {
  if (array == nullptr) return {};
  return {array->data, array->data + array->size};
}

// What a kernel's `init` returns to say that it failed. Null is no failure.
inline void* KernelInitFailed() {
  return reinterpret_cast<void*>(intptr_t{-1});  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace delcheck
