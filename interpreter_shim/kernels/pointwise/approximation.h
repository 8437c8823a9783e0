// How closely a correct delegate approximates a function: by a polynomial, or by a table.
#pragma once

#include <cmath>
#include <vector>

#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"

namespace delcheck::pointwise {

// The errors of a float approximation y = f(x), in roundoffs. One ULP is up to two.
struct Accuracy {
  double argument = 0;   // Times |x|, before f is applied: range reduction, or a change of base.
  double relative = 0;   // Times |y|.
  double per_input = 0;  // Times |x|: for x * gate(x), where the gate has an absolute error.
  double floor = 0;      // Absolute: for a y that is the difference of numbers near 1.
  double flushes = 0;    // In smallest normal numbers: what subnormal intermediates may lose.

  constexpr Accuracy Argument(double count) const { return With(&Accuracy::argument, count); }
  constexpr Accuracy Relative(double count) const { return With(&Accuracy::relative, count); }
  constexpr Accuracy PerInput(double count) const { return With(&Accuracy::per_input, count); }
  constexpr Accuracy Floor(double count) const { return With(&Accuracy::floor, count); }
  constexpr Accuracy Flushes(double count) const { return With(&Accuracy::flushes, count); }

  constexpr Accuracy With(double Accuracy::* field, double count) const {
    Accuracy changed = *this;
    changed.*field = count;
    return changed;
  }

  // All but the error of the argument, and flushing.
  double Roundoffs(double x, double y) const {
    return relative * std::abs(y) + (per_input == 0 ? 0 : per_input * std::abs(x)) + floor;
  }
};

// TOSA and Vulkan allow exp 3 + 2|x| ULP.
inline constexpr Accuracy kExpAccuracy = Accuracy().Relative(6).Argument(4).Flushes(kExpFlushes);

// TOSA allows log 5 ULP, and Vulkan an absolute 2^-21 near x = 1.
inline constexpr Accuracy kLogAccuracy = Accuracy().Relative(10).Floor(8);

// The error of looking a quantized operator up in a table, short of the last rounding. An 8-bit
// table has an entry for each code. An int16 table has 513 and interpolates between them, as in
// LiteRT and in TOSA's TABLE. 0 for a float operator.
class TableError {
 public:
  TableError(const Call& call, UnaryFunction f);

  double operator()(Inexact x) const;

 private:
  int SegmentOf(double x) const;

  double entry_error_ = 0;
  double first_knot_ = 0;
  double segment_width_ = 0;
  std::vector<double> segment_errors_;  // Empty unless the table interpolates.
};

}  // namespace delcheck::pointwise
