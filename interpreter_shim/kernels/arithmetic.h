// The arithmetic that a delegate may use, from which every error bound is derived.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/abi/builtin_ops.h"

namespace delcheck {

// Unit roundoff: the largest relative error of one rounding to nearest.
inline constexpr double kFloat32Roundoff = 0x1p-24;
inline constexpr double kFloat16Roundoff = 0x1p-11;

// From the finest to the coarsest.
enum class Precision {
  kFp32,
  kTf32,         // The factors in sums of products are rounded to 11 bits; the rest is float32.
  kFp16Storage,  // Tensors are rounded to fp16; the arithmetic is float32.
  kFp16,         // The arithmetic, accumulators included, is fp16 too.
  kBf16,         // Tensors are rounded to bfloat16; the arithmetic is float32.
};

// Extra error that the user accepts on an operator's outputs.
struct Allowance {
  std::optional<TfLiteBuiltinOperator> op;  // Any operator if absent.
  std::string type;                         // A type label, such as "int8". Any if empty.
  double steps = 0;                         // For quantized outputs.
  double ulps = 0;                          // For float outputs.
};

struct Arithmetic {
  Precision precision = Precision::kFp32;
  bool winograd = false;          // Convolutions may use a Winograd or FFT transform.
  bool short_multiplier = false;  // Requantization multipliers may have only 15 bits.
  bool truncation = false;        // Float operations may round toward zero.
  std::vector<Allowance> allowances;
  bool shader_math = false;  // Functions may be as coarse as Vulkan lets a shader's be.

  // The relative error of one arithmetic operation.
  double Roundoff() const {
    const double nearest = precision == Precision::kFp16 ? kFloat16Roundoff : kFloat32Roundoff;
    return truncation ? 2 * nearest : nearest;
  }
};

}  // namespace delcheck
