// From a kernel's real-valued result to the stored values that a correct delegate may produce.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// All in stored numbers: steps for a quantized tensor.
struct Expectation : TensorFormat {
  std::vector<double> exact;  // Clamped, not rounded.
  // Every value of the type in [lowest, highest] is legal. (-inf, inf) accepts NaN too: it marks
  // an element that cannot be judged, such as one that may overflow the declared precision.
  std::vector<double> lowest;
  std::vector<double> highest;
  std::vector<double> noise;  // See Result::noise.
};

struct Bounded {
  Expectation expectation;
  // The same as an input of the next node. Its radii also cover the unrounded value, because a
  // delegate that fuses two nodes need not round between them.
  Operand operand;
};

// Runs the kernel under `call.arithmetic`, and adds what is the same for every operator: inputs
// rounded to fp16 where that is declared, subnormals flushed to zero, overflow, allowances, the
// fused clamp and the last rounding. A plain integer or bool input that has radii makes the
// outputs unjudgeable. One entry per output, then one per state input.
absl::StatusOr<std::vector<Bounded>> ComputeBounded(const Call& call);

}  // namespace delcheck
