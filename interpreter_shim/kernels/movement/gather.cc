// Operators that follow a tensor of indices: GATHER, GATHER_ND, EMBEDDING_LOOKUP, SCATTER_ND and
// ONE_HOT.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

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

absl::Status CheckIndex(int index, int64_t size) {
  if (index >= 0 && index < size) return absl::OkStatus();
  return InvalidInput("index ", index, " is outside a dimension of size ", size);
}

void AppendRun(int64_t first, int64_t count, Positions& positions) {
  for (int64_t i = 0; i < count; ++i) positions.push_back(first + i);
}

// The first `batch_dims` dimensions are common to the data and the indices: each entry of that
// batch has indices of its own.
struct GatherAxes {
  int axis = 0;
  int batch_dims = 0;
};

absl::StatusOr<GatherAxes> ReadGatherAxes(const Call& call) {
  const Shape& data = call.input(0).shape;
  const Operand& indices = call.input(1);
  const auto params = call.options.As<TfLiteGatherParams>();
  DELCHECK_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(params.axis, data.size()));
  const int batch_dims = params.batch_dims + (params.batch_dims < 0 ? indices.rank() : 0);
  DELCHECK_RETURN_IF_ERROR(
      Require(batch_dims >= 0 && batch_dims <= std::min(axis, indices.rank()),
              "batch_dims must not exceed the axis or the rank of the indices"));
  DELCHECK_RETURN_IF_ERROR(
      Require(std::equal(data.begin(), data.begin() + batch_dims, indices.shape.begin()),
              "the input and the indices must agree in the batch dimensions"));
  return GatherAxes{axis, batch_dims};
}

ShapesOr ShapeAlongAxis(const Shape& data, const Operand& indices, GatherAxes axes) {
  DELCHECK_RETURN_IF_ERROR(CheckIndexType(indices, "the indices"));
  Sizes sizes(data.begin(), data.begin() + axes.axis);
  sizes.insert(sizes.end(), indices.shape.begin() + axes.batch_dims, indices.shape.end());
  sizes.insert(sizes.end(), data.begin() + axes.axis + 1, data.end());
  return OneOutput(sizes);
}

absl::Status GatherAlongAxis(const Operand& data, const Operand& indices, GatherAxes axes,
                             const TensorFormat& output, Result& result) {
  if (result.values.empty()) return absl::OkStatus();
  const AxisSplit split = SplitAtAxis(data.shape, axes.axis);
  const std::vector<int> numbers = ToInts(indices);
  const int64_t batches = SplitAtAxis(data.shape, axes.batch_dims).outer;
  const int64_t per_batch = static_cast<int64_t>(numbers.size()) / batches;
  Positions positions;
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    const int64_t batch = outer / (split.outer / batches);
    for (int64_t i = batch * per_batch; i < (batch + 1) * per_batch; ++i) {
      DELCHECK_RETURN_IF_ERROR(CheckIndex(numbers[i], split.size));
      AppendRun((outer * split.size + numbers[i]) * split.inner, split.inner, positions);
    }
  }
  Copier(data, output, result).Gather(positions);
  return absl::OkStatus();
}

ShapesOr GatherShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_ASSIGN_OR_RETURN(const GatherAxes axes, ReadGatherAxes(call));
  return ShapeAlongAxis(call.input(0).shape, call.input(1), axes);
}

absl::Status Gather(const Call& call, std::vector<Result>& results) {
  return GatherAlongAxis(call.input(0), call.input(1), *ReadGatherAxes(call), call.outputs[0],
                         results[0]);
}

int GatherVersion(const Call& call) {
  const TfLiteType type = call.input(0).type;
  if (type == kTfLiteInt4) return 7;
  if (call.input(1).type == kTfLiteInt16) return 6;
  if (call.options.As<TfLiteGatherParams>().batch_dims != 0) return 5;
  return VersionOfType(type, {{kTfLiteInt8, 2}, {kTfLiteBool, 3}, {kTfLiteInt16, 4}});
}

bool DequantizesTable(const Call& call) {
  return IsQuantized(call.input(1)) && IsFloat(call.outputs[0].type);
}

ShapesOr EmbeddingLookupShapes(const Call& call) {
  const Operand& table = call.input(1);
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the indices", 1, 1));
  DELCHECK_RETURN_IF_ERROR(Require(table.rank() >= 2, "the table must have rank 2 or more"));
  DELCHECK_RETURN_IF_ERROR(DequantizesTable(call)
                               ? CheckType(table, "a quantized table",
                                           {kTfLiteInt8, kTfLiteUInt8, kTfLiteInt4, kTfLiteInt2})
                               : CheckMoved(call, table));
  return ShapeAlongAxis(table.shape, call.input(0), {});
}

absl::Status EmbeddingLookup(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  DELCHECK_RETURN_IF_ERROR(
      GatherAlongAxis(call.input(1), call.input(0), {}, call.outputs[0], result));
  if (call.arithmetic == nullptr || !DequantizesTable(call)) return absl::OkStatus();
  // The scale is rounded to the declared precision, and so is its product with the code.
  const double relative = Gamma(*call.arithmetic, 2);
  const double counting = CountingUpError(call.input(1));
  result.errors.resize(result.values.size());
  for (size_t i = 0; i < result.values.size(); ++i) {
    result.errors[i] += relative * std::abs(result.values[i]) + counting;
  }
  return absl::OkStatus();
}

int EmbeddingLookupVersion(const Call& call) {
  const Operand& table = call.input(1);
  if (table.quantization.block_size > 0) return 5;
  return BitsPerElement(table.type) < 8 || table.quantization.per_channel() ? 4 : 1;
}

// The last dimension of `indices` holds coordinates that address slices of `whole`. This is the
// shape of all those slices together.
absl::StatusOr<Shape> ShapeOfSlices(const Shape& whole, const Operand& indices) {
  DELCHECK_RETURN_IF_ERROR(CheckIndexType(indices, "the indices"));
  DELCHECK_RETURN_IF_ERROR(
      Require(indices.rank() >= 1 && indices.shape.back() <= whole.size(),
              "the last dimension of the indices must not exceed the rank that they address"));
  Sizes sizes(indices.shape.begin(), indices.shape.end() - 1);
  sizes.insert(sizes.end(), whole.begin() + indices.shape.back(), whole.end());
  return CheckedShape(sizes);
}

// The positions in `whole` of the `count` elements of those slices.
absl::StatusOr<Positions> PositionsOfSlices(const Shape& whole, const Operand& indices,
                                            size_t count) {
  const int depth = indices.shape.back();
  const int64_t slice_size = ElementCount(Shape(whole.begin() + depth, whole.end()));
  DELCHECK_RETURN_IF_ERROR(
      Require(count == 0 || ElementCount(whole) > 0, "the indices address an empty tensor"));
  const std::vector<int> numbers = ToInts(indices);
  auto number = numbers.begin();
  Positions positions;
  while (positions.size() < count) {
    int64_t slice = 0;
    for (int axis = 0; axis < depth; ++axis, ++number) {
      DELCHECK_RETURN_IF_ERROR(CheckIndex(*number, whole[axis]));
      slice = slice * whole[axis] + *number;
    }
    AppendRun(slice * slice_size, slice_size, positions);
  }
  return positions;
}

ShapesOr GatherNdShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_ASSIGN_OR_RETURN(const Shape slices, ShapeOfSlices(call.input(0).shape, call.input(1)));
  return std::vector<Shape>{slices};
}

absl::Status GatherNd(const Call& call, std::vector<Result>& results) {
  DELCHECK_ASSIGN_OR_RETURN(
      const Positions positions,
      PositionsOfSlices(call.input(0).shape, call.input(1), results[0].values.size()));
  return GatherFromInput(call, positions, results);
}

int GatherNdVersion(const Call& call) {
  const int of_type = VersionOfType(call.input(0).type, {{kTfLiteInt16, 3}, {kTfLiteBool, 5}});
  return std::max(of_type, call.input(1).type == kTfLiteInt16 ? 4 : 1);
}

ShapesOr ScatterNdShapes(const Call& call) {
  const Operand& updates = call.input(1);
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, updates));
  DELCHECK_ASSIGN_OR_RETURN(const Sizes sizes, ReadVector(call.input(2), "the shape"));
  DELCHECK_ASSIGN_OR_RETURN(const Shape whole, CheckedShape(sizes));
  DELCHECK_ASSIGN_OR_RETURN(const Shape slices, ShapeOfSlices(whole, call.input(0)));
  if (updates.shape != slices) {
    return InvalidInput("the updates must have shape ", ShapeText(slices), ", not ",
                        ShapeText(updates.shape));
  }
  return std::vector<Shape>{whole};
}

// Updates for the same place add up, in any order.
absl::Status ScatterNd(const Call& call, std::vector<Result>& results) {
  const Operand& updates = call.input(1);
  DELCHECK_ASSIGN_OR_RETURN(
      const Positions positions,
      PositionsOfSlices(call.outputs[0].shape, call.input(0), updates.values.size()));
  Result& result = results[0];
  for (size_t i = 0; i < positions.size(); ++i) result.values[positions[i]] += updates.values[i];
  if (call.arithmetic == nullptr) return absl::OkStatus();

  result.errors.resize(result.values.size());
  std::vector<double> magnitudes(result.values.size());
  std::vector<int> terms(result.values.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    result.errors[positions[i]] += updates.radius(i);
    magnitudes[positions[i]] += std::abs(updates.values[i]) + updates.radius(i);
    ++terms[positions[i]];
  }
  if (!IsFloat(updates.type)) return absl::OkStatus();
  for (size_t i = 0; i < terms.size(); ++i) {
    if (terms[i] > 1) result.errors[i] += Gamma(*call.arithmetic, terms[i] - 1) * magnitudes[i];
  }
  return absl::OkStatus();
}

// -1, the innermost, is the only negative axis that ONE_HOT takes.
absl::StatusOr<int> OneHotAxis(const Call& call) {
  const int axis = call.options.As<TfLiteOneHotParams>().axis;
  DELCHECK_RETURN_IF_ERROR(Require(axis >= -1, "the axis must be -1 or more"));
  return NormalizeAxis(axis, call.input(0).rank() + 1);
}

ShapesOr OneHotShapes(const Call& call) {
  const Operand& indices = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckIndexType(indices, "the indices"));
  for (const Operand* value : {call.inputs[2], call.inputs[3]}) {
    DELCHECK_RETURN_IF_ERROR(CheckMoved(call, *value));
    DELCHECK_RETURN_IF_ERROR(CheckOneElement(*value, "the on or off value"));
  }
  DELCHECK_ASSIGN_OR_RETURN(const int depth, ReadNumber(call.input(1), "the depth"));
  DELCHECK_ASSIGN_OR_RETURN(const int axis, OneHotAxis(call));
  Sizes sizes(indices.shape.begin(), indices.shape.end());
  sizes.insert(sizes.begin() + axis, depth);
  return OneOutput(sizes);
}

// An index outside the depth is no error: it turns nothing on.
absl::Status OneHot(const Call& call, std::vector<Result>& results) {
  if (results[0].values.empty()) return absl::OkStatus();
  const AxisSplit split = SplitAtAxis(call.outputs[0].shape, *OneHotAxis(call));
  const std::vector<int> indices = ToInts(call.input(0));
  Positions on(results[0].values.size(), kNowhere);
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (indices[i] < 0 || indices[i] >= split.size) continue;
    on[(i / split.inner * split.size + indices[i]) * split.inner + i % split.inner] = 0;
  }
  Copier(call.input(3), call.outputs[0], results[0]).Fill();
  Copier(call.input(2), call.outputs[0], results[0]).Gather(on);
  return absl::OkStatus();
}

}  // namespace

std::vector<Kernel> GatherKernels() {
  return {
      Kernel(kTfLiteBuiltinGather, GatherShapes, Gather, GatherVersion).Inputs(2).MovesData(),
      Kernel(kTfLiteBuiltinGatherNd, GatherNdShapes, GatherNd, GatherNdVersion)
          .Inputs(2)
          .MovesData(),
      Kernel(kTfLiteBuiltinEmbeddingLookup, EmbeddingLookupShapes, EmbeddingLookup,
             EmbeddingLookupVersion)
          .Inputs(2)
          .MovesData(),
      Kernel(kTfLiteBuiltinScatterNd, ScatterNdShapes, ScatterNd).Inputs(3).ShapeInputs({2}),
      Kernel(kTfLiteBuiltinOneHot, OneHotShapes, OneHot).Inputs(4).ShapeInputs({1}).MovesData(),
  };
}

}  // namespace delcheck
