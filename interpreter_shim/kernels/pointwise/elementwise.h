// What the pointwise kernels share. A kernel states the value of one element and the error of one
// element; the functions here broadcast, loop, and add the errors that every operator has.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/kernel.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck::pointwise {

// The kinds of number that an operator takes, as bits to combine.
inline constexpr int kFloats = 1;
inline constexpr int kQuantized = 2;  // 8 or 16 bits, with one scale.
inline constexpr int kIntegers = 4;   // Not quantized.
inline constexpr int kBools = 8;

// One of the above, or 0.
int KindOf(const TensorFormat& format);

// Checks that the inputs from `first` on share one type, which is of one of the `kinds`.
absl::Status CheckInputKinds(const Call& call, int kinds, int first = 0);

// Checks that there is one output, of this type, and gives it the shape that all inputs broadcast
// to.
absl::StatusOr<std::vector<Shape>> BroadcastOutput(const Call& call, TfLiteType type);

// The shape rule of an operator whose inputs and output have one type.
template <int Kinds>
absl::StatusOr<std::vector<Shape>> ElementwiseShape(const Call& call) {
  if (absl::Status status = CheckInputKinds(call, Kinds); !status.ok()) return status;
  return BroadcastOutput(call, call.input(0).type);
}

// Several operators needed a new version for this.
bool BroadcastsAboveRank4(const Call& call);

// The format of intermediate results: that of the declared arithmetic, or fp16 for float16 tensors,
// on which LiteRT computes in their own type.
const FloatGrid& WorkingGrid(const Call& call);

// The relative error of one operation in that format. 0 for plain integers.
double WorkingRoundoff(const Call& call);

// A number that a delegate knows only to within a radius.
struct Inexact {
  double value = 0;
  double radius = 0;

  double lowest() const { return value - radius; }
  double highest() const { return value + radius; }
  double magnitude() const { return std::abs(value) + radius; }
  bool MayBe(double number) const { return std::abs(value - number) <= radius; }
};

using UnaryFunction = absl::FunctionRef<double(double)>;
using BinaryFunction = absl::FunctionRef<double(double, double)>;

// How far f can move from its value at the centre. It must be monotonic between `turning_points`.
// Infinite if f is undefined at an end.
double Spread(UnaryFunction f, Inexact x, std::initializer_list<double> turning_points = {});

// The same, for an f that is monotonic in each argument within each quadrant.
double Spread(BinaryFunction f, Inexact a, Inexact b);

// An input, broadcast to the output's shape.
class BroadcastInput {
 public:
  BroadcastInput(const Call& call, int input);
  BroadcastInput(const BroadcastInput&) = delete;

  const double* values() const { return operand_->values.data(); }
  Inexact operator[](int64_t i) const { return {operand_->values[i], operand_->radius(i)}; }

 private:
  Operand repeated_;  // Unused if the input has as many elements as the output.
  const Operand* operand_;
};

// Sets `result.values` to f(x), or to f(a, b).
template <typename Function>
void MapValues(const Call& call, Result& result, Function f) {
  const auto count = static_cast<int64_t>(result.values.size());
  double* const y = result.values.data();
  if constexpr (std::is_invocable_v<Function, double>) {
    const double* const x = call.input(0).values.data();
    ForEachIndex(0, count, [f, x, y](int64_t i) { y[i] = f(x[i]); });
  } else {
    const BroadcastInput first(call, 0);
    const BroadcastInput second(call, 1);
    ForEachIndex(0, count, [f, a = first.values(), b = second.values(), y](int64_t i) {
      y[i] = f(a[i], b[i]);
    });
  }
}

// False where no bounds are wanted, and where floats with no radii give floats. There a single
// operation has no error but its rounding to the output's type.
bool OneOperationHasErrors(const Call& call);

// Set `result.errors`, once the values are there. They need `call.arithmetic`. `error` gets the
// inputs and the exact result of one element. A delegate may compute a quantized operator in float;
// what it loses in converting is added here.
void BoundErrors(const Call& call, Result& result,
                 absl::FunctionRef<double(Inexact x, double y)> error);
void BoundErrors(const Call& call, Result& result,
                 absl::FunctionRef<double(Inexact a, Inexact b, double y)> error);

// For ADD, SUB, MUL and DIV, once the errors are set. A compiler turns a run of float constants
// into one factor and one shift, and rounds those.
void AllowMergedConstants(const Call& call, Result& result);

// The error of bringing a product of quantized inputs, whose unit is `unit`, to the output's scale
// with an integer multiplier. 0 unless the output is quantized.
class RescalingError {
 public:
  RescalingError(const Call& call, double unit);

  // Also allows a multiplier with just 8 fractional bits, which is what XNNPACK applies between
  // 8-bit tensors. It is off by up to 2^-9 output steps for each input step.
  double OrCoarser(double x, double y) const {
    return (*this)(y) + coarse_per_input_ * std::abs(x);
  }

  double operator()(double y) const { return absolute_ + relative_ * std::abs(y); }

 private:
  double absolute_ = 0;
  double relative_ = 0;
  double coarse_per_input_ = 0;
};

}  // namespace delcheck::pointwise
