#include "interpreter_shim/kernels/reduction/accumulators.h"

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck::reduction {

absl::Status CheckDataType(const Call& call, std::initializer_list<TfLiteType> types) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckType(input, "the input", types));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {input.type}));
  return Require(!IsQuantized(input) || !input.quantization.per_channel(),
                 "the input has a scale per channel");
}

SumBounds::SumBounds(const Arithmetic& arithmetic, const Operand& terms)
    : arithmetic_(arithmetic), integers_(IsPlain(terms)), whole_(integers_ || IsWhole(terms)) {}

double SumBounds::OfSum(const Sum& sum) {
  if (integers_) return sum.magnitude < kFirstInexactInteger ? 0 : kInfinity;
  return IsExact(sum) ? 0 : After(std::max<int64_t>(sum.count - 1, 0), sum);
}

// Beside the additions, 1/n is rounded, and so is its product with the sum or with each term.
// Scaling by a power of two is exact, short of fp16's subnormals.
double SumBounds::OfMean(const Sum& sum) {
  const bool exact_scaling = (sum.count & (sum.count - 1)) == 0 && sum.count <= (1 << 14);
  const double error = integers_ || exact_scaling ? OfSum(sum) : After(sum.count + 1, sum);
  return error / static_cast<double>(sum.count);
}

double SumBounds::NoiseOfSum(const Sum& sum) const {
  return sum.radius + SumNoise(arithmetic_, static_cast<double>(sum.count), sum.magnitude);
}

bool SumBounds::IsExact(const Sum& sum) const {
  return whole_ && sum.magnitude <= ExactIntegerLimit(arithmetic_);
}

double SumBounds::After(int64_t roundings, const Sum& sum) {
  if (roundings != roundings_) {
    roundings_ = roundings;
    gamma_ = Gamma(arithmetic_, static_cast<double>(roundings));
  }
  const double rounding = gamma_ * sum.magnitude;
  const bool may_overflow = sum.magnitude + rounding > AccumulatorGrid(arithmetic_).largest;
  return may_overflow ? kInfinity : sum.radius + rounding;
}

Root RootOfSquares(const Sum& squares, double divisor, const Arithmetic& arithmetic) {
  // A square root or its reciprocal is often an estimate refined to about 2 ULP.
  const double root_error = 4 * arithmetic.Roundoff();
  const FloatGrid& grid = AccumulatorGrid(arithmetic);
  const auto count = static_cast<double>(squares.count);
  // Each square is rounded and may be flushed; then come the additions and the division.
  const double error = squares.radius + Gamma(arithmetic, count + 2) * squares.magnitude;
  const double least = std::max(squares.total - error - count * grid.smallest_normal, 0.0);
  const double most = squares.total + error;
  const double value = std::sqrt(squares.total / divisor);
  if (!(most <= grid.largest)) return {value, 0, kInfinity};
  return {value, std::sqrt(least / divisor) * (1 - root_error),
          std::sqrt(most / divisor) * (1 + root_error)};
}

}  // namespace delcheck::reduction
