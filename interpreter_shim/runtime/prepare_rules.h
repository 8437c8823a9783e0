// What the real CPU kernels do in `prepare` that a delegate can see afterwards.
#pragma once

#include "interpreter_shim/kernels/kernel.h"
#include "interpreter_shim/runtime/tensor_table.h"

namespace delcheck {

enum class OutputPlan {
  kResized,         // They get their shapes.
  kAsDeclared,      // They keep the shapes that they have, whatever the operands are.
  kFolded,          // They get their values too, and become PersistentRo.
  kUnpackedOnce,    // They are computed from a constant in the first run, outside the shared arena.
  kDynamic,         // They get their shapes in each run.
  kDynamicOnceRun,  // The same, but their allocation type says so only after the first run.
};

// The node's operands exist. Their number has not been checked.
OutputPlan PlanOutputs(const Kernel& kernel, const TensorTable& tensors, const TfLiteNode& node);

// An output that is not stays in the arena, though the plan was to fold it.
bool IsSmallEnoughToFold(const Call& call);

// The real kernels write to their node's options and operands, even to a constant's quantization.
void RewriteAsPrepared(TfLiteBuiltinOperator op, const TensorTable& tensors, TfLiteNode& node);

// MmapRo or PersistentRo.
bool IsKnownInPrepare(const TfLiteTensor& tensor);

bool ReadsOnlyShapes(TfLiteBuiltinOperator op);

}  // namespace delcheck
