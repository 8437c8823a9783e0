// Pieces that many kernels build their bounds from. All errors are in real units.
#pragma once

#include <cmath>
#include <cstdint>

#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// The coarsest format that a delegate may keep a tensor or a constant in.
inline const FloatGrid& StorageGrid(const Arithmetic& arithmetic) {
  if (arithmetic.precision <= Precision::kTf32) return kFloat32Grid;
  return arithmetic.precision == Precision::kBf16 ? kBFloat16Grid : kFloat16Grid;
}

// The relative error of storing a float32 number. 0 if it is stored as it is.
inline double NarrowingRoundoff(const Arithmetic& arithmetic) {
  const double roundoff = StorageGrid(arithmetic).roundoff;
  return roundoff > kFloat32Roundoff ? roundoff : 0;
}

// The format of the intermediate results of a float computation.
inline const FloatGrid& AccumulatorGrid(const Arithmetic& arithmetic) {
  return arithmetic.precision == Precision::kFp16 ? kFloat16Grid : kFloat32Grid;
}

// What an exponential may lose to flushing, in smallest normal numbers. It is formed as 2^n + t p,
// where t = r 2^n is flushed if it is subnormal. The polynomial p stands for (e^r - 1) / r, which
// is at most 1 / ln 2 for a remainder r up to ln 2.
inline constexpr double kExpFlushes = 1.4427;

// The relative error after `operations` roundings in a row, in any order: (1 + u)^n - 1.
inline double Gamma(const Arithmetic& arithmetic, double operations) {
  return std::expm1(operations * std::log1p(arithmetic.Roundoff()));
}

// The largest magnitude up to which every integer is exact in the declared arithmetic. A sum of
// integers whose magnitudes add up to no more has no error, in any order.
inline double ExactIntegerLimit(const Arithmetic& arithmetic) {
  return arithmetic.precision == Precision::kFp16 ? 0x1p11 : 0x1p24;
}

// The largest RMS error of a sum of `terms` zero-mean products whose magnitudes add up to
// `magnitude`. The factor 1.6 is the one that the TOSA specification allows a dot product.
inline double SumNoise(const Arithmetic& arithmetic, double terms, double magnitude) {
  return std::sqrt(1.6 * terms) * arithmetic.Roundoff() * magnitude;
}

// The error of scaling an exact integer accumulator to a quantized output, short of the last
// rounding to a whole step, by any usual scheme: a 31-bit multiplier with single or double
// rounding, a float32 multiply, or a 15-bit multiplier for int16 or where that is allowed.
class RequantizationError {
 public:
  // One unit of the accumulator is `accumulator_scale` in real units. `output` is per tensor.
  RequantizationError(const Arithmetic& arithmetic, double accumulator_scale,
                      const TensorFormat& output);

  double operator()(double value) const { return absolute_ + relative_ * std::abs(value); }

 private:
  double absolute_ = 0;
  double relative_ = 0;
};

// GPUs and compilers that think in ranges dequantize as lowest + steps * scale, which is this much
// further off than a product with the signed code. 0 if the tensor is not quantized.
double CountingUpError(const TensorFormat& format);

// Sets the result's clamp. Refuses an activation that is no clamp, as the real kernels do.
absl::Status FuseActivation(TfLiteFusedActivation activation, Result& result);

}  // namespace delcheck
