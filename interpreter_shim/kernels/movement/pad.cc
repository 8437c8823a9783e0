// Operators that make a tensor larger: PAD, PADV2, MIRROR_PAD, TILE and BROADCAST_TO.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/movement/copying.h"
#include "interpreter_shim/kernels/movement/rules.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck {
namespace {

absl::StatusOr<Margins> ReadPaddings(const Call& call) {
  return ReadMargins(call.input(1), "the paddings", call.input(0).rank());
}

ShapesOr PadShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  if (const Operand* value = call.optional_input(2)) {
    DELCHECK_RETURN_IF_ERROR(CheckMoved(call, *value));
    DELCHECK_RETURN_IF_ERROR(CheckOneElement(*value, "the padding value"));
  }
  DELCHECK_ASSIGN_OR_RETURN(const Margins paddings, ReadPaddings(call));
  Sizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    sizes.push_back(int64_t{input.shape[axis]} + paddings.before[axis] + paddings.after[axis]);
  }
  return OneOutput(sizes);
}

// Without a value the padding is a real 0, which a quantized output stores as its zero point.
absl::Status Pad(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  const TensorFormat& output = call.outputs[0];
  if (const Operand* value = call.optional_input(2)) Copier(*value, output, results[0]).Fill();
  Copier(input, output, results[0])
      .Scatter(Box(output.shape, ReadPaddings(call)->before, input.shape));
  return absl::OkStatus();
}

int PadVersion(const Call& call) {
  const Operand& input = call.input(0);
  if (input.type == kTfLiteBool) return 5;
  if (input.rank() > 4) return 4;
  return VersionOfType(input.type, {{kTfLiteInt8, 2}, {kTfLiteInt16, 3}});
}

TfLiteMirrorPaddingMode MirrorMode(const Call& call) {
  return call.options.As<TfLiteMirrorPaddingParams>().mode;
}

// How many elements at the edge have no mirror image.
int SkippedAtEdge(const Call& call) {
  return MirrorMode(call) == kTfLiteMirrorPaddingReflect ? 1 : 0;
}

ShapesOr MirrorPadShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(Require(MirrorMode(call) == kTfLiteMirrorPaddingReflect ||
                                       MirrorMode(call) == kTfLiteMirrorPaddingSymmetric,
                                   "the mode must be REFLECT or SYMMETRIC"));
  DELCHECK_ASSIGN_OR_RETURN(const Margins paddings, ReadPaddings(call));
  const Shape& shape = call.input(0).shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int widest = std::max(paddings.before[axis], paddings.after[axis]);
    DELCHECK_RETURN_IF_ERROR(Require(widest <= std::max(0, shape[axis] - SkippedAtEdge(call)),
                                     "a padding is wider than what there is to mirror"));
  }
  return PadShapes(call);
}

absl::Status MirrorPad(const Call& call, std::vector<Result>& results) {
  const Shape& shape = call.input(0).shape;
  const std::vector<int> before = ReadPaddings(call)->before;
  const int skipped = SkippedAtEdge(call);
  const auto mirrored = [&](int axis, int i) {
    const int inside = i - before[axis];
    if (inside < 0) return -inside - 1 + skipped;
    return inside < shape[axis] ? inside : 2 * shape[axis] - inside - 1 - skipped;
  };
  return GatherFromInput(call, MapAxes(call.outputs[0].shape, shape, mirrored), results);
}

ShapesOr TileShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(call.input(1), "the multiples", {input.rank()}));
  const std::vector<int> multiples = ToInts(call.input(1));
  Sizes sizes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    sizes.push_back(int64_t{input.shape[axis]} * multiples[axis]);
  }
  return OneOutput(sizes);
}

// Broadcasting is tiling too, of an input that has leading dimensions of 1 added.
absl::Status Repeat(const Call& call, std::vector<Result>& results) {
  const Shape& output = call.outputs[0].shape;
  Shape shape = call.input(0).shape;
  shape.insert(shape.begin(), output.size() - shape.size(), 1);
  const auto wrapped = [&shape](int axis, int i) { return i % shape[axis]; };
  return GatherFromInput(call, MapAxes(output, shape, wrapped), results);
}

int TileVersion(const Call& call) { return VersionOfType(call.input(0).type, {{kTfLiteInt8, 3}}); }

ShapesOr BroadcastToShapes(const Call& call) {
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, input));
  DELCHECK_ASSIGN_OR_RETURN(const Sizes sizes, ReadVector(call.input(1), "the shape"));
  DELCHECK_ASSIGN_OR_RETURN(const Shape wanted, CheckedShape(sizes));
  const absl::StatusOr<Shape> common = BroadcastShapes(input.shape, wanted);
  if (!common.ok() || *common != wanted) {
    return InvalidInput("cannot broadcast ", ShapeText(input.shape), " to ", ShapeText(wanted));
  }
  return std::vector<Shape>{wanted};
}

// No runtime has a version 1.
int BroadcastToVersion(const Call& call) {
  const TfLiteType type = call.input(0).type;
  return type == kTfLiteInt8 || type == kTfLiteInt16 ? 3 : 2;
}

}  // namespace

std::vector<Kernel> PadKernels() {
  return {
      Mover(kTfLiteBuiltinPad, PadShapes, Pad, PadVersion).Inputs(2, 3),
      Mover(kTfLiteBuiltinPadv2, PadShapes, Pad, PadVersion).Inputs(2, 3),
      Mover(kTfLiteBuiltinMirrorPad, MirrorPadShapes, MirrorPad, QuantizedVersion<3>),
      Mover(kTfLiteBuiltinTile, TileShapes, Repeat, TileVersion),
      Mover(kTfLiteBuiltinBroadcastTo, BroadcastToShapes, Repeat, BroadcastToVersion),
  };
}

}  // namespace delcheck
