// Cases for GATHER, GATHER_ND, EMBEDDING_LOOKUP, SCATTER_ND and ONE_HOT.
#include <utility>
#include <vector>

#include "graphs/movement/draw.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::movement {
namespace {

// Unlike a shape or an axis, indices often are known only at run time.
TensorRecipe DrawIndices(Draw& draw, Shape shape, Data values) {
  TensorRecipe indices = Constant("indices", kTfLiteInt32, std::move(shape));
  if (draw.OneIn(3)) indices.From(Source::kRuntime);
  return draw.Widened(indices.Holding(std::move(values)));
}

// The real kernels that read a table also take int16 indices.
TensorRecipe SometimesInt16(Draw& draw, TensorRecipe indices) {
  if (draw.OneIn(10) && draw.tier() != Draw::Tier::kLarge) {
    indices.type = kTfLiteInt16;
    indices.Scaled(Scaling::None());
  }
  return indices;
}

// A constant table that is read at run time, as an embedding is.
void SometimesConstantTable(Draw& draw, TensorRecipe& table, TensorRecipe& indices) {
  if (!draw.OneIn(5)) return;
  table.From(Source::kConstant);
  indices.From(Source::kRuntime);
}

Drawn DrawGather(Draw& draw) {
  const bool batched = draw.OneIn(4);
  Shape shape = draw.Of<Shape>({{4}, {}, {1}, {9}, {2, 3}, {1, 5}, {2, 1, 3}});
  TensorRecipe input = draw.Moved("in", draw.AnyShape(1, 6));
  const int rank = static_cast<int>(input.shape.size());
  const int axis = draw.Axis(rank);
  TfLiteGatherParams params = {draw.Spelled(axis, rank), 0};
  if (batched && axis > 0) {
    const int batch_dims = draw.Between(1, axis);
    shape.insert(shape.begin(), input.shape.begin(), input.shape.begin() + batch_dims);
    params.batch_dims =
        batch_dims < shape.size() ? draw.Spelled(batch_dims, shape.size()) : batch_dims;
  }
  TensorRecipe indices =
      SometimesInt16(draw, DrawIndices(draw, shape, Data::Integers(0, input.shape[axis] - 1)));
  SometimesConstantTable(draw, input, indices);
  return {params, {input, indices}, draw.OutputsLike(0)};
}

void AddGatherCases(CaseList& cases) {
  AddDrawnCases(cases, DrawGather, AllMovedTypes(), 200);
  cases.AddExtreme(Level::kStandard, {},
                   {Input("in", kTfLiteFloat32, {3, 5}), Input("indices", kTfLiteInt32, {0})},
                   {{}});
}

// Coordinates of slices of `whole`. Small dimensions make some of them repeat.
TensorRecipe DrawCoordinates(Draw& draw, const Shape& whole, Shape shape) {
  const int rank = static_cast<int>(whole.size());
  const int depth = draw.Axis(rank) + 1;
  std::vector<double> coordinates;
  for (int i = 0; i < ElementCount(shape); ++i) {
    for (int axis = 0; axis < depth; ++axis) {
      coordinates.push_back((i + draw.Between(0, whole[axis] - 1)) % whole[axis]);
    }
  }
  shape.push_back(depth);
  return DrawIndices(draw, shape, Data::Given(coordinates));
}

Drawn DrawGatherNd(Draw& draw) {
  const Shape rows = draw.Of<Shape>({{3}, {}, {1}, {2, 2}, {1, 3, 1}});
  TensorRecipe input = draw.Moved("in", draw.AnyShape(1, 6));
  TensorRecipe indices = SometimesInt16(draw, DrawCoordinates(draw, input.shape, rows));
  SometimesConstantTable(draw, input, indices);
  return {Options(), {input, indices}, draw.OutputsLike(0)};
}

TensorRecipe RowIndices(int count, const Shape& table) {
  return Input("indices", kTfLiteInt32, {count}).Holding(Data::Integers(0, table[0] - 1));
}

Drawn DrawEmbeddingLookup(Draw& draw) {
  TensorRecipe table = draw.Moved("table", draw.AnyShape(2, 4));
  table.shape[0] += 2;
  if (!draw.OneIn(3)) table.From(Source::kConstant);
  return {Options(), {RowIndices(draw.Of({4, 1, 9}), table.shape), table}, draw.OutputsLike(1)};
}

void AddEmbeddingLookupCases(CaseList& cases) {
  AddDrawnCases(cases, DrawEmbeddingLookup,
                {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt32}, 24);
  // A quantized table with a float output.
  for (Choice choose : Combinations(cases, 1, 20, 60)) {
    const TfLiteType type = choose.Of({kTfLiteInt8, kTfLiteInt4});
    const Shape shape = choose.Of<Shape>({{7, 8}, {5, 2}, {3, 34}, {6, 3, 4}, {4, 2, 3, 2}});
    const Scaling scaling = choose.Of({Scaling::Symmetric(), Scaling::PerChannel(0)});
    cases.Add(
        choose.level(), {},
        {RowIndices(choose.Of({4, 1, 9}), shape), Constant("table", type, shape).Scaled(scaling)},
        {{}});
  }
  for (Choice choose : Combinations(cases, 0, 12, 36)) {
    const Shape shape = choose.Of<Shape>({{7, 64}, {3, 32}, {5, 96}});
    const TensorRecipe table =
        choose.Flag() ? Constant("table", kTfLiteInt4, shape).Scaled(Scaling::Blocks(32))
                      : Constant("table", kTfLiteInt2, shape).Scaled(Scaling::PerChannel(0));
    cases.Add(choose.level(), {}, {RowIndices(choose.Of({4, 1, 9}), shape), table}, {{}});
  }
}

// The real kernel adds codes, so only plain integers have a meaning. Their sums stay in range.
Drawn DrawScatterNd(Draw& draw) {
  const Shape rows = draw.Of<Shape>({{3}, {1}, {6}, {2, 2}, {1, 3, 1}});
  const Shape whole = draw.AnyShape(1, 6);
  TensorRecipe indices = DrawCoordinates(draw, whole, rows);
  indices.type = kTfLiteInt32;
  Shape shape = rows;
  shape.insert(shape.end(), whole.begin() + indices.shape.back(), whole.end());
  TensorRecipe updates = draw.Moved("updates", shape);
  updates.Holding(Data());
  if (IsInteger(draw.type())) updates.Scaled(Scaling::None());
  return {Options(), {indices, updates, draw.Sourced(Ints("shape", whole))}, draw.OutputsLike(1)};
}

Drawn DrawOneHot(Draw& draw) {
  const int depth = draw.Of({4, 1, 3, 7});
  const bool strays = draw.OneIn(3);  // An index outside the depth turns nothing on.
  const Shape shape = draw.ShapeToExtend();
  const int axis = draw.Between(-1, shape.size());
  const TensorRecipe indices =
      Input("indices", kTfLiteInt32, shape)
          .Holding(strays ? Data::Integers(-2, depth + 1) : Data::Integers(0, depth - 1));

  const bool usual = draw.type() == kTfLiteBool || !draw.OneIn(2);
  const Source source = draw.Of({Source::kConstant, Source::kConstant, Source::kRuntime});
  const auto value = [&](const char* name, double number) {
    return Input(name, draw.type(), {})
        .From(source)
        .Holding(Data::Given({number}))
        .Scaled(Scaling::None());
  };
  return {TfLiteOneHotParams{axis},
          {draw.Widened(indices), draw.Sourced(IntScalar("depth", depth)),
           value("on", usual ? 1 : 3), value("off", usual ? 0 : 7)},
          draw.OutputsLike(2)};
}

}  // namespace

std::vector<CaseSource> GatherCases() {
  const TypeList not_16_bit = Without(Without(AllMovedTypes(), kTfLiteInt16), kTfLiteFloat16);
  return {
      {kTfLiteBuiltinGather, AddGatherCases},
      {kTfLiteBuiltinGatherNd, DrawnCases(DrawGatherNd, AllMovedTypes(), 100)},
      {kTfLiteBuiltinEmbeddingLookup, AddEmbeddingLookupCases},
      {kTfLiteBuiltinScatterNd, DrawnCases(DrawScatterNd, not_16_bit, 90)},
      {kTfLiteBuiltinOneHot, DrawnCases(DrawOneHot, not_16_bit, 76)},
  };
}

}  // namespace delcheck::movement
