// Cases for CONCATENATION, PACK, SPLIT, SPLIT_V and UNPACK.
#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

// Some delegates stop at four or five parts.
int DrawPartCount(Draw& draw) {
  const int count = draw.Of({2, 2, 2, 3, 3, 4, 5, 6, 9, 1});
  return draw.tier() == Draw::Tier::kLarge ? std::min(count, 3) : count;
}

// One input for each shape. Where its shape allows, a later one may be the first again.
std::vector<TensorRecipe> DrawParts(Draw& draw, const std::vector<Shape>& shapes) {
  const bool repeats_first = draw.OneIn(5);
  std::vector<TensorRecipe> parts = {draw.Moved("in0", shapes[0])};
  for (size_t i = 1; i < shapes.size(); ++i) {
    parts.push_back(draw.MovedLike(0, absl::StrCat("in", i), shapes[i]));
  }
  if (repeats_first && shapes.size() > 1 && shapes.back() == shapes.front()) {
    parts.back().From(Source::kRepeat);
  }
  return parts;
}

Drawn DrawConcatenation(Draw& draw) {
  const int count = DrawPartCount(draw);
  const Shape first = draw.AnyShape(1);
  const int axis = draw.Axis(first.size());
  const TfLiteConcatenationParams params = {draw.Spelled(axis, first.size()), kTfLiteActNone};
  const bool equal_parts = draw.OneIn(2);
  std::vector<Shape> shapes(count, first);
  for (int i = 1; i < count && !equal_parts; ++i) shapes[i][axis] = draw.Of({2, 1, 3, 4, 5, 8});
  return {params, DrawParts(draw, shapes), draw.OutputsLike(0)};
}

// uint8 is the one type whose inputs may each have a quantization of their own.
void AddRescalingCases(CaseList& cases) {
  for (Choice choose : Combinations(cases, 2, 48, 144)) {
    const Shape shape = choose.Of<Shape>({{1, 5, 7, 3}, {2, 3, 4, 17}, {9, 33}, {3, 7, 4}});
    const TfLiteConcatenationParams params = {choose.Of({-1, 0, 1}), kTfLiteActNone};
    const Data narrow =
        choose.Of({Data::Uniform(-1, 2), Data::Uniform(0, 6), Data::Uniform(-40, 3)});
    const Source source = choose.Of({Source::kRuntime, Source::kRuntime, Source::kConstant});
    const Scaling output = choose.Of(
        {Scaling(), Scaling::LikeInput(0), Scaling::LikeInput(1), Scaling::Stretched(0.5)});
    cases.Add(choose.level(), params,
              {Input("in0", kTfLiteUInt8, shape),
               Input("in1", kTfLiteUInt8, shape).Holding(narrow).From(source)},
              {{kTfLiteUInt8, output}});
  }
  // The runtime accepts this for int16 too, though no converter writes it.
  cases.AddExtreme(Level::kStandard, TfLiteConcatenationParams{1, kTfLiteActNone},
                   {Input("in0", kTfLiteInt16, {3, 5}).Scaled(Scaling::Given(0x1p-10, 0)),
                    Input("in1", kTfLiteInt16, {3, 4}).Scaled(Scaling::Given(0x1p-11, 0))},
                   {{kTfLiteInt16, Scaling::LikeInput(0)}});
}

void AddConcatenationCases(CaseList& cases) {
  AddDrawnCases(cases, DrawConcatenation, AllMovedTypes(), 460);
  AddRescalingCases(cases);
  AddEmptyCases(cases, DrawConcatenation);
  // The runtime takes scalars only as constants.
  cases.Add(Level::kStandard, {},
            {Constant("in0", kTfLiteFloat32, {}), Constant("in1", kTfLiteFloat32, {})}, {{}});
  cases.AddExtreme(Level::kStandard, TfLiteConcatenationParams{1, kTfLiteActNone},
                   {Input("in0", kTfLiteFloat32, {2, 3}), Input("in1", kTfLiteFloat32, {2, 0}),
                    Input("in2", kTfLiteFloat32, {2, 4})},
                   {{}});
}

Drawn DrawPack(Draw& draw) {
  const int count = DrawPartCount(draw);
  const Shape shape = draw.ShapeToExtend();
  const int rank = static_cast<int>(shape.size()) + 1;
  const TfLitePackParams params = {count, draw.Spelled(draw.Axis(rank), rank)};
  return {params, DrawParts(draw, std::vector<Shape>(count, shape)), draw.OutputsLike(0)};
}

TensorRecipe DrawAxisOperand(Draw& draw, int axis, int rank) {
  const int spelled = draw.Spelled(axis, rank);
  return draw.Sourced(draw.OneIn(4) ? Ints("axis", {spelled}) : IntScalar("axis", spelled));
}

Drawn DrawSplit(Draw& draw) {
  const int count = DrawPartCount(draw);
  Shape shape = draw.AnyShape(1);
  const int axis = draw.Axis(shape.size());
  shape[axis] *= count;
  return {TfLiteSplitParams{count},
          {DrawAxisOperand(draw, axis, shape.size()), draw.Moved("in", shape)},
          draw.OutputsLike(1, count)};
}

Drawn DrawSplitV(Draw& draw) {
  const int count = DrawPartCount(draw);
  Shape shape = draw.AnyShape(1);
  const int axis = draw.Axis(shape.size());
  const bool infers_one = draw.OneIn(3);
  std::vector<int> sizes = {shape[axis]};
  while (sizes.size() < count) {
    sizes.push_back(draw.Of({2, 1, 3, 4, 5}));
    shape[axis] += sizes.back();
  }
  if (infers_one) sizes[draw.Between(0, count - 1)] = -1;
  return {TfLiteSplitVParams{count},
          {draw.Moved("in", shape), draw.Widened(Ints("sizes", sizes)),
           DrawAxisOperand(draw, axis, shape.size())},
          draw.OutputsLike(0, count)};
}

Drawn DrawUnpack(Draw& draw) {
  const int count = DrawPartCount(draw);
  Shape shape = draw.AnyShape(1);
  const int axis = draw.Axis(shape.size());
  shape[axis] = count;
  return {TfLiteUnpackParams{count, draw.Spelled(axis, shape.size())},
          {draw.Moved("in", shape)},
          draw.OutputsLike(0, count)};
}

}  // namespace

std::vector<CaseSource> JoinCases() {
  return {
      {kTfLiteBuiltinConcatenation, AddConcatenationCases},
      {kTfLiteBuiltinPack, DrawnAndEmptyCases(DrawPack, NumberTypes(), 220)},
      {kTfLiteBuiltinSplit, DrawnAndEmptyCases(DrawSplit, NumberTypes(), 220)},
      {kTfLiteBuiltinSplitV, DrawnAndEmptyCases(DrawSplitV, NumberTypes(), 160)},
      {kTfLiteBuiltinUnpack, DrawnCases(DrawUnpack, Without(AllMovedTypes(), kTfLiteInt64), 160)},
  };
}

}  // namespace delcheck::movement
