// Cases for RESHAPE, SQUEEZE, EXPAND_DIMS and DENSIFY.
#include <algorithm>
#include <vector>

#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

// The prime factors of `count`. The last dimension takes those that do not fit the rank.
Shape Factored(int count, int rank) {
  Shape shape;
  for (int factor = 2; factor * factor <= count && shape.size() + 1 < rank;) {
    if (count % factor == 0) {
      shape.push_back(factor);
      count /= factor;
    } else {
      ++factor;
    }
  }
  shape.push_back(count);
  return shape;
}

Shape DrawNewShape(Draw& draw, const Shape& shape) {
  enum class Way { kKeepFirst, kKeepLast, kReverse, kFactor, kSame };
  const Way way = draw.Of({Way::kKeepFirst, Way::kKeepLast, Way::kReverse, Way::kFactor,
                           Way::kFactor, Way::kFactor, Way::kSame});
  const int rank = draw.Between(0, kHighestRank);
  const int count = static_cast<int>(ElementCount(shape));
  if (way == Way::kSame) return shape;
  if (way == Way::kReverse || count == 0) return Shape(shape.rbegin(), shape.rend());
  if (count == 1) return Shape(way == Way::kFactor ? rank : 0, 1);
  if (way == Way::kKeepFirst) return {shape.front(), count / shape.front()};
  if (way == Way::kKeepLast) return {count / shape.back(), shape.back()};
  Shape factored = Factored(count, rank);
  while (factored.size() < rank) {
    factored.insert(factored.begin() + draw.Between(0, factored.size()), 1);
  }
  return factored;
}

Options NewShapeOption(const Shape& shape) {
  TfLiteReshapeParams params = {};
  std::copy(shape.begin(), shape.end(), params.shape);
  params.num_dimensions = static_cast<int>(shape.size());
  return params;
}

Drawn DrawReshape(Draw& draw) {
  // Converters have written the new shape as an input, as an option, and as both.
  enum class Form { kInput, kBoth, kOption };
  const Form form = draw.Of({Form::kInput, Form::kInput, Form::kBoth, Form::kOption});
  const bool infers_one = draw.OneIn(3);
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(0));
  Shape shape = DrawNewShape(draw, input.shape);
  const bool empty = draw.tier() == Draw::Tier::kEmpty;
  if (infers_one && !shape.empty() && !empty) shape[draw.Axis(shape.size())] = -1;

  Drawn drawn = {Options(), {input}, draw.OutputsLike(0)};
  if (form != Form::kInput) drawn.options = NewShapeOption(shape);
  if (form != Form::kOption || empty) drawn.inputs.push_back(draw.Sourced(Ints("shape", shape)));
  return drawn;
}

void AddReshapeCases(CaseList& cases) {
  AddDrawnCases(cases, DrawReshape, AllMovedTypes(), 400);
  AddEmptyCases(cases, DrawReshape);
  const TensorRecipe image = Input("in", kTfLiteFloat32, {2, 3, 4, 5});
  // The input wins over the option.
  cases.Add(Level::kStandard, NewShapeOption({4, 30}), {image, Ints("shape", {6, 20})}, {{}});
  // Old converters wrote a scalar as [0].
  cases.Add(Level::kStandard, NewShapeOption({0}), {Input("in", kTfLiteFloat32, {1, 1})}, {{}});
  cases.Add(Level::kStandard, {},
            {TensorRecipe(image).Scaled(Scaling::LeftOver()), Ints("shape", {6, 20})}, {{}});
}

Drawn DrawSqueeze(Draw& draw) {
  const bool names_axes = !draw.OneIn(4);
  const bool has_ones = !draw.OneIn(6);
  Shape shape = draw.AnyShape(0, kHighestRank - 1);
  if (has_ones && std::count(shape.begin(), shape.end(), 1) == 0) {
    shape.insert(shape.begin() + draw.Axis(shape.size() + 1), 1);
  }
  const TensorRecipe input = draw.Moved("in", shape);
  TfLiteSqueezeParams params = {};
  for (int axis = 0; names_axes && axis < shape.size(); ++axis) {
    if (shape[axis] != 1 || draw.OneIn(3)) continue;
    params.squeeze_dims[params.num_squeeze_dims++] = draw.Spelled(axis, shape.size());
  }
  return {params, {input}, draw.OutputsLike(0)};
}

Drawn DrawExpandDims(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.ShapeToExtend());
  const int rank = static_cast<int>(input.shape.size()) + 1;
  const int axis = draw.Spelled(draw.Axis(rank), rank);
  const TensorRecipe operand = draw.OneIn(3) ? Ints("axis", {axis}) : IntScalar("axis", axis);
  return {Options(), {input, draw.Widened(operand)}, draw.OutputsLike(0)};
}

Drawn DrawDensify(Draw& draw) {
  TensorRecipe input = Constant("in", draw.type(), draw.AnyShape(2, 4));
  const int block = draw.Of({1, 1, 4, 16});
  if (block > 1) {
    input.shape.back() = (input.shape.back() + block - 1) / block * block;
    input.sparse_block = Shape(input.shape.size(), 1);
    input.sparse_block.back() = block;
  }
  // Some elements must remain: a file cannot hold a constant of no bytes.
  const double least_density = std::min(1.0, 20.0 / static_cast<double>(ElementCount(input.shape)));
  const double density = draw.Of({0.3, 0.05, 1.0});
  input.data.density = density < least_density ? 1 : density;
  // What is not stored is the code 0, so that must be the zero point.
  input.From(Source::kSparseDirect).Scaled(Scaling::Symmetric());
  return {Options(), {input}, draw.OutputsLike(0)};
}

}  // namespace

std::vector<CaseSource> ReshapeCases() {
  return {
      {kTfLiteBuiltinReshape, AddReshapeCases},
      {kTfLiteBuiltinSqueeze, DrawnAndEmptyCases(DrawSqueeze, AllMovedTypes(), 110)},
      {kTfLiteBuiltinExpandDims, DrawnAndEmptyCases(DrawExpandDims, AllMovedTypes(), 100)},
      {kTfLiteBuiltinDensify,
       DrawnCases(DrawDensify, {kTfLiteFloat32, kTfLiteInt8, kTfLiteFloat16}, 36)},
  };
}

}  // namespace delcheck::movement
