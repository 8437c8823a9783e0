// Joining tensors along an axis, and parting them: CONCATENATION, PACK, SPLIT, SPLIT_V and UNPACK.
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/invalid_input.h"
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

// Hands out the positions of one slab after another along an axis of the whole tensor.
class Slabs {
 public:
  Slabs(const Shape& whole, int axis) : whole_(whole), axis_(axis), corner_(whole.size()) {}

  // A part that lacks the axis is one element thick.
  Positions Next(const Shape& part) {
    Shape size = whole_;
    size[axis_] = part.size() == whole_.size() ? part[axis_] : 1;
    Positions positions = Box(whole_, corner_, size);
    corner_[axis_] += size[axis_];
    return positions;
  }

 private:
  Shape whole_;
  int axis_;
  std::vector<int> corner_;
};

absl::Status CheckParts(const Call& call) {
  for (const Operand* part : call.inputs) {
    DELCHECK_RETURN_IF_ERROR(Require(part != nullptr, "no input may be left out"));
    DELCHECK_RETURN_IF_ERROR(CheckMoved(call, *part));
  }
  return absl::OkStatus();
}

absl::Status Misfit(const Shape& first, const Shape& other) {
  return InvalidInput("inputs of shapes ", ShapeText(first), " and ", ShapeText(other),
                      " do not fit together");
}

// Scalars concatenate as if they were vectors of one element.
Shape AtLeastVector(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

ShapesOr ConcatenationShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckParts(call));
  const auto params = call.options.As<TfLiteConcatenationParams>();
  DELCHECK_RETURN_IF_ERROR(
      Require(params.activation == kTfLiteActNone, "a fused activation is not supported"));
  const Shape first = AtLeastVector(call.input(0).shape);
  DELCHECK_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(params.axis, first.size()));

  Sizes sizes(first.begin(), first.end());
  sizes[axis] = 0;
  for (const Operand* part : call.inputs) {
    Shape shape = AtLeastVector(part->shape);
    if (shape.size() != first.size()) return Misfit(first, part->shape);
    sizes[axis] += shape[axis];
    shape[axis] = first[axis];
    if (shape != first) return Misfit(first, part->shape);
  }
  return OneOutput(sizes);
}

bool IsRescaled(const Operand& part, const TensorFormat& output) {
  return IsQuantized(part) && IsQuantized(output) &&
         (part.quantization.scales != output.quantization.scales ||
          part.quantization.zero_points != output.quantization.zero_points);
}

void AddRescalingError(const Call& call, const Operand& part, const Positions& positions,
                       Result& result) {
  const std::vector<float>& scales = part.quantization.scales;
  const double scale = *absl::c_max_element(scales);
  const RequantizationError requantization(*call.arithmetic, scale, call.outputs[0]);
  // LiteRT scales the code and the zero point apart, in float32, and then subtracts. Each product
  // has a rounding of its own, however small the difference is.
  const double cancellation = 2 * kFloat32Roundoff * RangeOf(part.type).highest * scale;
  result.errors.resize(result.values.size());
  for (const int64_t i : positions) {
    result.errors[i] += requantization(result.values[i]) + cancellation;
  }
}

// The one moving operator that keeps real values when its tensors are quantized differently.
absl::Status Concatenate(const Call& call, std::vector<Result>& results) {
  const TensorFormat& output = call.outputs[0];
  const int given = call.options.As<TfLiteConcatenationParams>().axis;
  Slabs slabs(output.shape, *NormalizeAxis(given, output.shape.size()));
  for (const Operand* part : call.inputs) {
    const Positions positions = slabs.Next(part->shape);
    const bool rescaled = IsRescaled(*part, output);
    Copier(*part, rescaled ? TensorFormat() : output, results[0]).Scatter(positions);
    if (rescaled && call.arithmetic != nullptr) {
      AddRescalingError(call, *part, positions, results[0]);
    }
  }
  return absl::OkStatus();
}

int ConcatenationVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteInt8, 2},
                                            {kTfLiteInt16, 3},
                                            {kTfLiteUInt32, 4},
                                            {kTfLiteInt4, 5},
                                            {kTfLiteFloat16, 6}});
}

// The axis counts among the output's dimensions.
absl::StatusOr<int> PackAxis(const Call& call) {
  return NormalizeAxis(call.options.As<TfLitePackParams>().axis, call.input(0).rank() + 1);
}

ShapesOr PackShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckParts(call));
  const int count = call.options.As<TfLitePackParams>().values_count;
  DELCHECK_RETURN_IF_ERROR(
      Require(count == call.inputs.size(), "values_count must be the number of inputs"));
  const Shape& first = call.input(0).shape;
  for (const Operand* part : call.inputs) {
    if (part->shape != first) return Misfit(first, part->shape);
  }
  DELCHECK_ASSIGN_OR_RETURN(const int axis, PackAxis(call));
  Sizes sizes(first.begin(), first.end());
  sizes.insert(sizes.begin() + axis, count);
  return OneOutput(sizes);
}

absl::Status Pack(const Call& call, std::vector<Result>& results) {
  Slabs slabs(call.outputs[0].shape, *PackAxis(call));
  for (const Operand* part : call.inputs) {
    Copier(*part, call.outputs[0], results[0]).Scatter(slabs.Next(part->shape));
  }
  return absl::OkStatus();
}

int PackVersion(const Call& call) {
  return VersionOfType(call.input(0).type,
                       {{kTfLiteInt8, 2}, {kTfLiteInt16, 3}, {kTfLiteUInt32, 4}});
}

absl::Status Part(const Call& call, const Operand& whole, int axis, std::vector<Result>& results) {
  Slabs slabs(whole.shape, axis);
  for (size_t i = 0; i < results.size(); ++i) {
    Copier(whole, call.outputs[i], results[i]).Gather(slabs.Next(call.outputs[i].shape));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> ReadAxis(const Operand& axis, const Operand& whole) {
  DELCHECK_ASSIGN_OR_RETURN(const int given, ReadNumber(axis, "the axis"));
  return NormalizeAxis(given, whole.rank());
}

absl::Status CheckPartCount(const Call& call, int64_t count) {
  if (count > 0 && count == call.outputs.size()) return absl::OkStatus();
  return InvalidInput("it makes ", count, " parts but has ", call.outputs.size(), " outputs");
}

// Unlike every other operator, SPLIT has its axis first and its data second.
ShapesOr SplitShapes(const Call& call) {
  const Operand& whole = call.input(1);
  const int count = call.options.As<TfLiteSplitParams>().num_splits;
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, whole));
  DELCHECK_RETURN_IF_ERROR(CheckPartCount(call, count));
  DELCHECK_ASSIGN_OR_RETURN(const int axis, ReadAxis(call.input(0), whole));
  DELCHECK_RETURN_IF_ERROR(
      Require(whole.shape[axis] % count == 0, "num_splits must divide the dimension"));
  Shape part = whole.shape;
  part[axis] /= count;
  return std::vector<Shape>(count, part);
}

absl::Status Split(const Call& call, std::vector<Result>& results) {
  return Part(call, call.input(1), *ReadAxis(call.input(0), call.input(1)), results);
}

int SplitVersion(const Call& call) {
  return VersionOfType(call.input(1).type,
                       {{kTfLiteInt8, 2}, {kTfLiteInt32, 3}, {kTfLiteInt16, 4}});
}

ShapesOr SplitVShapes(const Call& call) {
  const Operand& whole = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, whole));
  DELCHECK_RETURN_IF_ERROR(CheckPartCount(call, call.options.As<TfLiteSplitVParams>().num_splits));
  DELCHECK_ASSIGN_OR_RETURN(Sizes sizes, ReadVector(call.input(1), "the sizes"));
  DELCHECK_RETURN_IF_ERROR(CheckPartCount(call, sizes.size()));
  DELCHECK_ASSIGN_OR_RETURN(const int axis, ReadAxis(call.input(2), whole));

  const int64_t left = whole.shape[axis] - absl::c_accumulate(sizes, int64_t{0});
  const auto rest = absl::c_find(sizes, -1);  // It takes what the others leave.
  if (rest != sizes.end()) *rest += left;
  DELCHECK_RETURN_IF_ERROR(
      Require((rest != sizes.end() || left == 0) && *absl::c_min_element(sizes) >= 0,
              "the sizes must add up to the dimension, and only one may be -1"));

  std::vector<Shape> parts(sizes.size(), whole.shape);
  for (size_t i = 0; i < sizes.size(); ++i) parts[i][axis] = static_cast<int>(sizes[i]);
  return parts;
}

absl::Status SplitV(const Call& call, std::vector<Result>& results) {
  return Part(call, call.input(0), *ReadAxis(call.input(2), call.input(0)), results);
}

absl::StatusOr<int> UnpackAxis(const Call& call) {
  return NormalizeAxis(call.options.As<TfLiteUnpackParams>().axis, call.input(0).rank());
}

ShapesOr UnpackShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_RETURN_IF_ERROR(CheckPartCount(call, call.options.As<TfLiteUnpackParams>().num));
  DELCHECK_ASSIGN_OR_RETURN(const int axis, UnpackAxis(call));
  Shape part = call.input(0).shape;
  DELCHECK_RETURN_IF_ERROR(CheckPartCount(call, part[axis]));
  part.erase(part.begin() + axis);
  return std::vector<Shape>(call.outputs.size(), part);
}

absl::Status Unpack(const Call& call, std::vector<Result>& results) {
  return Part(call, call.input(0), *UnpackAxis(call), results);
}

int UnpackVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteInt8, 2},
                                            {kTfLiteUInt8, 2},
                                            {kTfLiteBool, 3},
                                            {kTfLiteInt16, 4},
                                            {kTfLiteFloat16, 5},
                                            {kTfLiteBFloat16, 5}});
}

}  // namespace

std::vector<Kernel> JoinKernels() {
  return {
      Kernel(kTfLiteBuiltinConcatenation, ConcatenationShapes, Concatenate, ConcatenationVersion)
          .Inputs(1, kAnyCount)
          .MovesData(),
      Kernel(kTfLiteBuiltinPack, PackShapes, Pack, PackVersion).Inputs(1, kAnyCount).MovesData(),
      Kernel(kTfLiteBuiltinSplit, SplitShapes, Split, SplitVersion)
          .Inputs(2)
          .ShapeInputs({0})
          .MovesData(),
      Mover(kTfLiteBuiltinSplitV, SplitVShapes, SplitV, Int8IsVersion2, /*operands=*/2),
      Kernel(kTfLiteBuiltinUnpack, UnpackShapes, Unpack, UnpackVersion).MovesData(),
  };
}

}  // namespace delcheck
