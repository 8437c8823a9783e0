// The steps that recurrent cells are made of. Each takes and gives [batch, size] matrices whose
// radii cover all the rounding so far, so a cell's bound is that of its last step.
#pragma once

#include <cstdint>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

class CellSteps {
 public:
  // Without `arithmetic` nothing rounds, and the radii stay as they are.
  explicit CellSteps(const Arithmetic* arithmetic);

  // input x weights' + bias, as part of a sum of `terms` terms in any order. `bias` may be null.
  Operand Dense(const Operand& input, const Operand& weights, const Operand* bias,
                int64_t terms) const;

  // `b` is a matrix like `a`, or one row that serves all of a's.
  Operand Add(Operand a, const Operand& b) const;
  // The products are part of a sum of `terms` terms.
  Operand Multiply(Operand a, const Operand& b, int64_t terms = 1) const;

  Operand OneMinus(Operand a) const;
  // Any activation but the sign bit.
  Operand Activate(Operand a, TfLiteFusedActivation activation) const;
  // To [-limit, limit]. A limit of 0 means none.
  Operand Clip(Operand a, double limit) const;
  // As an integer kernel holds it: saturated, and within `steps` of a whole step. A kernel in float
  // does neither, and stays within the radius too. Does nothing unless `format` is quantized.
  Operand Fix(Operand a, const TensorFormat& format, double steps = 1) const;

  // Gives each row mean 0 and variance 1.
  Operand Normalize(Operand a) const;

 private:
  double Relative(double roundings) const;
  // Sets an element, and widens its radius by one rounding to the precision of tensors.
  void Store(Operand& a, size_t i, double value, double radius) const;
  void NormalizeRow(Operand& a, size_t begin, size_t end) const;

  const Arithmetic* arithmetic_;
  double storage_roundoff_ = 0;
  double smallest_normal_ = 0;
};

// The same real numbers as a float tensor, which is how the steps take an integer cell's operands.
Operand AsFloats(Operand operand);

}  // namespace delcheck
