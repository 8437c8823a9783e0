// The last part of bounding a node: from each real result and its error to the stored values that
// are legal, and to the radius that the next node inherits.
#pragma once

#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// What holds for all the tensors of one node.
struct Conditions {
  FloatGrid working_grid = kFloat32Grid;  // Where a delegate may keep the node's real numbers.
  double factor_roundoff = 0;             // Of a product's factors, if they are rounded again.
  bool truncation = false;
  bool moves_data = false;
  bool errors_may_lean = false;
  double allowed_steps = 0;
  double allowed_ulps = 0;

  // Tensors may be rounded to 16 bits.
  bool narrows() const { return working_grid.roundoff > kFloat32Roundoff; }
  bool may_flush() const { return narrows() || !moves_data; }
};

// Takes over the result's arrays.
Expectation Expect(Result result, const TensorFormat& format, const Conditions& conditions);

// The result as the next node gets it.
Operand HandOn(const Result& result, const TensorFormat& format, const Conditions& conditions);

}  // namespace delcheck
