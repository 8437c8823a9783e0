// The last part of bounding a node: from each real result and its error to the stored values that
// are legal, and to the radius that the next node inherits.
#pragma once

#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// What holds for all the tensors of one node.
struct Conditions {
  bool fp16 = false;  // Tensors may be rounded to fp16.
  bool truncation = false;
  bool moves_data = false;
  bool errors_may_lean = false;
  double allowed_steps = 0;
  double allowed_ulps = 0;

  // Where a delegate may keep the node's real numbers.
  FloatGrid working_grid() const { return fp16 ? kFloat16Grid : kFloat32Grid; }
  bool may_flush() const { return fp16 || !moves_data; }
};

// Takes over the result's arrays.
Expectation Expect(Result result, const TensorFormat& format, const Conditions& conditions);

// The result as the next node gets it.
Operand HandOn(const Result& result, const TensorFormat& format, const Conditions& conditions);

}  // namespace delcheck
