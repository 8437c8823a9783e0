// RFFT2D, and what reads its result: COMPLEX_ABS, REAL and IMAG.
#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

using Complex = std::complex<double>;

// The length is a power of two.
void Transform(std::vector<Complex>& points) {
  const size_t half = points.size() / 2;
  if (half == 0) return;
  std::vector<Complex> even(half);
  std::vector<Complex> odd(half);
  for (size_t i = 0; i < half; ++i) {
    even[i] = points[2 * i];
    odd[i] = points[2 * i + 1];
  }
  Transform(even);
  Transform(odd);
  for (size_t i = 0; i < half; ++i) {
    const Complex turned =
        std::polar(1.0, -M_PI * static_cast<double>(i) / static_cast<double>(half)) * odd[i];
    points[i] = even[i] + turned;
    points[half + i] = even[i] - turned;
  }
}

absl::StatusOr<std::vector<Shape>> Rfft2dShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", 2, kAnyCount));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(0), "the input", {kTfLiteFloat32}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(1), "the lengths", {kTfLiteInt32}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteComplex64}));
  const std::vector<int> lengths = ToInts(call.input(1));
  const auto is_power_of_two = [](int length) {
    return length > 0 && (length & (length - 1)) == 0;
  };
  DELCHECK_RETURN_IF_ERROR(
      Require(lengths.size() == 2 && is_power_of_two(lengths[0]) && is_power_of_two(lengths[1]),
              "it takes two lengths, which are powers of two"));
  Shape shape = call.input(0).shape;
  shape.end()[-2] = lengths[0];
  shape.back() = lengths[1] / 2 + 1;
  return std::vector<Shape>{shape};
}

// Each matrix is cut or padded with zeros to the lengths.
absl::Status Rfft2d(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  const std::vector<int> lengths = ToInts(call.input(1));
  const int64_t height = input.shape.end()[-2];
  const int64_t width = input.shape.back();
  const int64_t kept = lengths[1] / 2 + 1;
  const int64_t size = 2 * kept * lengths[0];
  Result& result = results[0];
  for (int64_t matrix = 0; matrix * size < result.values.size(); ++matrix) {
    std::vector<std::vector<Complex>> columns(kept, std::vector<Complex>(lengths[0]));
    double magnitude = 0;
    double carried = 0;
    for (int64_t y = 0; y < std::min<int64_t>(height, lengths[0]); ++y) {
      std::vector<Complex> row(lengths[1]);
      for (int64_t x = 0; x < std::min<int64_t>(width, lengths[1]); ++x) {
        const int64_t at = (matrix * height + y) * width + x;
        row[x] = input.values[at];
        magnitude += std::abs(input.values[at]) + input.radius(at);
        carried += input.radius(at);
      }
      Transform(row);
      for (int64_t x = 0; x < kept; ++x) columns[x][y] = row[x];
    }
    for (int64_t x = 0; x < kept; ++x) {
      Transform(columns[x]);
      for (int64_t y = 0; y < lengths[0]; ++y) {
        result.values[matrix * size + 2 * (y * kept + x)] = columns[x][y].real();
        result.values[matrix * size + 2 * (y * kept + x) + 1] = columns[x][y].imag();
      }
    }
    if (call.arithmetic == nullptr) continue;
    // As two plain products with rounded sines, which no fast transform is worse than.
    const double relative = Gamma(*call.arithmetic, 2.0 * lengths[0] + lengths[1] + 8) +
                            3 * NarrowingRoundoff(*call.arithmetic);
    result.errors.insert(result.errors.end(), size, carried + relative * magnitude);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Shape>> PartShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(0), "the input", {kTfLiteComplex64}));
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteFloat32}));
  return SameShapeAsInput(call);
}

template <int kPart>
absl::Status TakePart(const Call& call, std::vector<Result>& results) {
  for (int64_t i = 0; i < results[0].values.size(); ++i) {
    results[0].values[i] = call.input(0).values[2 * i + kPart];
    results[0].errors.push_back(call.input(0).radius(2 * i + kPart));
  }
  return absl::OkStatus();
}

absl::Status ComplexAbs(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  for (int64_t i = 0; i < results[0].values.size(); ++i) {
    const double length = results[0].values[i] =
        std::hypot(input.values[2 * i], input.values[2 * i + 1]);
    if (call.arithmetic == nullptr) continue;
    // The root of a sum of squares, which may be flushed or overflow. A root is good to 4.5 ULP.
    const FloatGrid& grid = AccumulatorGrid(*call.arithmetic);
    const double carried = std::hypot(input.radius(2 * i), input.radius(2 * i + 1));
    const double top = length + carried;
    results[0].errors.push_back(top * top < grid.largest
                                    ? carried + Gamma(*call.arithmetic, 11) * top +
                                          std::min(top, std::sqrt(2 * grid.smallest_normal))
                                    : kInfinity);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Kernel> FourierKernels() {
  return {
      Kernel(kTfLiteBuiltinRfft2d, Rfft2dShapes, Rfft2d).Inputs(2).ShapeInputs({1}).TakesComplex(),
      Kernel(kTfLiteBuiltinReal, PartShapes, TakePart<0>).TakesComplex(),
      Kernel(kTfLiteBuiltinImag, PartShapes, TakePart<1>).TakesComplex(),
      Kernel(kTfLiteBuiltinComplexAbs, PartShapes, ComplexAbs).TakesComplex(),
  };
}

}  // namespace delcheck
