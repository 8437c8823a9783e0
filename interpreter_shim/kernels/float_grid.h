// The values that a binary floating-point format holds, and rounding onto them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "interpreter_shim/abi/tensor.h"

namespace delcheck {

struct FloatGrid {
  double roundoff;
  double smallest_normal;
  double largest;

  // The distance between neighbouring values around a finite `x`.
  double Spacing(double x) const {
    uint64_t bits = 0;
    std::memcpy(&bits, &x, sizeof(bits));
    bits &= uint64_t{0x7ff} << 52;  // Leaves the power of two at or below |x|.
    std::memcpy(&x, &bits, sizeof(bits));
    return std::max(x, smallest_normal) * (2 * roundoff);
  }

  bool Holds(double x) const {
    const double steps = x / Spacing(x);
    return steps == std::floor(steps);
  }

  // The lowest value that `x` may round to: the nearest by any tie rule, or with `truncation`
  // the next toward zero too. It is monotone, so it maps the low end of an interval to the low
  // end of the interval's image; for the high end, negate the argument and the result.
  double LowestRounding(double x, bool truncation) const {
    const double spacing = Spacing(x);
    const double steps = x / spacing;
    if (steps == std::floor(steps)) return x;
    return (truncation && x > 0 ? std::floor(steps) : std::ceil(steps - 0.5)) * spacing;
  }
};

inline constexpr FloatGrid kFloat16Grid = {0x1p-11, 0x1p-14, 65504};
inline constexpr FloatGrid kBFloat16Grid = {0x1p-8, 0x1p-126, 0x1.fep127};
inline constexpr FloatGrid kTf32Grid = {0x1p-11, 0x1p-126, 0x1.ffcp127};
inline constexpr FloatGrid kFloat32Grid = {0x1p-24, 0x1p-126, 0x1.fffffep127};
inline constexpr FloatGrid kFloat64Grid = {0x1p-53, 0x1p-1022, 0x1.fffffffffffffp1023};

// Whether float32 holds it. Unlike kFloat32Grid.Holds, this minds the range, and does not divide.
inline bool IsFloat32(double x) { return static_cast<float>(x) == x; }

inline const FloatGrid& GridOf(TfLiteType float_type) {
  switch (float_type) {
    case kTfLiteFloat16:
      return kFloat16Grid;
    case kTfLiteBFloat16:
      return kBFloat16Grid;
    case kTfLiteFloat64:
      return kFloat64Grid;
    default:
      return kFloat32Grid;
  }
}

}  // namespace delcheck
