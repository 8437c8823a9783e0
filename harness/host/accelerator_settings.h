#pragma once

#include <string>

#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// What a run's settings mean to a LiteRT 2 accelerator.
struct AcceleratorSettings {
  std::string python;
  Precision precision = Precision::kFp32;
};

}  // namespace delcheck
