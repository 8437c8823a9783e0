// SOFTMAX and LOG_SOFTMAX, along the last axis. Each exponential gets an interval, and the
// intervals go through the sum and the quotient.
#include <algorithm>
#include <cmath>
#include <vector>

#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/reduction/table.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck::reduction {
namespace {

absl::StatusOr<std::vector<Shape>> SoftmaxShape(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckRank(input, "the input", 1, kAnyCount));
  const bool widens = call.op == kTfLiteBuiltinSoftmax && BitsPerElement(input.type) == 8 &&
                      IsQuantized(input) && call.outputs[0].type == kTfLiteInt16;
  if (!widens) {
    DELCHECK_RETURN_IF_ERROR(CheckDataType(
        call, {kTfLiteFloat32, kTfLiteFloat16, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}));
  }
  return SameShapeAsInput(call);
}

// What fixed-point kernels lose, beside the errors of float arithmetic.
struct TableErrors {
  double exponent = 0;
  double lowest_exponent = -kInfinity;  // Smaller ones are read as this.
  double exponential = 0;               // Absolute; the largest exponential is 1.
  double quotient = 0;                  // Relative.
};

TableErrors TableErrorsOf(const Operand& input) {
  if (!IsQuantized(input)) return {};
  // The coarsest 8-bit scheme, LiteRT's on ARM, holds each exponential in 16 bits.
  if (input.type != kTfLiteInt16) return {0, -kInfinity, 0x1p-16, 0x1p-20};
  // LiteRT rounds the exponent, twice, to 65,535 steps over [-10, 0], and interpolates between
  // 513 knots. Knots and results are rounded to 15 bits, and 1 itself is a step short. A second
  // such table gives the reciprocal, which is at least 1/2.
  constexpr double kKnotSpacing = 10.0 / 512;
  return {10.0 / 65535 + kKnotSpacing * kKnotSpacing / 8, -10, 1.5 * 0x1p-15, 4 * 0x1p-15};
}

struct Interval {
  double lowest = 0;
  double highest = 0;
};

// The exponentials of one row at a time, relative to its largest element.
class Row {
 public:
  Row(const Call& call, double beta)
      : input_(call.input(0)),
        arithmetic_(call.arithmetic),
        beta_(beta),
        table_(TableErrorsOf(input_)),
        exponents_(input_.shape.back()),
        exponentials_(exponents_.size()),
        bounds_(arithmetic_ == nullptr ? 0 : exponents_.size()) {}

  void Load(int64_t start) {
    for (size_t i = 0; i < size(); ++i) exponents_[i] = beta_ * input_.values[start + i];
    shift_ = *std::max_element(exponents_.begin(), exponents_.end());
    sum_ = 0;
    for (size_t i = 0; i < size(); ++i) {
      exponents_[i] -= shift_;
      sum_ += exponentials_[i] = std::exp(exponents_[i]);
    }
    sum_bounds_ = {};
    for (size_t i = 0; i < bounds_.size(); ++i) {
      bounds_[i] = BoundExponential(exponents_[i], std::abs(beta_) * input_.radius(start + i));
      sum_bounds_.lowest += bounds_[i].lowest;
      sum_bounds_.highest += bounds_[i].highest;
    }
  }

  size_t size() const { return exponents_.size(); }
  double shift() const { return shift_; }
  double exponent(size_t i) const { return exponents_[i]; }
  double sum() const { return sum_; }
  const Interval& sum_bounds() const { return sum_bounds_; }
  const TableErrors& table() const { return table_; }
  double Share(size_t i) const { return exponentials_[i] / sum_; }

  // A share is largest where its own exponential is largest and all others are smallest.
  Interval ShareBounds(size_t i) const {
    const Interval& own = bounds_[i];
    const double least_rest = std::max(sum_bounds_.lowest - own.lowest, 0.0);
    const double most_rest = std::max(sum_bounds_.highest - own.highest, 0.0);
    return {own.lowest / (own.lowest + most_rest), own.highest / (own.highest + least_rest)};
  }

 private:
  // TOSA allows exp(z) a relative error of (6 + 4|z|) roundoffs. Forming z rounds it once more,
  // and rounds the element itself if beta or log2(e) is applied before the subtraction.
  Interval BoundExponential(double exponent, double radius) const {
    if (exponent == -kInfinity && radius == 0 && table_.exponential == 0) return {};
    const double roundoffs = 6 + 5 * std::abs(exponent) + 2 * std::abs(exponent + shift_);
    const double error = radius + roundoffs * arithmetic_->Roundoff() + table_.exponent;
    // It is formed as 2^n + t p, where t = r 2^n is flushed if it is subnormal. The polynomial p
    // stands for (e^r - 1) / r, which is at most 1 / ln 2 for a remainder r up to ln 2.
    const double flushed = AccumulatorGrid(*arithmetic_).smallest_normal;
    const double absolute = table_.exponential + flushed / std::log(2.0);
    const double lowest = std::exp(exponent - error) - absolute;
    return {lowest < flushed ? 0 : lowest,
            std::exp(std::max(exponent, table_.lowest_exponent) + error) + absolute};
  }

  const Operand& input_;
  const Arithmetic* arithmetic_;
  const double beta_;
  const TableErrors table_;
  std::vector<double> exponents_;
  std::vector<double> exponentials_;
  std::vector<Interval> bounds_;
  double shift_ = 0;
  double sum_ = 0;
  Interval sum_bounds_;
};

// The additions of a row, a reciprocal good to 2 ULP, and a product.
double NormalizingError(const Call& call, const Row& row) {
  if (call.arithmetic == nullptr) return 0;
  return Gamma(*call.arithmetic, static_cast<double>(row.size()) + 4) + row.table().quotient;
}

absl::Status Softmax(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  if (result.values.empty()) return absl::OkStatus();
  Row row(call, call.options.As<TfLiteSoftmaxParams>().beta);
  const double normalizing = NormalizingError(call, row);
  for (size_t start = 0; start < result.values.size(); start += row.size()) {
    row.Load(static_cast<int64_t>(start));
    for (size_t i = 0; i < row.size(); ++i) {
      const double share = result.values[start + i] = row.Share(i);
      if (call.arithmetic == nullptr) continue;
      const Interval bounds = row.ShareBounds(i);
      result.errors.push_back(std::max(bounds.highest - share, share - bounds.lowest) +
                              normalizing * bounds.highest);
    }
  }
  return absl::OkStatus();
}

// The error of the shift plus the logarithm of the sum, which all of a row's results share.
// TOSA allows a logarithm 10 roundoffs, relative to no less than 1/2.
double LogSumError(const Call& call, const Row& row) {
  const Interval& bounds = row.sum_bounds();
  return std::log(std::max(bounds.highest / row.sum(), row.sum() / bounds.lowest)) +
         NormalizingError(call, row) +
         call.arithmetic->Roundoff() *
             (12 * std::max(std::log(row.sum()), 0.5) + 2 * std::abs(row.shift()));
}

absl::Status LogSoftmax(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  Result& result = results[0];
  if (result.values.empty()) return absl::OkStatus();
  Row row(call, /*beta=*/1);
  for (int64_t start = 0; start < result.values.size(); start += input.shape.back()) {
    row.Load(start);
    const double log_sum = std::log(row.sum());
    for (size_t i = 0; i < row.size(); ++i) result.values[start + i] = row.exponent(i) - log_sum;
    if (call.arithmetic == nullptr) continue;
    const double shared_error = LogSumError(call, row);
    for (int64_t i = start; i < start + input.shape.back(); ++i) {
      const double operands = std::abs(input.values[i]) + std::abs(result.values[i]);
      result.errors.push_back(shared_error + input.radius(i) +
                              2 * call.arithmetic->Roundoff() * operands);
    }
  }
  return absl::OkStatus();
}

int SoftmaxVersion(const Call& call) {
  return call.input(0).type == kTfLiteFloat16 ? 4 : Int16IsVersion3(call);
}

}  // namespace

std::vector<Kernel> SoftmaxKernels() {
  return {
      Kernel(kTfLiteBuiltinSoftmax, SoftmaxShape, Softmax, SoftmaxVersion),
      Kernel(kTfLiteBuiltinLogSoftmax, SoftmaxShape, LogSoftmax, Int8IsVersion2),
  };
}

}  // namespace delcheck::reduction
