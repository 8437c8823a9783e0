// Cases for TRANSPOSE, the two reversals, and the operators that trade space for depth or batch.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

std::vector<int> AllAxes(int rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// The ordinary order is a rotation.
std::vector<int> DrawShuffledAxes(Draw& draw, int rank) {
  std::vector<int> axes = AllAxes(rank);
  for (int last = rank - 1; last > 0; --last) std::swap(axes[last], axes[draw.Between(0, last)]);
  return axes;
}

// The real kernel starts at rank 1: given a scalar it writes nothing, or crashes.
Drawn DrawTranspose(Draw& draw) {
  const bool negative = draw.OneIn(6);
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1));
  const int rank = static_cast<int>(input.shape.size());
  std::vector<int> permutation = DrawShuffledAxes(draw, rank);
  for (int& axis : permutation) {
    if (negative) axis = draw.Spelled(axis, rank);
  }
  return {Options(), {input, draw.Sourced(Ints("perm", permutation))}, draw.OutputsLike(0)};
}

void AddTransposeCases(CaseList& cases) {
  AddDrawnCases(cases, DrawTranspose, AllMovedTypes(), 320);
  AddEmptyCases(cases, DrawTranspose);
  // Delegates single out some permutations, so each one is there. In the cube, a wrong permutation
  // cannot hide behind a wrong shape.
  for (const Shape& shape :
       {Shape{2, 3, 4, 5}, Shape{1, 9, 5, 3}, Shape{3, 5, 7}, Shape{3, 3, 3}}) {
    std::vector<int> permutation = AllAxes(shape.size());
    do {
      for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8}) {
        cases.Add(Level::kStandard, {}, {Input("in", type, shape), Ints("perm", permutation)},
                  {{type, Scaling::LikeInput(0)}});
      }
    } while (std::next_permutation(permutation.begin(), permutation.end()));
  }
}

// The real kernel takes several axes only if they are neighbours.
Drawn DrawReverse(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1));
  const int rank = static_cast<int>(input.shape.size());
  const int last = draw.Axis(rank);
  const int count = std::min(draw.Of({1, 1, 2, 3}), last + 1);
  std::vector<int> axes(count);
  for (int i = 0; i < count; ++i) axes[i] = draw.Spelled(last - i, rank);
  return {Options(), {input, draw.Sourced(Ints("axes", axes))}, draw.OutputsLike(0)};
}

Drawn DrawReverseSequence(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(2, 5));
  const std::vector<int> axes = DrawShuffledAxes(draw, input.shape.size());
  const TfLiteReverseSequenceParams params = {axes[0], axes[1]};
  const TensorRecipe lengths = Constant("lengths", kTfLiteInt32, {input.shape[params.batch_dim]})
                                   .Holding(Data::Integers(0, input.shape[params.seq_dim]));
  return {params, {input, draw.Widened(lengths)}, draw.OutputsLike(0)};
}

int DrawBlockSize(Draw& draw) {
  const int block = draw.Of({2, 2, 3, 4, 1, 5});
  return draw.tier() == Draw::Tier::kLarge ? 2 : block;
}

Drawn DrawSpaceToDepth(Draw& draw) {
  const int block = DrawBlockSize(draw);
  Shape shape = draw.AnyShape(4, 4);
  shape[1] *= block;
  shape[2] *= block;
  return {TfLiteSpaceToDepthParams{block}, {draw.Moved("in", shape)}, draw.OutputsLike(0)};
}

Drawn DrawDepthToSpace(Draw& draw) {
  const int block = DrawBlockSize(draw);
  Shape shape = draw.AnyShape(4, 4);
  shape[3] *= block * block;
  return {TfLiteDepthToSpaceParams{block}, {draw.Moved("in", shape)}, draw.OutputsLike(0)};
}

// The two tensors that SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND turn into each other.
struct BatchGeometry {
  Shape space;
  Shape batched;
  std::vector<int> block;
  std::vector<int> margins;
};

BatchGeometry DrawBatchGeometry(Draw& draw) {
  const bool has_margins = draw.Of({false, true, true});
  BatchGeometry geometry;
  geometry.space = geometry.batched = draw.AnyShape(3, 4);
  for (size_t axis = 1; axis + 1 < geometry.space.size(); ++axis) {
    const int block = DrawBlockSize(draw);
    geometry.block.push_back(block);
    geometry.batched[0] *= block;
    int& size = geometry.space[axis];
    size *= block;
    for (int end = 0; end < 2; ++end) {
      const int margin = std::min(draw.Of({1, 0, 2, 5}), size - 1);
      geometry.margins.push_back(has_margins ? margin : 0);
      size -= geometry.margins.back();
    }
  }
  return geometry;
}

Drawn DrawBatchCase(Draw& draw, Shape BatchGeometry::* input, const char* margins_name) {
  const BatchGeometry geometry = DrawBatchGeometry(draw);
  const int axes = static_cast<int>(geometry.block.size());
  return {Options(),
          {draw.Moved("in", geometry.*input), draw.Sourced(Ints("block", geometry.block)),
           draw.Sourced(Ints(margins_name, {axes, 2}, geometry.margins))},
          draw.OutputsLike(0)};
}

Drawn DrawSpaceToBatch(Draw& draw) {
  return DrawBatchCase(draw, &BatchGeometry::space, "paddings");
}

Drawn DrawBatchToSpace(Draw& draw) { return DrawBatchCase(draw, &BatchGeometry::batched, "crops"); }

}  // namespace

std::vector<CaseSource> PermuteCases() {
  const TypeList depth_types = Without(NumberTypes(), kTfLiteInt16);
  return {
      {kTfLiteBuiltinTranspose, AddTransposeCases},
      {kTfLiteBuiltinReverseV2, DrawnCases(DrawReverse, AllMovedTypes(), 80)},
      {kTfLiteBuiltinReverseSequence,
       DrawnCases(DrawReverseSequence, Without(NumberTypes(), kTfLiteInt8), 36)},
      {kTfLiteBuiltinSpaceToDepth, DrawnAndEmptyCases(DrawSpaceToDepth, depth_types, 150)},
      {kTfLiteBuiltinDepthToSpace, DrawnAndEmptyCases(DrawDepthToSpace, depth_types, 150)},
      {kTfLiteBuiltinSpaceToBatchNd, DrawnCases(DrawSpaceToBatch, NumberTypes(), 150)},
      {kTfLiteBuiltinBatchToSpaceNd, DrawnCases(DrawBatchToSpace, NumberTypes(), 150)},
  };
}

}  // namespace delcheck::movement
