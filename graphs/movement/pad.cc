// Cases for PAD, PADV2, MIRROR_PAD, TILE and BROADCAST_TO.
#include <algorithm>
#include <vector>

#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

constexpr int kHighestPadRank = 5;

// An amount for both ends of each axis, at most `widest` of that axis.
TensorRecipe DrawPaddings(Draw& draw, const Shape& widest) {
  // Delegates have separate code for padding an image's border and for padding its channels.
  enum class Where { kInnerAxes, kLastAxis, kAnywhere };
  const Where where =
      draw.Of({Where::kInnerAxes, Where::kLastAxis, Where::kAnywhere, Where::kAnywhere});
  const int rank = static_cast<int>(widest.size());
  std::vector<int> amounts;
  for (int axis = 0; axis < rank; ++axis) {
    const bool last = axis == rank - 1;
    const bool spared = (where == Where::kInnerAxes && rank > 2 && (axis == 0 || last)) ||
                        (where == Where::kLastAxis && !last);
    const int limit = spared ? 0 : widest[axis];
    amounts.push_back(std::min(limit, draw.Of({1, 0, 0, 2, 3})));
    amounts.push_back(std::min(limit, draw.Of({2, 0, 0, 1, 4})));
  }
  return draw.Widened(Ints("paddings", {rank, 2}, amounts));
}

// Keeps the output of a high rank small.
int WidestPadding(const Shape& shape) { return shape.size() > 4 ? 1 : 4; }

Drawn DrawPad(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(0, kHighestPadRank));
  const Shape widest(input.shape.size(), WidestPadding(input.shape));
  return {Options(), {input, DrawPaddings(draw, widest)}, draw.OutputsLike(0)};
}

void AddPadCases(CaseList& cases) {
  AddDrawnCases(cases, DrawPad, AllMovedTypes(), 380);
  AddEmptyCases(cases, DrawPad);
  // The padding is the zero point, wherever in the type's range that lies.
  const auto add = [&cases](TfLiteType type, int zero_point) {
    cases.Add(Level::kStandard, {},
              {Input("in", type, {1, 3, 4, 5}).Scaled(Scaling::Given(0.05, zero_point)),
               Ints("paddings", {4, 2}, {0, 0, 1, 2, 2, 1, 0, 3})},
              {{type, Scaling::LikeInput(0)}});
  };
  for (const int zero_point : {-128, -1, 0, 127}) {
    add(kTfLiteInt8, zero_point);
    add(kTfLiteUInt8, zero_point + 128);
  }
}

Drawn DrawPadV2(Draw& draw) {
  const Shape value_shape = draw.Of<Shape>({{}, {1}});
  const Source source =
      draw.Of({Source::kConstant, Source::kConstant, Source::kConstant, Source::kRuntime,
               Source::kRuntime, Source::kFp16, Source::kOmitted, Source::kAbsent});
  Drawn drawn = DrawPad(draw);
  drawn.inputs.push_back(draw.MovedLike(0, "value", value_shape));
  if (source != Source::kFp16 || draw.type() == kTfLiteFloat32) drawn.inputs.back().From(source);
  return drawn;
}

Drawn DrawMirrorPad(Draw& draw) {
  const TfLiteMirrorPaddingMode mode =
      draw.Of({kTfLiteMirrorPaddingReflect, kTfLiteMirrorPaddingSymmetric});
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1, 6));
  Shape widest;
  for (const int size : input.shape) {
    const int mirrored = mode == kTfLiteMirrorPaddingReflect ? size - 1 : size;
    widest.push_back(std::min(mirrored, WidestPadding(input.shape)));
  }
  return {
      TfLiteMirrorPaddingParams{mode}, {input, DrawPaddings(draw, widest)}, draw.OutputsLike(0)};
}

Drawn DrawTile(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1));
  const int rank = static_cast<int>(input.shape.size());
  std::vector<int> multiples(rank, 1);
  const int repeated_axes = draw.tier() == Draw::Tier::kLarge ? 1 : draw.Of({1, 2, 3, 3, 0});
  for (int i = 0; i < repeated_axes; ++i) {
    const int axis = draw.Axis(rank);
    multiples[axis] = draw.Between(2, 3);
  }
  return {Options(), {input, draw.Widened(Ints("multiples", multiples))}, draw.OutputsLike(0)};
}

void AddTileCases(CaseList& cases) {
  AddDrawnCases(cases, DrawTile, AllMovedTypes(), 90);
  AddEmptyCases(cases, DrawTile);
  cases.AddExtreme(Level::kStandard, {},
                   {Input("in", kTfLiteFloat32, {2, 3}), Ints("multiples", {2, 0})}, {{}});
}

Drawn DrawBroadcastTo(Draw& draw) {
  const Shape wanted = draw.AnyShape(1);
  const int missing_axes = draw.OneIn(2) ? draw.Between(1, wanted.size()) : 0;
  Shape shape(wanted.begin() + missing_axes, wanted.end());
  for (int& size : shape) {
    if (draw.OneIn(3)) size = 1;
  }
  if (shape == wanted) shape.back() = 1;
  return {Options(),
          {draw.Moved("in", shape), draw.Widened(Ints("shape", wanted))},
          draw.OutputsLike(0)};
}

void AddBroadcastToCases(CaseList& cases) {
  AddDrawnCases(cases, DrawBroadcastTo, AllMovedTypes(), 90);
  AddEmptyCases(cases, DrawBroadcastTo);
  cases.Add(Level::kStandard, {}, {Input("in", kTfLiteFloat32, {2, 3}), Ints("shape", {2, 3})},
            {{}});
}

}  // namespace

std::vector<CaseSource> PadCases() {
  return {
      {kTfLiteBuiltinPad, AddPadCases},
      {kTfLiteBuiltinPadv2, DrawnAndEmptyCases(DrawPadV2, AllMovedTypes(), 120)},
      {kTfLiteBuiltinMirrorPad, DrawnCases(DrawMirrorPad, NumberTypes(), 140)},
      {kTfLiteBuiltinTile, AddTileCases},
      {kTfLiteBuiltinBroadcastTo, AddBroadcastToCases},
  };
}

}  // namespace delcheck::movement
