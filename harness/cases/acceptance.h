#pragma once

#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// What the user accepts of a delegate's results.
struct Acceptance {
  Arithmetic arithmetic;
  bool exact = false;  // Outputs must equal a case's recorded ones, bit for bit.
};

}  // namespace delcheck
