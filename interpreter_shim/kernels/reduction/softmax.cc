// SOFTMAX and LOG_SOFTMAX, along the last axis. Each exponential gets an interval, and the
// intervals go through the sum and the quotient.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/vectorize.h"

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

// std::exp is slow to find that a masked element's exponential is 0.
constexpr double kVanishingExponent = -746;
double Exp(double x) { return x < kVanishingExponent ? 0 : std::exp(x); }

struct Interval {
  double lowest = 0;
  double highest = 0;
};

// For e below 2^-12, 1 - e <= exp(-e) and exp(e) <= 1 + e + e^2 are as good as equalities.
Interval Nearly(double exponential, double e) {
  return {exponential * (1 - e), exponential * (1 + e + e * e)};
}

// What a delegate may lose in the exponentials of one row.
struct Slack {
  double roundoff;
  double flushed;
  double shift;
  TableErrors table;

  // TOSA allows exp(z) a relative error of (6 + 4|z|) roundoffs. Forming z rounds it once more,
  // and rounds the element itself if beta or log2(e) is applied before the subtraction.
  double OfExponent(double z, double radius) const {
    return radius + (6 + 5 * std::abs(z) + 2 * std::abs(z + shift)) * roundoff + table.exponent;
  }

  bool IsSlight(double z, double error) const {
    const bool vanishes = And(z + error < kVanishingExponent, error < 0x1p500);
    return And(Or(error < 0x1p-12, vanishes), z >= table.lowest_exponent);
  }

  Interval Around(Interval exact) const {
    const double absolute = table.exponential + kExpFlushes * flushed;
    const double lowest = exact.lowest - absolute;
    return {ZeroUnless(!(lowest < flushed), lowest), exact.highest + absolute};
  }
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
    double shift = beta_ * input_.values[start];
    for (size_t i = 0; i < size(); ++i)
      shift = std::max(shift, exponents_[i] = beta_ * input_.values[start + i]);
    shift_ = shift;
    for (size_t i = 0; i < size(); ++i) exponentials_[i] = Exp(exponents_[i] -= shift_);
    sum_ = std::accumulate(exponentials_.begin(), exponentials_.end(), 0.0);
    if (arithmetic_ != nullptr) Bound(start);
  }

  size_t size() const { return exponents_.size(); }
  double shift() const { return shift_; }
  double exponent(size_t i) const { return exponents_[i]; }
  double sum() const { return sum_; }
  const Interval& sum_bounds() const { return sum_bounds_; }
  const TableErrors& table() const { return table_; }

  void WriteShares(double* shares) const {
    ForEachIndex(0, size(), [shares, own = exponentials_.data(), sum = sum_](int64_t i) {
      shares[i] = own[i] / sum;
    });
  }

  // A share is largest where its own exponential is largest and all others are smallest.
  // `normalizing` is the relative error of the division by the sum.
  void WriteShareErrors(const double* shares, double normalizing, double* errors) const {
    ForEachIndex(0, size(),
                 [shares, normalizing, errors, own = bounds_.data(), sum = sum_bounds_](int64_t i) {
                   const double least_rest = std::max(sum.lowest - own[i].lowest, 0.0);
                   const double most_rest = std::max(sum.highest - own[i].highest, 0.0);
                   const double lowest = own[i].lowest / (own[i].lowest + most_rest);
                   const double highest = own[i].highest / (own[i].highest + least_rest);
                   errors[i] =
                       std::max(highest - shares[i], shares[i] - lowest) + normalizing * highest;
                 });
    // An element that may have overflowed leaves infinity minus infinity.
    if (may_overflow_) std::fill_n(errors, size(), kInfinity);
  }

 private:
  void Bound(int64_t start) {
    const Slack slack{arithmetic_->Roundoff(), AccumulatorGrid(*arithmetic_).smallest_normal,
                      shift_, table_};
    const bool is_usual = input_.radii.empty() &&
                          !AnyIndex(size(), [slack, z = exponents_.data(), y = exponentials_.data(),
                                             bounds = bounds_.data()](int64_t i) {
                            const double error = slack.OfExponent(z[i], 0);
                            const Interval own = slack.Around(Nearly(y[i], error));
                            bounds[i].lowest = own.lowest;
                            bounds[i].highest = own.highest;
                            return !slack.IsSlight(z[i], error);
                          });
    may_overflow_ = false;
    for (size_t i = 0; i < size() && !is_usual; ++i) {
      may_overflow_ |=
          input_.radius(start + i) == kInfinity && beta_ * input_.values[start + i] > 0;
      bounds_[i] = BoundExponential(i, std::abs(beta_) * input_.radius(start + i), slack);
    }
    Interval sum;
    for (const Interval& own : bounds_) {
      sum.lowest += own.lowest;
      sum.highest += own.highest;
    }
    sum_bounds_ = sum;
  }

  Interval BoundExponential(size_t i, double radius, const Slack& slack) const {
    const double exponent = exponents_[i];
    // Adding a mask may overflow. The sum is then as low as its format goes, and counts for
    // nothing.
    constexpr double kMasked = -0x1p60;
    if (exponent < kMasked && radius == kInfinity) radius = 0;
    if (exponent == -kInfinity && radius == 0 && table_.exponential == 0) return {};
    const double error = slack.OfExponent(exponent, radius);
    if (slack.IsSlight(exponent, error)) return slack.Around(Nearly(exponentials_[i], error));
    return slack.Around(
        {Exp(exponent - error), Exp(std::max(exponent, table_.lowest_exponent) + error)});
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
  bool may_overflow_ = false;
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
  if (call.arithmetic != nullptr) result.errors.reserve(result.values.size());
  for (size_t start = 0; start < result.values.size(); start += row.size()) {
    row.Load(static_cast<int64_t>(start));
    row.WriteShares(&result.values[start]);
    if (call.arithmetic == nullptr) continue;
    result.errors.resize(start + row.size());
    row.WriteShareErrors(&result.values[start], normalizing, &result.errors[start]);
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
  return call.input(0).type == kTfLiteFloat16 ? 4 : QuantizedVersion<3>(call);
}

}  // namespace

std::vector<Kernel> SoftmaxKernels() {
  return {
      Kernel(kTfLiteBuiltinSoftmax, SoftmaxShape, Softmax, SoftmaxVersion),
      Kernel(kTfLiteBuiltinLogSoftmax, SoftmaxShape, LogSoftmax, Int8IsVersion2),
  };
}

}  // namespace delcheck::reduction
