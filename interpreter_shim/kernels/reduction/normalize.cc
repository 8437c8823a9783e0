// L2_NORMALIZATION and LOCAL_RESPONSE_NORMALIZATION, which divide by a function of the squares
// along the last axis.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::reduction {
namespace {

// A smaller norm is taken to be this.
constexpr double kLeastNorm = 1e-6F;

Sum SquaresOf(const Operand& input, int64_t begin, int64_t end) {
  Sum squares;
  for (int64_t i = begin; i < end; ++i) squares.AddSquare(input.values[i], input.radius(i));
  return squares;
}

// A factor that lies in [lowest, highest], all of one sign.
struct Factor {
  double value = 0;
  double lowest = 0;
  double highest = 0;

  double ErrorOfProduct(const Operand& input, int64_t i) const {
    return std::abs(input.values[i]) * std::max(highest - value, value - lowest) +
           input.radius(i) * highest;
  }
};

absl::StatusOr<std::vector<Shape>> L2NormalizationShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckDataType(call, {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8}));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", 1, kAnyCount));
  DELCHECK_RETURN_IF_ERROR(
      Require(call.options.As<TfLiteL2NormParams>().activation == kTfLiteActNone,
              "it takes no fused activation"));
  return SameShapeAsInput(call);
}

absl::Status L2Normalization(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  Result& result = results[0];
  const int depth = input.shape.back();
  for (int64_t start = 0; start < result.values.size(); start += depth) {
    const Sum squares = SquaresOf(input, start, start + depth);
    const double reciprocal = 1 / std::max(std::sqrt(squares.total), kLeastNorm);
    for (int64_t i = start; i < start + depth; ++i) result.values[i] = input.values[i] * reciprocal;
    if (call.arithmetic == nullptr) continue;

    const Root norm = RootOfSquares(squares, /*divisor=*/1, *call.arithmetic);
    const double reciprocal_error = 4 * call.arithmetic->Roundoff();  // 2 ULP.
    const Factor factor = {reciprocal, (1 - reciprocal_error) / std::max(norm.highest, kLeastNorm),
                           (1 + reciprocal_error) / std::max(norm.lowest, kLeastNorm)};
    // The fixed-point reciprocal root is not normalized, so its double rounding may cost the full
    // quarter of a step. Five Newton iterations in 28 bits leave it good to about 2^-20.
    const double step = StepOf(call.outputs[0]);
    const double fixed_point_error = step == 0 ? 0 : step / 4 + 0x1p-20;
    for (int64_t i = start; i < start + depth; ++i) {
      result.errors.push_back(norm.highest == kInfinity
                                  ? kInfinity
                                  : factor.ErrorOfProduct(input, i) + fixed_point_error);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Shape>> LocalResponseShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckDataType(call, {kTfLiteFloat32}));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", 4, 4));
  DELCHECK_RETURN_IF_ERROR(Require(call.options.As<TfLiteLocalResponseNormParams>().radius >= 0,
                                   "the radius is negative"));
  return SameShapeAsInput(call);
}

// base^-beta. A power is exp(-beta * log(base)), and has the errors that TOSA allows those two.
Factor Power(double base, double base_error, double beta, const Arithmetic& arithmetic) {
  const double value = std::pow(base, -beta);
  if (!(base > base_error && base + base_error <= AccumulatorGrid(arithmetic).largest)) {
    return {value, 0, kInfinity};
  }
  const double roundoffs = 6 + 15 * std::abs(beta) * std::max(std::abs(std::log(base)), 0.5);
  const double spread =
      std::exp(roundoffs * arithmetic.Roundoff() - std::abs(beta) * std::log1p(-base_error / base));
  const double flushed = kExpFlushes * AccumulatorGrid(arithmetic).smallest_normal;
  return {value, std::max(value / spread - flushed, 0.0), value * spread + flushed};
}

absl::Status LocalResponseNormalization(const Call& call, std::vector<Result>& results) {
  const auto params = call.options.As<TfLiteLocalResponseNormParams>();
  const Operand& input = call.input(0);
  Result& result = results[0];
  const int depth = input.shape.back();
  for (int64_t start = 0; start < result.values.size(); start += depth) {
    // A kernel may slide the window by adding one square and subtracting another. It then keeps
    // the rounding errors of all the windows before.
    double earlier_windows = 0;
    for (int64_t i = start; i < start + depth; ++i) {
      const Sum squares = SquaresOf(input, std::max(i - params.radius, start),
                                    std::min(i + params.radius + 1, start + depth));
      const double base = params.bias + params.alpha * squares.total;
      result.values[i] = input.values[i] * std::pow(base, -params.beta);
      if (call.arithmetic == nullptr) continue;
      const double gamma = Gamma(*call.arithmetic, static_cast<double>(squares.count) + 3);
      const double roundoff = call.arithmetic->Roundoff();
      const double sum_error =
          squares.radius + gamma * squares.magnitude + 2 * roundoff * earlier_windows;
      const double base_error = std::abs(params.alpha) * sum_error + gamma * std::abs(params.bias);
      result.errors.push_back(
          Power(base, base_error, params.beta, *call.arithmetic).ErrorOfProduct(input, i));
      earlier_windows += squares.magnitude * (i == start ? params.radius + 1.0 : 1);
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Kernel> NormalizeKernels() {
  return {
      Kernel(kTfLiteBuiltinL2Normalization, L2NormalizationShape, L2Normalization, Int8IsVersion2),
      Kernel(kTfLiteBuiltinLocalResponseNormalization, LocalResponseShape,
             LocalResponseNormalization),
  };
}

}  // namespace delcheck::reduction
