// Operators that make or read booleans: comparisons, connectives and selections.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/pointwise/elementwise.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::pointwise {
namespace {

constexpr int kAnyKind = kFloats | kQuantized | kIntegers | kBools;

template <int Kinds>
absl::StatusOr<std::vector<Shape>> PredicateShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckInputKinds(call, Kinds));
  return BroadcastOutput(call, kTfLiteBool);
}

// How close two quantized operands may be and still come out in either order. Codes on one scale
// compare exactly. On two scales, LiteRT rounds each side twice, to a multiple of 2^-8, which moves
// it by up to 3/4 of that. But nothing excuses missing a whole step of the coarser operand.
double Resolution(const Operand& a, const Operand& b) {
  if (StepOf(a) == StepOf(b)) return 0;
  return std::min(2 * 0.75 * 0x1p-8, std::max(StepOf(a), StepOf(b)) / 2);
}

template <typename Relation>
absl::Status Compare(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  MapValues(call, result, [](double a, double b) { return Relation()(a, b) ? 1.0 : 0.0; });
  if (call.arithmetic == nullptr) return absl::OkStatus();
  const BroadcastInput a(call, 0);
  const BroadcastInput b(call, 1);
  const double resolution = Resolution(call.input(0), call.input(1));
  const auto holds = [](double difference) { return Relation()(difference, 0.0) ? 1.0 : 0.0; };
  const auto count = static_cast<int64_t>(result.values.size());
  for (int64_t i = 0; i < count; ++i) {
    const Inexact difference{a[i].value - b[i].value, a[i].radius + b[i].radius + resolution};
    result.errors.push_back(std::isinf(difference.radius) ? 1 : Spread(holds, difference, {0}));
  }
  return absl::OkStatus();
}

template <typename Connective>
absl::Status Connect(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0],
            [](double a, double b) { return Connective()(a != 0, b != 0) ? 1.0 : 0.0; });
  return absl::OkStatus();
}

absl::Status Not(const Call& call, std::vector<Result>& results) {
  MapValues(call, results[0], [](double x) { return x == 0 ? 1.0 : 0.0; });
  return absl::OkStatus();
}

absl::Status CheckSelectTypes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckType(call.input(0), "the condition", {kTfLiteBool}));
  DELCHECK_RETURN_IF_ERROR(CheckInputKinds(call, kAnyKind, /*first=*/1));
  DELCHECK_RETURN_IF_ERROR(Require(call.outputs.size() == 1, "there must be one output"));
  return CheckType(call.outputs[0], "the output", {call.input(1).type});
}

// SELECT does not broadcast. Its condition picks single elements, whole rows, or the whole tensor.
absl::StatusOr<std::vector<Shape>> SelectShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckSelectTypes(call));
  const Shape& condition = call.input(0).shape;
  const Shape& shape = call.input(1).shape;
  const auto is_single = [](const Operand* input) { return ElementCount(input->shape) == 1; };
  if (std::all_of(call.inputs.begin(), call.inputs.end(), is_single)) {
    return BroadcastOutput(call, call.input(1).type);
  }
  DELCHECK_RETURN_IF_ERROR(Require(call.input(2).shape == shape, "the choices differ in shape"));
  const bool picks_rows = !shape.empty() && condition == Shape{shape[0]};
  DELCHECK_RETURN_IF_ERROR(
      Require(condition == shape || condition.empty() || picks_rows,
              "the condition must be a scalar, or match the choices or their first dimension"));
  return std::vector<Shape>{shape};
}

absl::StatusOr<std::vector<Shape>> SelectV2Shape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckSelectTypes(call));
  return BroadcastOutput(call, call.input(1).type);
}

absl::Status Select(const Call& call, std::vector<Result>& results) {
  const Shape& shape = call.outputs[0].shape;
  Shape condition_shape = call.input(0).shape;
  // SELECT lines its condition up with the first dimension, and SELECT_V2 with the last.
  if (call.op == kTfLiteBuiltinSelect) condition_shape.resize(shape.size(), 1);
  const std::vector<int64_t> positions = BroadcastPositions(condition_shape, shape);
  const BroadcastInput if_true(call, 1);
  const BroadcastInput if_false(call, 2);
  Result& result = results[0];
  const auto count = static_cast<int64_t>(result.values.size());
  for (int64_t i = 0; i < count; ++i) {
    const Inexact chosen = call.input(0).values[positions[i]] != 0 ? if_true[i] : if_false[i];
    result.values[i] = chosen.value;
    if (call.arithmetic != nullptr) result.errors.push_back(chosen.radius);
  }
  return absl::OkStatus();
}

// The converter goes by the condition's type, so the type of the choices never counts.
int SelectVersion(const Call& call) {
  const auto has_rank_5 = [](const Operand* input) { return input->rank() == 5; };
  return std::any_of(call.inputs.begin(), call.inputs.end(), has_rank_5) ? 3 : 1;
}

}  // namespace

std::vector<Kernel> LogicKernels() {
  const Kernel::ShapeRule equality = PredicateShape<kAnyKind>;
  const Kernel::ShapeRule order = PredicateShape<kFloats | kQuantized | kIntegers>;
  const Kernel::ShapeRule logical = PredicateShape<kBools>;
  return {
      Kernel(kTfLiteBuiltinEqual, equality, Compare<std::equal_to<>>, QuantizedVersion<5>)
          .Inputs(2),
      Kernel(kTfLiteBuiltinNotEqual, equality, Compare<std::not_equal_to<>>, QuantizedVersion<4>)
          .Inputs(2),
      Kernel(kTfLiteBuiltinLess, order, Compare<std::less<>>, QuantizedVersion<3>).Inputs(2),
      Kernel(kTfLiteBuiltinLessEqual, order, Compare<std::less_equal<>>, Int8IsVersion2).Inputs(2),
      Kernel(kTfLiteBuiltinGreater, order, Compare<std::greater<>>, Int8IsVersion2).Inputs(2),
      Kernel(kTfLiteBuiltinGreaterEqual, order, Compare<std::greater_equal<>>, QuantizedVersion<3>)
          .Inputs(2),
      Kernel(kTfLiteBuiltinLogicalAnd, logical, Connect<std::logical_and<>>).Inputs(2),
      Kernel(kTfLiteBuiltinLogicalOr, logical, Connect<std::logical_or<>>).Inputs(2),
      Kernel(kTfLiteBuiltinLogicalNot, logical, Not),
      Kernel(kTfLiteBuiltinSelect, SelectShape, Select, SelectVersion).Inputs(3).MovesData(),
      Kernel(kTfLiteBuiltinSelectV2, SelectV2Shape, Select).Inputs(3).MovesData(),
  };
}

}  // namespace delcheck::pointwise
