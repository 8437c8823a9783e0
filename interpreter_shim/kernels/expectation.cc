#include "interpreter_shim/kernels/expectation.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <string>
#include <utility>

#include "interpreter_shim/kernels/channels.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/status_macros.h"

namespace delcheck {
namespace {

// Our own arithmetic is double: this is 32 of its roundings.
constexpr double kOwnRoundoff = 0x1p-48;
// From here on, a double stands for several integers.
constexpr double kFirstInexactInteger = 0x1p53;

bool IsPlain(const TensorFormat& format) { return !IsFloat(format.type) && !IsQuantized(format); }

// What holds for all the tensors of one node.
struct Conditions {
  bool fp16 = false;  // Tensors may be rounded to fp16.
  bool truncation = false;
  bool moves_data = false;
  bool errors_may_lean = false;
  double allowed_steps = 0;
  double allowed_ulps = 0;

  // Where a delegate may keep the node's real numbers.
  const FloatGrid& working_grid() const { return fp16 ? kFloat16Grid : kFloat32Grid; }
  bool may_flush() const { return fp16 || !moves_data; }
};

Conditions ConditionsOf(const Arithmetic& arithmetic, bool moves_data) {
  Conditions conditions;
  conditions.fp16 = arithmetic.precision != Precision::kFp32;
  conditions.truncation = arithmetic.truncation;
  conditions.moves_data = moves_data;
  conditions.errors_may_lean = arithmetic.truncation || arithmetic.winograd;
  return conditions;
}

Conditions ConditionsOf(const Call& call, const Kernel& kernel) {
  Conditions conditions = ConditionsOf(*call.arithmetic, kernel.moves_data);
  // Many outputs share the error of each input that is quantized at run time.
  if (TypeLabel(call) == "dynamic-range") conditions.errors_may_lean = true;
  for (const Allowance& allowance : call.arithmetic->allowances) {
    if (allowance.op.value_or(call.op) != call.op) continue;
    if (!allowance.type.empty() && allowance.type != TypeLabel(call)) continue;
    conditions.allowed_steps = std::max(conditions.allowed_steps, allowance.steps);
    conditions.allowed_ulps = std::max(conditions.allowed_ulps, allowance.ulps);
  }
  return conditions;
}

// Such a node asks for fp16 arithmetic, whatever the delegate declares for float32 ones.
bool IsFloat16Node(const Call& call) {
  const Operand* first = call.optional_input(0);
  return first != nullptr && first->type == kTfLiteFloat16 &&
         call.outputs.front().type == kTfLiteFloat16;
}

// --- Inputs ---

// An element's radius once the delegate has it in its working precision.
double HeldRadius(double value, double radius, bool quantized, const Conditions& conditions) {
  if (!std::isfinite(value)) return radius;
  const FloatGrid& grid = conditions.working_grid();
  const double magnitude = std::abs(value);
  if (magnitude + radius > grid.largest) return kInfinity;
  // The radius of a computed float already covers its rounding.
  const bool rounds =
      radius == 0 ? (conditions.fp16 || quantized) && !grid.Holds(value) : quantized;
  if (rounds) {
    const double top = magnitude + radius;
    radius += grid.Spacing(top) * (conditions.truncation ? 1 : 0.5);
    if (quantized && conditions.fp16) radius += kFloat32Roundoff * top;  // Dequantizing.
  }
  const bool flushes = conditions.may_flush() && magnitude - radius < grid.smallest_normal;
  return flushes ? std::max(radius, magnitude) : radius;
}

// Empty if the operand's own radii will do.
std::vector<double> HeldRadii(const Operand& operand, const Conditions& conditions) {
  const bool quantized = IsQuantized(operand);
  const int64_t count = static_cast<int64_t>(operand.values.size());
  std::vector<double> radii;
  for (int64_t i = 0; i < count; ++i) {
    const double radius = HeldRadius(operand.values[i], operand.radius(i), quantized, conditions);
    if (radius == operand.radius(i)) continue;
    if (radii.empty()) {
      radii = operand.radii;
      radii.resize(count);
    }
    radii[i] = radius;
  }
  return radii;
}

bool MayChangeWhenHeld(const Operand& operand, const Call& call, const Conditions& conditions) {
  if (IsPlain(operand) || operand.type == kTfLiteFloat64) return false;
  if (conditions.fp16) return true;
  if (conditions.moves_data) return false;
  // Dequantizing to float32 keeps order and equality, which is all that a comparison sees.
  return !IsQuantized(operand) || !IsPlain(call.outputs.front());
}

// Points `call` at copies, kept in `copies`, of the inputs whose radii grow.
void HoldInputs(Call& call, const Conditions& conditions, std::deque<Operand>& copies) {
  for (const Operand*& input : call.inputs) {
    if (input == nullptr || !MayChangeWhenHeld(*input, call, conditions)) continue;
    std::vector<double> radii = HeldRadii(*input, conditions);
    if (radii.empty()) continue;
    input = &copies.emplace_back(
        Operand{TensorFormat(*input), input->is_constant, input->values, std::move(radii)});
  }
}

// An index or a condition that may be another one has no small effect.
bool IsUncertainInteger(const Operand* input, const Conditions& conditions) {
  if (input == nullptr || !IsPlain(*input)) return false;
  const auto nonzero = [](double radius) { return radius != 0; };
  if (std::any_of(input->radii.begin(), input->radii.end(), nonzero)) return true;
  const auto inexact = [](double value) { return std::abs(value) >= kFirstInexactInteger; };
  return !conditions.moves_data && BitsPerElement(input->type) == 64 &&
         std::any_of(input->values.begin(), input->values.end(), inexact);
}

// --- Outputs ---

// Bounds one result, element by element.
class Bounder {
 public:
  Bounder(const Result& result, const TensorFormat& format, const Conditions& conditions)
      : result_(result),
        conditions_(conditions),
        count_(static_cast<int64_t>(result.values.size())),
        range_(RangeOf(format.type)),
        stored_grid_(GridOf(format.type)),
        coarse_grid_(conditions.fp16 && stored_grid_.roundoff < kFloat16Roundoff ? kFloat16Grid
                                                                                 : stored_grid_) {
    static_cast<TensorFormat&>(expectation_) = format;
    static_cast<TensorFormat&>(operand_) = format;
    expectation_.exact.resize(count_);
    expectation_.lowest.assign(count_, -kInfinity);
    expectation_.highest.assign(count_, kInfinity);
    if (!IsPlain(format)) expectation_.noise.resize(result.noise.size());
    expectation_.drift.resize(expectation_.noise.size());
    operand_.values.resize(count_);
  }

  Bounded Bound() && {
    if (IsFloat(expectation_.type)) {
      for (int64_t i = 0; i < count_; ++i) BoundFloat(i);
    } else if (IsQuantized(expectation_)) {
      ForEachChannelRun(expectation_, count_, [this](const ChannelRun& run) {
        for (int64_t i = run.begin; i < run.end; ++i) BoundQuantized(i, run);
      });
    } else {
      for (int64_t i = 0; i < count_; ++i) BoundPlain(i);
    }
    return {std::move(expectation_), std::move(operand_)};
  }

 private:
  double ErrorAt(int64_t i) const { return result_.errors.empty() ? 0 : result_.errors[i]; }
  double Clamp(double value) const { return std::clamp(value, result_.lowest, result_.highest); }
  double Saturate(double code) const { return std::clamp(code, range_.lowest, range_.highest); }

  void SetRadius(int64_t i, double radius) {
    if (radius == 0) return;
    if (operand_.radii.empty()) operand_.radii.resize(count_);
    operand_.radii[i] = radius;
  }

  void SetRadiusToCover(int64_t i, double low, double high) {
    SetRadius(i, std::max(operand_.values[i] - low, high - operand_.values[i]));
  }

  void SetLegal(int64_t i, double lowest, double highest) {
    // Adding 0 turns -0 into 0, which reads better in a message.
    expectation_.lowest[i] = lowest + 0.0;
    expectation_.highest[i] = highest + 0.0;
  }

  void SetNoise(int64_t i, double noise, double drift) {
    expectation_.noise[i] = noise;
    expectation_.drift[i] = conditions_.errors_may_lean ? noise : drift;
  }

  // The lowest that `x` may become on its way to `grid`.
  double LowestOn(const FloatGrid& grid, double x) const {
    // XNNPACK's exponentials lose results up to 1.23 times the smallest normal float32.
    const double flush_below = grid.smallest_normal * (&grid == &kFloat16Grid ? 1 : 2);
    if (x > 0 && x < flush_below && conditions_.may_flush()) return 0;
    return grid.LowestRounding(x, conditions_.truncation);
  }

  // A delegate may round to float32 first, and need not round to fp16 at all.
  double LowestStored(double x) const {
    if (&coarse_grid_ == &stored_grid_ && stored_grid_.roundoff <= kFloat32Roundoff) {
      return LowestOn(stored_grid_, x);
    }
    const double wide = std::min(x, kFloat32Grid.LowestRounding(x, conditions_.truncation));
    return std::min(LowestOn(stored_grid_, wide), LowestOn(coarse_grid_, wide));
  }

  void BoundFloat(int64_t i) {
    const double value = result_.values[i];
    const double exact = expectation_.exact[i] = operand_.values[i] = Clamp(value);
    if (!std::isfinite(value) && conditions_.moves_data && !(ErrorAt(i) > 0)) {
      return SetLegal(i, exact, exact);
    }
    const double spacing = coarse_grid_.Spacing(value);
    const double allowed = conditions_.allowed_ulps * spacing;
    double error = ErrorAt(i) + allowed;
    if (!(std::abs(value) + error <= coarse_grid_.largest)) return SetRadius(i, kInfinity);
    if (error > 0 || !stored_grid_.Holds(value)) error += kOwnRoundoff * (std::abs(value) + error);
    // A relative bound misses what the last steps lose to gradual underflow.
    if (ErrorAt(i) > 0) error += conditions_.working_grid().Spacing(0);

    const double low = Clamp(value - error);
    const double high = Clamp(value + error);
    SetLegal(i, LowestStored(low), -LowestStored(-high));
    operand_.values[i] = stored_grid_.LowestRounding(exact, /*truncation=*/false);
    SetRadiusToCover(i, std::min(low, expectation_.lowest[i]),
                     std::max(high, expectation_.highest[i]));

    const bool unclamped = low > result_.lowest && high < result_.highest;
    if (expectation_.noise.empty() || !unclamped || error == 0 ||
        std::abs(value) < coarse_grid_.smallest_normal) {
      return;
    }
    // An honest fp16 accumulator stalls on a sum so long that its bound nears its value.
    if (conditions_.fp16 && 2 * ErrorAt(i) > std::abs(value)) return;
    // A rounded constant factor, such as the 1/n of a mean, and a bias that all outputs share each
    // move every result the same way, by up to one rounding.
    SetNoise(i, result_.noise[i] + spacing + allowed,
             2 * coarse_grid_.roundoff * std::abs(value) + allowed);
  }

  // The lowest code for a real `x`, by any tie rule. A float32 quantizer rounds the scale's
  // reciprocal, `x`, their product and the sum with the zero point.
  double LowestCode(double x, double scale, double zero_point) const {
    if (conditions_.fp16) x = std::min(x, LowestOn(kFloat16Grid, x));
    const double steps = x / scale;
    const double slack = kFloat32Roundoff * (4 * std::abs(steps) + std::abs(zero_point));
    return std::ceil(steps - slack - 0.5) + zero_point;
  }

  void BoundQuantized(int64_t i, const ChannelRun& run) {
    const auto real = [&](double code) { return run.scale * (code - run.zero_point); };
    const double value = result_.values[i];
    const double steps = Clamp(value) / run.scale;
    expectation_.exact[i] = Saturate(steps + run.zero_point);
    operand_.values[i] = real(Saturate(std::round(steps) + run.zero_point));
    const double error = ErrorAt(i) + conditions_.allowed_steps * run.scale;
    if (!(std::abs(value) + error <= conditions_.working_grid().largest)) {
      return SetRadius(i, kInfinity);
    }

    const double low = Clamp(value - error);
    const double high = Clamp(value + error);
    const double lowest = Saturate(LowestCode(low, run.scale, run.zero_point));
    const double highest = Saturate(-LowestCode(-high, run.scale, -run.zero_point));
    SetLegal(i, lowest, highest);
    const Range held = {real(range_.lowest), real(range_.highest)};
    SetRadiusToCover(i, std::min(real(lowest), std::clamp(low, held.lowest, held.highest)),
                     std::max(real(highest), std::clamp(high, held.lowest, held.highest)));

    const bool unclamped = low > std::max(result_.lowest, held.lowest) &&
                           high < std::min(result_.highest, held.highest);
    // Results that crowd within a step of 0 all round the same way.
    if (expectation_.noise.empty() || !unclamped || std::abs(steps) < 2) return;
    // Double rounding leans by up to a quarter of a step, and a tie rule by half a step at a tie.
    // A 15-bit multiplier and fp16 scale every result alike.
    const bool tie = std::abs(steps - std::floor(steps) - 0.5) < 0x1p-10;
    const double scaling_error = (conditions_.fp16 ? 2 * kFloat16Roundoff : 0x1p-15);
    const double drift =
        (tie ? 0.5 : 0.25) + scaling_error * std::abs(steps) + conditions_.allowed_steps;
    SetNoise(i, result_.noise[i] / run.scale + 0.5 + drift, drift);
  }

  // What overflows its type may wrap or saturate.
  void BoundPlain(int64_t i) {
    const double value = result_.values[i];
    const double error = ErrorAt(i);
    expectation_.exact[i] = Clamp(value);
    operand_.values[i] = Saturate(std::round(Clamp(value)));
    const bool fits = value >= range_.lowest && value <= range_.highest &&
                      std::abs(value) + error < kFirstInexactInteger;
    if (!fits) return SetRadius(i, kInfinity);
    const auto lowest_whole = [](double x) { return x == std::floor(x) ? x : std::ceil(x - 0.5); };
    SetLegal(i, Saturate(lowest_whole(Clamp(value - error))),
             Saturate(-lowest_whole(-Clamp(value + error))));
    SetRadiusToCover(i, expectation_.lowest[i], expectation_.highest[i]);
  }

  const Result& result_;
  const Conditions& conditions_;
  const int64_t count_;
  const Range range_;
  const FloatGrid& stored_grid_;  // Of a float output's type.
  const FloatGrid& coarse_grid_;  // That, or fp16 where it is declared and coarser.
  // An element cannot be judged until its interval is set.
  Expectation expectation_;
  Operand operand_;
};

}  // namespace

absl::StatusOr<std::vector<Bounded>> ComputeBounded(const Call& call) {
  const Kernel* kernel = FindKernel(call.op);
  if (kernel == nullptr) return Compute(call).status();
  Arithmetic arithmetic = call.arithmetic == nullptr ? Arithmetic() : *call.arithmetic;
  Call held = call;
  held.arithmetic = &arithmetic;
  const Conditions conditions = ConditionsOf(held, *kernel);
  if (IsFloat16Node(call)) arithmetic.precision = Precision::kFp16;
  std::deque<Operand> copies;
  HoldInputs(held, conditions, copies);
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Result> results, Compute(held));

  std::vector<TensorFormat> formats = call.outputs;
  for (const int position : kernel->state_inputs) {
    const Operand* state = call.optional_input(position);
    formats.push_back(state == nullptr ? TensorFormat() : TensorFormat(*state));
  }
  const bool uncertain =
      std::any_of(call.inputs.begin(), call.inputs.end(),
                  [&](const auto* input) { return IsUncertainInteger(input, conditions); });
  // Errors that come from earlier nodes may be shared by many results, so they are no noise.
  const bool inherits = std::any_of(call.inputs.begin(), call.inputs.end(), [](const auto* input) {
    return input != nullptr && !input->radii.empty();
  });
  std::vector<Bounded> bounded;
  bounded.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (uncertain) results[i].errors.assign(results[i].values.size(), kInfinity);
    if (inherits) results[i].noise.clear();
    bounded.push_back(Bounder(results[i], formats[i], conditions).Bound());
  }
  return bounded;
}

Expectation ExpectCopy(const Operand& operand, const Arithmetic& arithmetic) {
  const Result copy = {operand.values, operand.radii};
  return Bounder(copy, operand, ConditionsOf(arithmetic, /*moves_data=*/true)).Bound().expectation;
}

}  // namespace delcheck
