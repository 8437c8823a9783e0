#include "interpreter_shim/kernels/expectation.h"

#include <algorithm>
#include <cmath>
#include <forward_list>
#include <utility>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/float_grid.h"
#include "interpreter_shim/kernels/intervals.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pieces.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/as_numbers.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/vectorize.h"

namespace delcheck {
namespace {

Conditions ConditionsOf(const Arithmetic& arithmetic, bool moves_data) {
  Conditions conditions;
  conditions.working_grid = StorageGrid(arithmetic);
  if (arithmetic.precision == Precision::kTf32) conditions.factor_roundoff = kTf32Grid.roundoff;
  conditions.truncation = arithmetic.truncation || (arithmetic.shader_math && conditions.narrows());
  conditions.moves_data = moves_data;
  conditions.errors_may_lean = conditions.truncation || arithmetic.winograd;
  return conditions;
}

Conditions ConditionsOf(const Call& call, const Kernel& kernel) {
  Conditions conditions = ConditionsOf(*call.arithmetic, kernel.moves_data);
  // Vulkan leaves open which way a conversion to fp16 rounds, and lavapipe goes toward zero.
  if (call.arithmetic->shader_math && call.outputs.front().type == kTfLiteFloat16)
    conditions.truncation = true;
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

// An element's radius once the delegate has it in its working precision, `grid`.
double HeldRadius(double value, double radius, bool quantized, const FloatGrid& grid,
                  const Conditions& conditions) {
  const double magnitude = std::abs(value);
  const double top = magnitude + radius;
  // The radius of a computed float already covers its rounding.
  const bool rounds = Or(And(radius == 0, Or(conditions.narrows(), quantized), !grid.Holds(value)),
                         And(radius != 0, quantized));
  const double dequantizing = quantized && conditions.narrows() ? kFloat32Roundoff : 0;
  const double rounded =
      radius + grid.Spacing(top) * (conditions.truncation ? 1 : 0.5) + dequantizing * top;
  const double held = Choose(rounds, rounded, radius);
  const bool flushes = And(conditions.may_flush(), magnitude - held < grid.smallest_normal);
  const double finite = std::max(held, ZeroUnless(flushes, magnitude));
  return Choose(magnitude < kInfinity, Choose(top > grid.largest, kInfinity, finite), radius);
}

// The usual case of a quantized operand: each element is rounded to the nearest float32, and none
// overflows or is flushed.
bool IsSimplyDequantized(const Operand& operand, const Conditions& conditions) {
  const auto is_moderate = [](float scale) { return scale > 0x1p-100 && scale < 0x1p60; };
  return IsQuantized(operand) && operand.radii.empty() && !conditions.narrows() &&
         !conditions.truncation && absl::c_all_of(operand.quantization.scales, is_moderate);
}

std::vector<double> HeldRadii(const Operand& operand, const Conditions& conditions) {
  const auto count = static_cast<int64_t>(operand.values.size());
  const double* const values = operand.values.data();
  const bool quantized = IsQuantized(operand);
  if (IsSimplyDequantized(operand, conditions)) {
    return Tabulate(count, [values](int64_t i) {
      return ZeroUnless(!IsFloat32(values[i]), kFloat32Grid.Spacing(values[i]) / 2);
    });
  }
  std::vector<double> held = operand.radii;
  held.resize(count);
  ForEachIndex(
      0, count,
      [values, radii = held.data(), quantized, grid = conditions.working_grid, conditions](
          int64_t i) { radii[i] = HeldRadius(values[i], radii[i], quantized, grid, conditions); });
  return held;
}

bool MayChangeWhenHeld(const Operand& operand, const Call& call, const Conditions& conditions) {
  if (IsPlain(operand) || operand.type == kTfLiteFloat64) return false;
  if (conditions.narrows()) return true;
  if (conditions.moves_data) return false;
  // Dequantizing to float32 keeps order and equality, which is all that a comparison sees.
  if (IsQuantized(operand)) {
    const bool is_covered = KernelOf(call)->covers_dequantizing &&
                            conditions.factor_roundoff == 0 && BitsPerElement(operand.type) <= 16 &&
                            IsSimplyDequantized(operand, conditions);
    return !is_covered && !IsPlain(call.outputs.front());
  }
  const auto subnormal = [](double x) {
    return And(x != 0, std::abs(x) < kFloat32Grid.smallest_normal);
  };
  return !operand.radii.empty() || AnyNumber(operand.values, subnormal);
}

// Points `call` at copies, kept in `copies`, of the inputs whose radii grow.
void HoldInputs(Call& call, const Conditions& conditions, std::forward_list<Operand>& copies) {
  for (const Operand*& input : call.inputs) {
    if (input == nullptr || !MayChangeWhenHeld(*input, call, conditions)) continue;
    std::vector<double> radii = HeldRadii(*input, conditions);
    if (radii == input->radii || AllZero(radii)) continue;
    input = &copies.emplace_front(Operand{TensorFormat(*input), input->is_constant, input->values,
                                          std::move(radii), input->shift, input->bias_error});
  }
}

// An index or a condition that may be another one has no small effect.
bool IsUncertainInteger(const Operand* input, const Conditions& conditions) {
  if (input == nullptr || !IsPlain(*input)) return false;
  if (!AllZero(input->radii)) return true;
  const auto inexact = [](double value) { return std::abs(value) >= kFirstInexactInteger; };
  return !conditions.moves_data && BitsPerElement(input->type) == 64 &&
         absl::c_any_of(input->values, inexact);
}

// Hardware that reads a subnormal as zero compares it as zero, so a select may hand it on as it is
// wherever zero is a legal result.
void AllowPassedSubnormals(const Operand& input, const FloatGrid& grid, Bounded& bounded) {
  Expectation& expected = bounded.expectation;
  if (!IsFloat(input.type) || input.type != expected.type || input.shape != expected.shape) return;
  const auto is_subnormal = [least = grid.smallest_normal](double x) {
    return x != 0 && std::abs(x) < least;
  };
  if (expected.exact.empty() || !AnyNumber(input.values, is_subnormal)) return;
  for (size_t i = 0; i < input.values.size(); ++i) {
    if (!is_subnormal(input.values[i]) || !expected.Accepts(i, 0)) continue;
    expected.lowest[i] = std::min(expected.lowest[i], input.values[i]);
    expected.highest[i] = std::max(expected.highest[i], input.values[i]);
  }
}

// Whether it computes with an 8-bit tensor whose scale the declared precision may flush to zero.
bool LosesScale(const Call& call, const Conditions& conditions) {
  const auto is_lost = [&](const TensorFormat& format) {
    return IsQuantized(format) && BitsPerElement(format.type) == 8 &&
           StepOf(format) < StorageGrid(*call.arithmetic).smallest_normal;
  };
  const auto is_lost_input = [&](const Operand* input) {
    return input != nullptr && !input->is_constant && is_lost(*input);
  };
  // In a narrow precision, a node that only moves data may dequantize it too.
  return (!conditions.moves_data || conditions.narrows()) &&
         (absl::c_any_of(call.outputs, is_lost) || absl::c_any_of(call.inputs, is_lost_input));
}

// A compiler sees through nodes that only move data, when it merges constants.
void CarryConstants(const Call& call, Result& result) {
  for (const Operand* input : call.inputs) {
    if (input == nullptr) continue;
    if (input->shift) result.shift = std::max(result.shift.value_or(0), *input->shift);
    result.bias_error = std::max(result.bias_error, input->bias_error);
  }
}

Bounded Bound(Result result, const TensorFormat& format, const Conditions& conditions,
              Wanted wanted) {
  if (!IsNumeric(format.type) && HasValues(format.type)) {
    Bounded bounded = Bound(std::move(result), AsNumbers(format), conditions, wanted);
    static_cast<TensorFormat&>(bounded.operand) = format;
    return bounded;
  }
  Operand operand =
      wanted == Wanted::kExpectation ? Operand{format} : HandOn(result, format, conditions);
  if (wanted == Wanted::kOperand) return {{format}, std::move(operand)};
  return {Expect(std::move(result), format, conditions), std::move(operand)};
}

}  // namespace

absl::StatusOr<std::vector<Bounded>> ComputeBounded(const Call& call, Wanted wanted) {
  const Kernel* kernel = KernelOf(call);
  if (kernel == nullptr) return Compute(call).status();
  Arithmetic arithmetic = call.arithmetic == nullptr ? Arithmetic() : *call.arithmetic;
  Call held = call;
  held.arithmetic = &arithmetic;
  const Conditions conditions = ConditionsOf(held, *kernel);
  if (IsFloat16Node(call)) arithmetic.precision = Precision::kFp16;
  std::forward_list<Operand> copies;
  HoldInputs(held, conditions, copies);
  const auto hold = [&](Operand& decoded) {
    if (MayChangeWhenHeld(decoded, call, conditions))
      decoded.radii = HeldRadii(decoded, conditions);
    if (AllZero(decoded.radii)) decoded.radii.clear();
  };
  DELCHECK_ASSIGN_OR_RETURN(std::vector<Result> results,
                            HasStoredInput(held) ? ComputeInPieces(held, hold) : Compute(held));

  std::vector<TensorFormat> formats = call.outputs;
  for (const int position : kernel->state_inputs) {
    const Operand* state = call.optional_input(position);
    formats.push_back(state == nullptr ? TensorFormat() : TensorFormat(*state));
  }
  const bool uncertain =
      LosesScale(held, conditions) || absl::c_any_of(call.inputs, [&](const auto* input) {
        return IsUncertainInteger(input, conditions);
      });
  // Errors that come from earlier nodes may be shared by many results, so they are no noise.
  const bool inherits = absl::c_any_of(
      call.inputs, [](const auto* input) { return input != nullptr && !input->radii.empty(); });
  const bool folds =
      kernel->state_inputs.empty() && absl::c_all_of(call.inputs, [](const auto* input) {
        return input == nullptr || input->is_constant;
      });
  std::vector<Bounded> bounded;
  bounded.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (uncertain) results[i].errors.assign(results[i].values.size(), kInfinity);
    if (inherits) results[i].noise.clear();
    if (conditions.moves_data) CarryConstants(call, results[i]);
    bounded.push_back(Bound(std::move(results[i]), formats[i], conditions, wanted));
    bounded.back().operand.is_constant = folds;
    for (size_t k = 0; k < call.inputs.size() && !conditions.moves_data; ++k) {
      // Only an input whose radii grew can hold one.
      if (held.inputs[k] == call.inputs[k]) continue;
      AllowPassedSubnormals(*call.inputs[k], conditions.working_grid, bounded.back());
    }
  }
  return bounded;
}

Expectation ExpectCopy(const Operand& operand, const Arithmetic& arithmetic) {
  const Conditions conditions = ConditionsOf(arithmetic, /*moves_data=*/true);
  return Expect({Decoded(operand).values, operand.radii}, AsNumbers(TensorFormat(operand)),
                conditions);
}

}  // namespace delcheck
