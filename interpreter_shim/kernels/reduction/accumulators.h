// What the reduction kernels share: accumulators that carry radii, and the bounds of their results.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "absl/status/status.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck::reduction {

// The first input has one of `types` and at most one scale, and the output has its type.
absl::Status CheckDataType(const Call& call, std::initializer_list<TfLiteType> types);

struct Sum {
  double total = 0;
  double magnitude = 0;  // Of the terms as the delegate may hold them.
  double radius = 0;
  int64_t count = 0;

  void Add(double value, double value_radius) {
    total += value;
    magnitude += std::abs(value) + value_radius;
    radius += value_radius;
    ++count;
  }

  // The square of a value within `value_radius` of `value`.
  void AddSquare(double value, double value_radius) {
    Add(value * value, (2 * std::abs(value) + value_radius) * value_radius);
  }
};

// The errors of sums and means of one operand's elements, added in any order.
class SumBounds {
 public:
  SumBounds(const Arithmetic& arithmetic, const Operand& terms);

  double OfSum(const Sum& sum);
  double OfMean(const Sum& sum);
  double NoiseOfSum(const Sum& sum) const;

 private:
  bool IsExact(const Sum& sum) const;
  double After(int64_t roundings, const Sum& sum);

  const Arithmetic& arithmetic_;
  const bool integers_;  // Plain ones, which are never rounded.
  const bool whole_;
  // Gamma is slow, and neighbouring sums are mostly equally long.
  int64_t roundings_ = 0;
  double gamma_ = 0;
};

class Maximum {
 public:
  void Add(double value, double radius) {
    value_ = std::max(value_, value);
    least_ = std::max(least_, value - radius);
    most_ = std::max(most_, value + radius);
    unordered_ = unordered_ || std::isnan(value);
  }

  double value() const { return value_; }
  // Real kernels disagree on whether NaN wins.
  double error() const {
    return unordered_ ? kInfinity : std::max(most_ - value_, value_ - least_);
  }

 private:
  double value_ = -kInfinity;
  double least_ = -kInfinity;
  double most_ = -kInfinity;
  bool unordered_ = false;
};

// The square root of a sum of squares divided by `divisor`, and the interval that it lies in when
// it is computed in the declared arithmetic.
struct Root {
  double value = 0;
  double lowest = 0;
  double highest = 0;
};
Root RootOfSquares(const Sum& squares, double divisor, const Arithmetic& arithmetic);

}  // namespace delcheck::reduction
