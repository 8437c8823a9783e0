#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/memory/strategies.h"
#include "interpreter_shim/runtime/allocator.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

using DelegatePtr = std::unique_ptr<TfLiteDelegate, std::function<void(TfLiteDelegate*)>>;

enum class TensorLayout {
  kReuse,     // One arena, planned as quickly as the real runtime plans it.
  kTightest,  // One arena, with as much reuse as can be found.
  kApart,     // A block for each tensor.
};

struct RuntimeOptions {
  // Do every time what the real runtime does only now and then: move the tensor and node tables
  // and the tensors' data wherever that is allowed, so that a stale pointer shows at once.
  bool strict = false;
  TensorLayout layout = TensorLayout::kReuse;
  std::optional<MemoryStrategy> memory_strategy;  // Plans the arena in place of the layout's own.

  // Both outlive the interpreter. Null means the heap, and nobody.
  Allocator* allocator = nullptr;
  Observer* observer = nullptr;

  // Kernels for custom operators by name, and replacements for our builtin kernels by code.
  std::map<std::string, TfLiteRegistration> custom_kernels;
  std::map<int, TfLiteRegistration> builtin_kernels;

  // Created and applied at the first allocation, after the application's own delegates.
  std::vector<std::function<DelegatePtr()>> default_delegates;

  int num_threads = -1;
  bool disable_delegate_clustering = false;
  bool preserve_all_tensors = false;
  bool release_dynamic_tensors = false;
  // Delegates run with subnormals flushed to zero, as under the real runtime's C++ Invoke. Its
  // signature runners and its Python binding leave them alone.
  bool suppress_denormals = false;
  // The real runtime never frees a delegate kernel that had dropped out of the plan when the
  // delegates were undone. We do unless this is set, lest the leak be taken for the delegate's.
  bool leak_abandoned_kernels = false;
};

}  // namespace delcheck
