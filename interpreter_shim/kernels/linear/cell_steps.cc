#include "interpreter_shim/kernels/linear/cell_steps.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/linear/sum_of_products.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

// The error of tanh and of the logistic, in roundoffs: TOSA's 12 ULP for tanh, and a floor that
// admits computing either function from the other.
constexpr double kCurveRelativeRoundoffs = 24;
constexpr double kCurveFloorRoundoffs = 8;

// What the real kernel adds to a variance.
constexpr double kVarianceFloor = 1e-8;

// Every one of them is monotonic.
double Activation(TfLiteFusedActivation activation, double x) {
  switch (activation) {
    case kTfLiteActRelu:
      return std::max(x, 0.0);
    case kTfLiteActReluN1To1:
      return std::clamp(x, -1.0, 1.0);
    case kTfLiteActRelu6:
      return std::clamp(x, 0.0, 6.0);
    case kTfLiteActTanh:
      return std::tanh(x);
    case kTfLiteActSigmoid:
      return 1 / (1 + std::exp(-x));
    default:
      return x;
  }
}

// How far a monotonic function moves while its argument stays within the radius.
template <typename Function>
double Spread(Function f, double x, double radius) {
  if (radius == 0) return 0;
  const double y = f(x);
  return std::max(f(x + radius) - y, y - f(x - radius));
}

}  // namespace

CellSteps::CellSteps(const Arithmetic* arithmetic) : arithmetic_(arithmetic) {
  if (arithmetic == nullptr) return;
  // A delegate may split a cell into operators, with a tensor after each step.
  const FloatGrid& grid = StorageGrid(*arithmetic);
  storage_roundoff_ = grid.roundoff * (arithmetic->truncation ? 2 : 1);
  smallest_normal_ = grid.smallest_normal;
}

double CellSteps::Relative(double roundings) const {
  return arithmetic_ == nullptr ? 0 : Gamma(*arithmetic_, roundings);
}

void CellSteps::Store(Operand& a, size_t i, double value, double radius) const {
  a.values[i] = value;
  if (arithmetic_ == nullptr) return;
  a.radii.resize(a.values.size());
  const double flushed = std::abs(value) - radius < smallest_normal_ ? smallest_normal_ : 0;
  radius += storage_roundoff_ * (std::abs(value) + radius) + flushed;
  a.radii[i] = std::isnan(radius) ? kInfinity : radius;
}

Operand CellSteps::Dense(const Operand& input, const Operand& weights, const Operand* bias,
                         int64_t terms) const {
  const WeightedOperands operands = {input, weights, bias};
  Products products = RowProducts(operands);
  products.terms = terms;
  products.partial = true;
  Operand output;
  output.shape = {input.shape[0], operands.channels()};
  Result sums;
  sums.values.resize(ElementCount(output.shape));
  SumProducts(operands, products, arithmetic_, output, sums);
  output.values = std::move(sums.values);
  output.radii = std::move(sums.errors);
  for (size_t i = 0; i < output.radii.size(); ++i) {
    Store(output, i, output.values[i], output.radii[i]);
  }
  return output;
}

Operand CellSteps::Add(Operand a, const Operand& b) const {
  for (size_t i = 0; i < a.values.size(); ++i) {
    const size_t j = i % b.values.size();
    Store(a, i, a.values[i] + b.values[j], a.radius(i) + b.radius(j));
  }
  return a;
}

Operand CellSteps::Multiply(Operand a, const Operand& b, int64_t terms) const {
  const double relative = Relative(static_cast<double>(terms - 1));
  for (size_t i = 0; i < a.values.size(); ++i) {
    const size_t j = i % b.values.size();
    const double product = a.values[i] * b.values[j];
    const double carried =
        a.radius(i) * (std::abs(b.values[j]) + b.radius(j)) + std::abs(a.values[i]) * b.radius(j);
    Store(a, i, product, carried + relative * (std::abs(product) + carried));
  }
  return a;
}

Operand CellSteps::OneMinus(Operand a) const {
  for (size_t i = 0; i < a.values.size(); ++i) Store(a, i, 1 - a.values[i], a.radius(i));
  return a;
}

Operand CellSteps::Activate(Operand a, TfLiteFusedActivation activation) const {
  const auto f = [activation](double x) { return Activation(activation, x); };
  const bool is_curve = activation == kTfLiteActTanh || activation == kTfLiteActSigmoid;
  const double roundoff = is_curve ? Relative(1) : 0;
  for (size_t i = 0; i < a.values.size(); ++i) {
    const double y = f(a.values[i]);
    const double spread = Spread(f, a.values[i], a.radius(i));
    const double roundoffs =
        kCurveRelativeRoundoffs * (std::abs(y) + spread) + kCurveFloorRoundoffs;
    Store(a, i, y, spread + (is_curve ? roundoff * roundoffs : 0));
  }
  return a;
}

Operand CellSteps::Clip(Operand a, double limit) const {
  if (limit == 0) return a;
  const auto f = [limit](double x) { return std::clamp(x, -limit, limit); };
  for (size_t i = 0; i < a.values.size(); ++i) {
    Store(a, i, f(a.values[i]), Spread(f, a.values[i], a.radius(i)));
  }
  return a;
}

Operand CellSteps::Fix(Operand a, const TensorFormat& format, double steps) const {
  const double step = StepOf(format);
  if (step == 0) return a;
  const auto zero = static_cast<double>(format.quantization.zero_points[0]);
  const double lowest = step * (RangeOf(format.type).lowest - zero);
  const double highest = step * (RangeOf(format.type).highest - zero);
  for (size_t i = 0; i < a.values.size(); ++i) {
    const double held = std::clamp(a.values[i], lowest, highest);
    if (arithmetic_ == nullptr) {
      a.values[i] = step * std::round(held / step);
    } else {
      Store(a, i, held, a.radius(i) + std::abs(a.values[i] - held) + steps * step);
    }
  }
  return a;
}

Operand AsFloats(Operand operand) {
  operand.type = kTfLiteFloat32;
  operand.quantization = {};
  return operand;
}

Operand CellSteps::Normalize(Operand a) const {
  const size_t size = a.shape[1];
  for (size_t row = 0; row < a.values.size(); row += size) NormalizeRow(a, row, row + size);
  return a;
}

void CellSteps::NormalizeRow(Operand& a, size_t begin, size_t end) const {
  const auto count = static_cast<double>(end - begin);
  const auto mean_of = [&](auto term) {
    double sum = 0;
    for (size_t i = begin; i < end; ++i) sum += term(a.values[i], a.radius(i));
    return sum / count;
  };
  const double mean = mean_of([](double x, double) { return x; });
  const double deviation = std::sqrt(
      mean_of([&](double x, double) { return (x - mean) * (x - mean); }) + kVarianceFloor);

  // A sum over the row, with a difference, a square and a division around it.
  const double summing = Relative(count + 3) + 3 * storage_roundoff_;
  const double mean_radius =
      mean_of([&](double x, double radius) { return radius + summing * (std::abs(x) + radius); });
  // A deviation moves by no more than the RMS of the elements' moves. The variance may come from
  // mean(x^2) - mean(x)^2, whose error follows mean(x^2).
  const double squares = mean_of([](double x, double r) { return std::pow(std::abs(x) + r, 2); });
  const double deviation_radius = std::sqrt(mean_of([](double, double r) { return r * r; })) +
                                  (3 * summing * squares + smallest_normal_) / deviation;
  const double least_deviation = deviation - deviation_radius;
  // A root or its reciprocal is good to 4.5 ULP, as in Vulkan.
  const double root_error = Relative(9) + storage_roundoff_;
  for (size_t i = begin; i < end; ++i) {
    const double y = (a.values[i] - mean) / deviation;
    const double moved = (a.radius(i) + mean_radius + std::abs(y) * deviation_radius);
    const double carried = least_deviation > 0 ? moved / least_deviation : kInfinity;
    Store(a, i, y, carried + root_error * (std::abs(y) + carried));
  }
}

}  // namespace delcheck
