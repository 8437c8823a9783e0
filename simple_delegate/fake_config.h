// Everything that can be set on a fake delegate.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"
#include "interpreter_shim/abi/context.h"

namespace delcheck {

namespace fake {
class Habit;
}

// Combine with `|`, and test with `&`.
struct SimpleDelegateOptions {
  enum : int {
    kNone = 0,
    kFailOnInit = 1 << 0,
    kFailOnPrepare = 1 << 1,
    kFailOnInvoke = 1 << 2,
    // Sets no output shapes, and fails `prepare` unless the runtime has propagated the right ones.
    kAutomaticShapePropagation = 1 << 3,
    // Claims builtin operators only, not the custom `my_add`.
    kNoCustomOp = 1 << 4,
    // `prepare` makes the outputs dynamic, and `invoke` sizes them.
    kSetOutputTensorDynamic = 1 << 5,
  };
};

// The default is a correct static delegate that claims every node that it can run.
struct FakeConfig {
  // A node is claimed if the fake can run it and it passes each filter that is set.
  std::optional<std::vector<int>> nodes;
  std::vector<TfLiteBuiltinOperator> ops;
  std::vector<std::string> types;  // Type labels, such as "int8".
  int min_ops_per_subset = 0;

  int64_t flags = kTfLiteDelegateFlagsNone;
  int options = SimpleDelegateOptions::kNone;

  // Gives each output a buffer handle, and leaves the results there until the host asks.
  bool buffer_handles = false;
  std::string cache_dir;       // Where compiled partitions are kept. No cache if empty.
  double compile_seconds = 0;  // The wait for each partition that is not in the cache.

  std::vector<std::unique_ptr<fake::Habit> (*)()> habits;  // A fault and quirks; see faults.h.
  std::optional<int> fault_node;  // The only node whose arithmetic the habits touch.
};

}  // namespace delcheck
