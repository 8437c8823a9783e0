// Cases for FILL, ZEROS_LIKE, RANGE, SHAPE, RANK and BROADCAST_ARGS.
#include <utility>
#include <vector>

#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

Drawn DrawFill(Draw& draw) {
  const TensorRecipe shape = draw.Widened(Ints("shape", draw.AnyShape(0)));
  return {Options(), {shape, draw.Moved("value", {})}, draw.OutputsLike(1)};
}

Drawn DrawZerosLike(Draw& draw) {
  return {Options(), {draw.Moved("in", draw.AnyShape(0))}, draw.OutputsLike(0)};
}

struct Progression {
  double start;
  double limit;
  double delta;
};

std::vector<TensorRecipe> RangeInputs(TfLiteType type, Source source, const Progression& range) {
  const auto scalar = [&](const char* name, double value) {
    return Input(name, type, {}).From(source).Holding(Data::Given({value}));
  };
  return {scalar("start", range.start), scalar("limit", range.limit), scalar("delta", range.delta)};
}

void AddRangeCases(CaseList& cases) {
  const std::vector<Progression> whole = {
      {0, 7, 1}, {3, 18, 3}, {-4, 9, 5}, {10, -3, -2}, {2, 3, 9}};
  // No limit is within rounding of an element, so the length is the same in any precision.
  const std::vector<Progression> fractional = {{0.5, 4, 0.75}, {1, -2.05, -0.1}, {-3, 7.005, 0.01}};
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt32, kTfLiteInt64}) {
    cases.Add(Level::kQuick, {}, RangeInputs(type, Source::kRuntime, whole[0]), {{type}});
    cases.AddExtreme(Level::kStandard, {}, RangeInputs(type, Source::kRuntime, {2, 2, 1}),
                     {{type}});
    for (const Source source : {Source::kRuntime, Source::kConstant}) {
      for (const Progression& range : whole) {
        cases.Add(Level::kStandard, {}, RangeInputs(type, source, range), {{type}});
      }
    }
  }
  for (const Progression& range : fractional) {
    cases.Add(Level::kStandard, {}, RangeInputs(kTfLiteFloat32, Source::kRuntime, range), {{}});
  }
}

Drawn DrawShape(Draw& draw) {
  const TfLiteType type = draw.Of({kTfLiteInt32, kTfLiteInt32, kTfLiteInt64});
  return {TfLiteShapeParams{type}, {draw.Moved("in", draw.AnyShape(0))}, {{type}}};
}

Drawn DrawRank(Draw& draw) {
  return {Options(), {draw.Moved("in", draw.AnyShape(0))}, {{kTfLiteInt32}}};
}

void AddBroadcastArgsCases(CaseList& cases) {
  const std::vector<std::pair<Shape, Shape>> pairs = {{{2, 1, 5}, {1, 3, 5}},
                                                      {{4}, {2, 3, 1}},
                                                      {{1, 6, 1, 2}, {7, 1}},
                                                      {{3, 2}, {3, 2}},
                                                      {{}, {2, 3}}};
  for (const TfLiteType type : {kTfLiteInt32, kTfLiteInt64}) {
    const auto operand = [type](const char* name, const Shape& shape) {
      TensorRecipe recipe = Ints(name, shape).From(Source::kRuntime);
      recipe.type = type;
      return recipe;
    };
    for (const auto& [a, b] : pairs) {
      const Level level = a == pairs[0].first ? Level::kQuick : Level::kStandard;
      cases.Add(level, {}, {operand("a", a), operand("b", b)}, {{type}});
      cases.Add(Level::kStandard, {}, {operand("a", b).From(Source::kConstant), operand("b", a)},
                {{type}});
    }
  }
}

}  // namespace

std::vector<CaseSource> GenerateCases() {
  return {
      {kTfLiteBuiltinFill,
       DrawnAndEmptyCases(DrawFill, Without(AllMovedTypes(), kTfLiteUInt8), 36)},
      {kTfLiteBuiltinZerosLike,
       DrawnCases(DrawZerosLike, {kTfLiteFloat32, kTfLiteInt32, kTfLiteInt64}, 12)},
      {kTfLiteBuiltinRange, AddRangeCases},
      {kTfLiteBuiltinShape, DrawnAndEmptyCases(DrawShape, AllMovedTypes(), 36)},
      {kTfLiteBuiltinRank, DrawnCases(DrawRank, AllMovedTypes(), 12)},
      {kTfLiteBuiltinBroadcastArgs, AddBroadcastArgsCases},
  };
}

}  // namespace delcheck::movement
