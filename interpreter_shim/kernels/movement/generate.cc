// Operators that make a tensor from a few numbers or from a shape: FILL, ZEROS_LIKE, RANGE, SHAPE,
// RANK and BROADCAST_ARGS.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/copying.h"
#include "interpreter_shim/kernels/movement/rules.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/versions.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

ShapesOr FillShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(1)));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(1), "the value", 0, 0));
  DELCHECK_ASSIGN_OR_RETURN(const Sizes sizes, ReadVector(call.input(0), "the shape"));
  return OneOutput(sizes);
}

absl::Status Fill(const Call& call, std::vector<Result>& results) {
  Copier(call.input(1), call.outputs[0], results[0]).Fill();
  return absl::OkStatus();
}

int FillVersion(const Call& call) {
  return VersionOfType(
      call.input(1).type,
      {{kTfLiteBool, 2}, {kTfLiteInt8, 3}, {kTfLiteInt16, 3}, {kTfLiteFloat16, 4}});
}

ShapesOr ZerosLikeShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  return SameShapeAsInput(call);
}

// Results start as zeros.
absl::Status ZerosLike(const Call& /*call*/, std::vector<Result>& /*results*/) {
  return absl::OkStatus();
}

ShapesOr RangeShapes(const Call& call) {
  const TfLiteType type = call.input(0).type;
  DELCHECK_RETURN_IF_ERROR(
      CheckType(call.input(0), "the start", {kTfLiteFloat32, kTfLiteInt32, kTfLiteInt64}));
  for (const Operand* input : call.inputs) {
    DELCHECK_RETURN_IF_ERROR(CheckMoved(call, *input));
    DELCHECK_RETURN_IF_ERROR(CheckRank(*input, "each input", 0, 0));
  }
  // The real kernel counts in float32, and its roundings decide the length near a whole number.
  const auto rounded = [type](double x) { return IsFloat(type) ? RoundToType(type, x) : x; };
  const double delta = call.input(2).values[0];
  DELCHECK_RETURN_IF_ERROR(Require(delta != 0, "the step must not be 0"));
  const double steps = rounded(rounded(call.input(1).values[0] - call.input(0).values[0]) / delta);
  DELCHECK_RETURN_IF_ERROR(Require(steps >= 0, "the step must lead toward the limit"));
  DELCHECK_RETURN_IF_ERROR(Require(steps <= kMaxMadeElements, "the range is too long"));
  return OneOutput({static_cast<int64_t>(std::ceil(steps))});
}

absl::Status FillRange(const Call& call, std::vector<Result>& results) {
  const Operand& start = call.input(0);
  const Operand& delta = call.input(2);
  Result& result = results[0];
  const int count = static_cast<int>(result.values.size());
  for (int i = 0; i < count; ++i) result.values[i] = start.values[0] + i * delta.values[0];
  if (call.arithmetic == nullptr || !IsFloat(start.type)) return absl::OkStatus();

  // Adding the step i times rounds i times. Multiplying by i and adding rounds at most twice, and
  // only once for i = 1.
  result.errors.resize(count);
  for (int i = 0; i < count; ++i) {
    const double inherited = start.radius(0) + i * delta.radius(0);
    const double magnitude = std::abs(start.values[0]) + i * std::abs(delta.values[0]) + inherited;
    result.errors[i] = inherited + Gamma(*call.arithmetic, i) * magnitude;
  }
  return absl::OkStatus();
}

int RangeVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteInt64, 2}});
}

ShapesOr ShapeShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteInt32, kTfLiteInt64}));
  return OneOutput({call.input(0).rank()});
}

absl::Status ShapeOfInput(const Call& call, std::vector<Result>& results) {
  results[0].values.assign(call.input(0).shape.begin(), call.input(0).shape.end());
  return absl::OkStatus();
}

ShapesOr RankShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckType(call.outputs[0], "the output", {kTfLiteInt32}));
  return OneOutput({});
}

absl::Status RankOfInput(const Call& call, std::vector<Result>& results) {
  results[0].values[0] = call.input(0).rank();
  return absl::OkStatus();
}

ShapesOr BroadcastArgsShapes(const Call& call) {
  for (const Operand* shape : call.inputs) {
    DELCHECK_RETURN_IF_ERROR(CheckMoved(call, *shape));
    DELCHECK_RETURN_IF_ERROR(CheckIndexType(*shape, "each shape"));
    DELCHECK_RETURN_IF_ERROR(CheckRank(*shape, "each shape", 1, 1));
  }
  return OneOutput({std::max(call.input(0).shape[0], call.input(1).shape[0])});
}

absl::Status BroadcastArgs(const Call& call, std::vector<Result>& results) {
  DELCHECK_ASSIGN_OR_RETURN(const Shape shape,
                            BroadcastShapes(ToInts(call.input(0)), ToInts(call.input(1))));
  results[0].values.assign(shape.begin(), shape.end());
  return absl::OkStatus();
}

}  // namespace

std::vector<Kernel> GenerateKernels() {
  return {
      Kernel(kTfLiteBuiltinFill, FillShapes, Fill, FillVersion)
          .Inputs(2)
          .ShapeInputs({0})
          .MovesData(),
      Kernel(kTfLiteBuiltinZerosLike, ZerosLikeShapes, ZerosLike).MovesData(),
      Kernel(kTfLiteBuiltinRange, RangeShapes, FillRange, RangeVersion)
          .Inputs(3)
          .ShapeInputs({0, 1, 2}),
      Kernel(kTfLiteBuiltinShape, ShapeShapes, ShapeOfInput).MovesData(),
      Kernel(kTfLiteBuiltinRank, RankShapes, RankOfInput).MovesData(),
      Kernel(kTfLiteBuiltinBroadcastArgs, BroadcastArgsShapes, BroadcastArgs).Inputs(2),
  };
}

}  // namespace delcheck
