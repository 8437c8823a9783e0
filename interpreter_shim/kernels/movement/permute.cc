// Operators that reorder elements: TRANSPOSE, the two reversals, and those that trade blocks of
// space for depth or for batch.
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

absl::StatusOr<std::vector<int>> ReadDistinctAxes(const Operand& operand, const char* what,
                                                  int rank) {
  DELCHECK_ASSIGN_OR_RETURN(const Sizes given, ReadVector(operand, what));
  std::vector<int> axes;
  for (const int64_t number : given) {
    DELCHECK_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(number, rank));
    if (std::count(axes.begin(), axes.end(), axis) > 0) {
      return InvalidInput("axis ", axis, " is twice in ", what);
    }
    axes.push_back(axis);
  }
  return axes;
}

absl::StatusOr<std::vector<int>> ReadPermutation(const Call& call) {
  const int rank = call.input(0).rank();
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(call.input(1), "the permutation", {rank}));
  return ReadDistinctAxes(call.input(1), "the permutation", rank);
}

ShapesOr TransposeShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<int> permutation, ReadPermutation(call));
  Sizes sizes;
  for (const int axis : permutation) sizes.push_back(call.input(0).shape[axis]);
  return OneOutput(sizes);
}

absl::Status Transpose(const Call& call, std::vector<Result>& results) {
  return GatherFromInput(call, Transposed(call.input(0).shape, *ReadPermutation(call)), results);
}

int TransposeVersion(const Call& call) {
  const Operand& input = call.input(0);
  const int of_type = VersionOfType(input.type, {{kTfLiteInt8, 2},
                                                 {kTfLiteBool, 3},
                                                 {kTfLiteInt16, 5},
                                                 {kTfLiteInt4, 7},
                                                 {kTfLiteBFloat16, 8},
                                                 {kTfLiteFloat16, 9}});
  // Rank 5 came with version 4, rank 6 with version 6, and the higher ones with version 8.
  const int of_rank = input.rank() <= 4 ? 1 : std::min(2 * input.rank() - 6, 8);
  return std::max(of_type, of_rank);
}

ShapesOr ReverseShapes(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  return SameShapeAsInput(call);
}

absl::Status Reverse(const Call& call, std::vector<Result>& results) {
  const Shape& shape = call.input(0).shape;
  DELCHECK_ASSIGN_OR_RETURN(const std::vector<int> axes,
                            ReadDistinctAxes(call.input(1), "the axes", shape.size()));
  const auto flipped = [&](int axis, int i) {
    return std::count(axes.begin(), axes.end(), axis) > 0 ? shape[axis] - 1 - i : i;
  };
  return GatherFromInput(call, MapAxes(shape, shape, flipped), results);
}

int ReverseVersion(const Call& call) {
  return VersionOfType(call.input(0).type, {{kTfLiteBool, 2}, {kTfLiteInt8, 3}});
}

ShapesOr ReverseSequenceShapes(const Call& call) {
  const Operand& input = call.input(0);
  const auto params = call.options.As<TfLiteReverseSequenceParams>();
  const auto is_axis = [&input](int axis) { return axis >= 0 && axis < input.rank(); };
  DELCHECK_RETURN_IF_ERROR(Require(
      is_axis(params.seq_dim) && is_axis(params.batch_dim) && params.seq_dim != params.batch_dim,
      "seq_dim and batch_dim must be two different axes of the input"));
  DELCHECK_RETURN_IF_ERROR(
      CheckIndexShape(call.input(1), "the lengths", {input.shape[params.batch_dim]}));
  return ReverseShapes(call);
}

absl::Status ReverseSequence(const Call& call, std::vector<Result>& results) {
  const Operand& input = call.input(0);
  if (input.values.empty()) return absl::OkStatus();
  const auto params = call.options.As<TfLiteReverseSequenceParams>();
  const AxisSplit sequence = SplitAtAxis(input.shape, params.seq_dim);
  const AxisSplit batch = SplitAtAxis(input.shape, params.batch_dim);
  const std::vector<int> lengths = ToInts(call.input(1));
  Positions positions(input.values.size());
  for (int64_t i = 0; i < positions.size(); ++i) {
    const int64_t length = lengths[i / batch.inner % batch.size];
    DELCHECK_RETURN_IF_ERROR(Require(length >= 0 && length <= sequence.size,
                                     "a length is outside the sequence dimension"));
    const int64_t step = i / sequence.inner % sequence.size;
    positions[i] = step < length ? i + (length - 1 - 2 * step) * sequence.inner : i;
  }
  return GatherFromInput(call, positions, results);
}

// SPACE_TO_DEPTH has options of the same layout.
absl::StatusOr<int> CheckedBlockSize(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", 4, 4));
  const int block = call.options.As<TfLiteDepthToSpaceParams>().block_size;
  DELCHECK_RETURN_IF_ERROR(Require(block > 0, "block_size must be positive"));
  return block;
}

// For each element of the deep tensor, its position in the spatial one.
Positions DepthInSpace(const Shape& space, int block) {
  const Shape blocks = {space[0], space[1] / block, block, space[2] / block, block, space[3]};
  return Transposed(blocks, {0, 1, 3, 2, 4, 5});
}

ShapesOr SpaceToDepthShapes(const Call& call) {
  DELCHECK_ASSIGN_OR_RETURN(const int block, CheckedBlockSize(call));
  const Shape& space = call.input(0).shape;
  DELCHECK_RETURN_IF_ERROR(Require(space[1] % block == 0 && space[2] % block == 0,
                                   "block_size must divide the height and the width"));
  return OneOutput(
      {space[0], space[1] / block, space[2] / block, ElementCount({space[3], block, block})});
}

absl::Status SpaceToDepth(const Call& call, std::vector<Result>& results) {
  return GatherFromInput(call, DepthInSpace(call.input(0).shape, *CheckedBlockSize(call)), results);
}

ShapesOr DepthToSpaceShapes(const Call& call) {
  DELCHECK_ASSIGN_OR_RETURN(const int64_t block, CheckedBlockSize(call));
  const Shape& deep = call.input(0).shape;
  DELCHECK_RETURN_IF_ERROR(
      Require(deep[3] % (block * block) == 0, "the square of block_size must divide the channels"));
  return OneOutput({deep[0], deep[1] * block, deep[2] * block, deep[3] / (block * block)});
}

absl::Status DepthToSpace(const Call& call, std::vector<Result>& results) {
  const TensorFormat& space = call.outputs[0];
  Copier(call.input(0), space, results[0])
      .Scatter(DepthInSpace(space.shape, *CheckedBlockSize(call)));
  return absl::OkStatus();
}

// Both have an entry for each axis between the batch and the channels.
struct Blocks {
  Shape shape;
  Margins margins;  // The paddings or the crops.
};

absl::StatusOr<Blocks> ReadBlocks(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(CheckMoved(call, call.input(0)));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the input", 3, 4));
  const int axes = call.input(0).rank() - 2;
  DELCHECK_RETURN_IF_ERROR(CheckIndexShape(call.input(1), "the block shape", {axes}));
  const Shape shape = ToInts(call.input(1));
  DELCHECK_RETURN_IF_ERROR(Require(*std::min_element(shape.begin(), shape.end()) > 0,
                                   "the block shape must be positive"));
  const char* what = call.op == kTfLiteBuiltinSpaceToBatchNd ? "the paddings" : "the crops";
  DELCHECK_ASSIGN_OR_RETURN(const Margins margins, ReadMargins(call.input(2), what, axes));
  return Blocks{shape, margins};
}

// For each element of the batched tensor, its position in the spatial one; nowhere in a margin.
Positions BatchInSpace(const Shape& batched, const Shape& space, const Blocks& blocks) {
  if (ElementCount(batched) == 0) return {};
  const size_t axes = blocks.shape.size();
  Shape padded = space;
  std::vector<int> corner(space.size());
  Shape split = {space[0]};  // [batch, rows, block height, columns, block width, channels]
  for (size_t i = 0; i < axes; ++i) {
    padded[i + 1] = batched[i + 1] * blocks.shape[i];
    corner[i + 1] = blocks.margins.before[i];
    split.insert(split.end(), {batched[i + 1], blocks.shape[i]});
  }
  split.push_back(space.back());

  Positions unpadded(ElementCount(padded), kNowhere);
  int64_t next = 0;
  for (const int64_t position : Box(padded, corner, space)) unpadded[position] = next++;

  // The place within a block becomes the outermost part of the batch index.
  Positions positions =
      axes == 1 ? Transposed(split, {2, 0, 1, 3}) : Transposed(split, {2, 4, 0, 1, 3, 5});
  for (int64_t& position : positions) position = unpadded[position];
  return positions;
}

ShapesOr SpaceToBatchShapes(const Call& call) {
  DELCHECK_ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(call));
  const Shape& space = call.input(0).shape;
  Shape batch_factors = blocks.shape;
  batch_factors.push_back(space[0]);
  Sizes sizes = {ElementCount(batch_factors)};
  for (size_t i = 0; i < blocks.shape.size(); ++i) {
    const int64_t padded =
        int64_t{space[i + 1]} + blocks.margins.before[i] + blocks.margins.after[i];
    DELCHECK_RETURN_IF_ERROR(
        Require(padded % blocks.shape[i] == 0, "the block shape must divide the padded input"));
    sizes.push_back(padded / blocks.shape[i]);
  }
  sizes.push_back(space.back());
  return OneOutput(sizes);
}

absl::Status SpaceToBatch(const Call& call, std::vector<Result>& results) {
  return GatherFromInput(
      call, BatchInSpace(call.outputs[0].shape, call.input(0).shape, *ReadBlocks(call)), results);
}

ShapesOr BatchToSpaceShapes(const Call& call) {
  DELCHECK_ASSIGN_OR_RETURN(const Blocks blocks, ReadBlocks(call));
  const Shape& batched = call.input(0).shape;
  const int64_t block_elements = ElementCount(blocks.shape);
  DELCHECK_RETURN_IF_ERROR(
      Require(batched[0] % block_elements == 0, "the size of a block must divide the batch"));
  Sizes sizes = {batched[0] / block_elements};
  for (size_t i = 0; i < blocks.shape.size(); ++i) {
    const int64_t uncropped = int64_t{batched[i + 1]} * blocks.shape[i];
    sizes.push_back(uncropped - blocks.margins.before[i] - blocks.margins.after[i]);
  }
  sizes.push_back(batched.back());
  return OneOutput(sizes);
}

absl::Status BatchToSpace(const Call& call, std::vector<Result>& results) {
  const Operand& batched = call.input(0);
  const TensorFormat& space = call.outputs[0];
  Copier(batched, space, results[0])
      .Scatter(BatchInSpace(batched.shape, space.shape, *ReadBlocks(call)));
  return absl::OkStatus();
}

int BatchSpaceVersion(const Call& call) {
  if (call.input(0).type == kTfLiteInt16) return 4;
  return call.input(0).rank() != 4 ? 3 : Int8IsVersion2(call);
}

}  // namespace

std::vector<Kernel> PermuteKernels() {
  return {
      Mover(kTfLiteBuiltinTranspose, TransposeShapes, Transpose, TransposeVersion),
      Kernel(kTfLiteBuiltinReverseV2, ReverseShapes, Reverse, ReverseVersion).Inputs(2).MovesData(),
      Kernel(kTfLiteBuiltinReverseSequence, ReverseSequenceShapes, ReverseSequence)
          .Inputs(2)
          .MovesData(),
      Kernel(kTfLiteBuiltinSpaceToDepth, SpaceToDepthShapes, SpaceToDepth, Int8IsVersion2)
          .MovesData(),
      Kernel(kTfLiteBuiltinDepthToSpace, DepthToSpaceShapes, DepthToSpace, Int8IsVersion2)
          .MovesData(),
      Mover(kTfLiteBuiltinSpaceToBatchNd, SpaceToBatchShapes, SpaceToBatch, BatchSpaceVersion,
            /*operands=*/2),
      Mover(kTfLiteBuiltinBatchToSpaceNd, BatchToSpaceShapes, BatchToSpace, BatchSpaceVersion,
            /*operands=*/2),
  };
}

}  // namespace delcheck
