// From a kernel's real-valued result to the stored values that a correct delegate may produce.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// All in stored numbers: steps for a quantized tensor.
struct Expectation : TensorFormat {
  std::vector<double> exact;  // Clamped, not rounded.
  // Every value of the type in [lowest, highest] is legal. (-inf, inf) accepts NaN too: it marks
  // an element that cannot be judged, such as one that may overflow the declared precision.
  // Both are NaN where only NaN will do.
  std::vector<double> lowest;
  std::vector<double> highest;
  // Result::noise, with the last rounding and any allowance. Empty, or 0 for an element that
  // says nothing about rounding, such as one that the clamp may have reached.
  std::vector<double> noise;
  // As long as `noise`: the part of a legal error that may have the same sign everywhere.
  std::vector<double> drift;

  bool Judgeable(size_t i) const { return !(lowest[i] == -kInfinity && highest[i] == kInfinity); }
  bool Accepts(size_t i, double actual) const {
    if (!std::isnan(actual)) return actual >= lowest[i] && actual <= highest[i];
    return std::isnan(lowest[i]) || !Judgeable(i);
  }
};

struct Bounded {
  Expectation expectation;
  // The same as an input of the next node. Its radii also cover the unrounded value, because a
  // delegate that fuses two nodes need not round between them.
  Operand operand;
};

// The parts of a Bounded to fill in. One that is not wanted has a format and no elements.
enum class Wanted { kBoth, kExpectation, kOperand };

// Runs the kernel under `call.arithmetic`, and adds what is the same for every operator: inputs
// rounded to fp16 where that is declared, subnormals flushed to zero, overflow, allowances, the
// fused clamp and the last rounding. A plain integer or bool input that has radii makes the
// outputs unjudgeable. One entry per output, then one per state input.
absl::StatusOr<std::vector<Bounded>> ComputeBounded(const Call& call,
                                                    Wanted wanted = Wanted::kBoth);

// What a tensor may hold that no kernel computed: an input or a constant that is handed on.
Expectation ExpectCopy(const Operand& operand, const Arithmetic& arithmetic);

}  // namespace delcheck
