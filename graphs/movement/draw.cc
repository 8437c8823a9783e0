#include "graphs/movement/draw.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "interpreter_shim/model/element_type.h"

namespace delcheck::movement {
namespace {

constexpr int kDeepFactor = 3;

// Most have dimensions that all differ, so that mixing two axes up shows. Their channel counts lie
// on both sides of the vector widths 4, 8 and 16.
std::vector<Shape> SmallShapes() {
  // clang-format off
  return {
      {1, 5, 7, 3}, {2, 3, 4, 5}, {1, 4, 6, 8}, {3, 2, 5, 1}, {2, 5, 3, 7}, {1, 3, 2, 17},
      {1, 6, 3, 4}, {1, 2, 3, 16}, {4, 1, 3, 2}, {1, 1, 1, 12}, {1, 1, 1, 1},
      {2, 3, 5}, {1, 4, 3}, {5, 1, 2}, {3, 7, 4}, {1, 1, 9},
      {3, 5}, {1, 7}, {6, 1}, {4, 17},
      {7}, {1}, {44},
      {},
      {2, 3, 4, 5, 6}, {1, 2, 4, 5, 3}, {3, 1, 2, 5, 1},
      {2, 3, 1, 4, 2, 3}, {1, 2, 3, 2, 1, 5},
      {2, 1, 3, 2, 1, 2, 3},
      {1, 2, 3, 1, 2, 2, 1, 3},
  };
  // clang-format on
}

// Large enough to be tiled or shared among threads. One dimension is past what 16 bits index.
std::vector<Shape> LargeShapes() {
  return {{1, 37, 41, 19}, {66001}, {3, 67, 131}, {129, 257}, {2, 17, 9, 65}};
}

std::vector<Shape> EmptyShapes() { return {{0, 2, 3, 4}, {1, 4, 0, 3}, {2, 3, 0}, {0, 3}, {0}}; }

// Values that do not survive a detour through a narrower type or through arithmetic.
std::optional<Data> ExtremeValues(TfLiteType type) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (type == kTfLiteFloat32) return Data::Among({kInf, -kInf, kNan, 3e38, -7e4, 1e-40, 1});
  if (type == kTfLiteFloat16) return Data::Among({kInf, -kInf, kNan, 65504, 0x1p-24, 1});
  if (type == kTfLiteInt32) return Data::Among({-0x1p31, 0x1p31 - 1, 0x1p24 + 1, -1});
  if (type == kTfLiteInt64) return Data::Among({1 - 0x1p53, 0x1p32 + 1, -0x1p31 - 1, -1});
  return std::nullopt;
}

// Repeats the types that delegates claim most.
TypeList Weighted(const TypeList& types) {
  TypeList weighted = types;
  for (const TfLiteType type : types) {
    if (type == kTfLiteFloat32) weighted.insert(weighted.end(), 5, type);
    if (type == kTfLiteInt8) weighted.insert(weighted.end(), 3, type);
    if (type == kTfLiteUInt8) weighted.push_back(type);
  }
  return weighted;
}

void AddOne(CaseList& cases, Level level, DrawCase draw_case, Draw draw) {
  Drawn drawn = draw_case(draw);
  // Some operators take no data that could be extreme.
  const auto is_extreme = [](const TensorRecipe& in) { return in.data.kind == Data::Kind::kAmong; };
  if (draw.tier() == Draw::Tier::kSmall || draw.tier() == Draw::Tier::kLarge) {
    cases.Add(level, drawn.options, std::move(drawn.inputs), std::move(drawn.outputs));
  } else if (draw.tier() == Draw::Tier::kEmpty ||
             std::any_of(drawn.inputs.begin(), drawn.inputs.end(), is_extreme)) {
    cases.AddExtreme(level, drawn.options, std::move(drawn.inputs), std::move(drawn.outputs));
  }
}

void AddTier(CaseList& cases, DrawCase draw_case, const TypeList& types, int count,
             Draw::Tier tier) {
  for (Choice choose : Combinations(cases, 0, count, kDeepFactor * count)) {
    const TfLiteType type = choose.Of(types);
    AddOne(cases, choose.level(), draw_case, Draw(choose, type, tier));
  }
}

}  // namespace

TypeList NumberTypes() {
  return {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16, kTfLiteInt32, kTfLiteInt64};
}

TypeList AllMovedTypes() {
  TypeList types = NumberTypes();
  types.insert(types.end(), {kTfLiteFloat16, kTfLiteBool});
  return types;
}

TypeList Without(TypeList types, TfLiteType unwanted) {
  types.erase(std::remove(types.begin(), types.end(), unwanted), types.end());
  return types;
}

Draw::Draw(const Choice& choice, TfLiteType type, Tier tier)
    : choice_(choice), type_(type), tier_(tier) {
  plain_integers_ = OneIn(12) && IsInteger(type) && BitsPerElement(type) <= 16;
  runtime_indices_ = OneIn(7);
  wide_indices_ = OneIn(5);
}

int Draw::Between(int lowest, int highest) {
  // Choosing among many values is slow, so a long range is sampled evenly.
  constexpr int kMostValues = 64;
  const int span = std::max(1, highest - lowest + 1);
  const int count = std::min(span, kMostValues);
  return lowest + static_cast<int>(choice_.Index(count)) * span / count;
}

Shape Draw::AnyShape(int least_rank, int most_rank) {
  std::vector<Shape> shapes = tier_ == Tier::kLarge   ? LargeShapes()
                              : tier_ == Tier::kEmpty ? EmptyShapes()
                                                      : SmallShapes();
  const auto unfit = [&](const Shape& shape) {
    return shape.size() < least_rank || shape.size() > most_rank;
  };
  shapes.erase(std::remove_if(shapes.begin(), shapes.end(), unfit), shapes.end());
  return choice_.Of(shapes);
}

Shape Draw::ShapeToExtend() { return AnyShape(0, OneIn(2) ? kHighestRank - 1 : 3); }

int Draw::Axis(int rank) { return rank - Between(1, rank); }

TensorRecipe Draw::Moved(std::string name, Shape shape) {
  TensorRecipe recipe = Input(std::move(name), type_, std::move(shape));
  const int source = Between(1, 12);
  if (source == 11) recipe.From(Source::kConstant);
  if (source == 12 && type_ == kTfLiteFloat32) recipe.From(Source::kFp16);
  if (plain_integers_) recipe.Scaled(Scaling::None());
  if (tier_ == Tier::kExtremeValues) recipe.Holding(ExtremeValues(type_).value_or(Data()));
  // A file cannot tell an empty constant from a tensor that was never written.
  if (ElementCount(recipe.shape) == 0) recipe.From(Source::kRuntime);
  return recipe;
}

TensorRecipe Draw::MovedLike(int first, std::string name, Shape shape) {
  TensorRecipe recipe = Moved(std::move(name), std::move(shape));
  recipe.Scaled(OutputsLike(first)[0].scaling);
  // Beside a graph input, constants are common in real models.
  if (OneIn(6) && ElementCount(recipe.shape) > 0) recipe.From(Source::kConstant);
  return recipe;
}

TensorRecipe Draw::Sourced(TensorRecipe indices) const {
  if (runtime_indices_) indices.From(Source::kRuntime);
  return indices;
}

TensorRecipe Draw::Widened(TensorRecipe indices) const {
  if (wide_indices_) indices.type = kTfLiteInt64;
  return Sourced(std::move(indices));
}

std::vector<OutputRecipe> Draw::OutputsLike(int position, int count) const {
  const bool quantized = IsInteger(type_) && BitsPerElement(type_) <= 16;
  return std::vector<OutputRecipe>(count,
                                   {type_, quantized ? Scaling::LikeInput(position) : Scaling()});
}

void AddDrawnCases(CaseList& cases, DrawCase draw_case, const TypeList& types, int count) {
  const Choice ordinary = Combinations(cases, 1, 1, 1).front();
  for (const TfLiteType type : types) {
    AddOne(cases, Level::kQuick, draw_case, Draw(ordinary, type, Draw::Tier::kSmall));
  }
  AddTier(cases, draw_case, Weighted(types), count, Draw::Tier::kSmall);

  const int few = 1 + count / 80;
  AddTier(cases, draw_case, Weighted(types), few, Draw::Tier::kLarge);
  for (const TfLiteType type : types) {
    if (!ExtremeValues(type).has_value()) continue;
    AddTier(cases, draw_case, {type}, type == kTfLiteFloat32 ? few : 1, Draw::Tier::kExtremeValues);
  }
}

void AddEmptyCases(CaseList& cases, DrawCase draw_case) {
  AddTier(cases, draw_case, {kTfLiteFloat32, kTfLiteInt8}, 4, Draw::Tier::kEmpty);
}

CaseAdder DrawnCases(DrawCase draw_case, const TypeList& types, int count) {
  return [=](CaseList& cases) { AddDrawnCases(cases, draw_case, types, count); };
}

CaseAdder DrawnAndEmptyCases(DrawCase draw_case, const TypeList& types, int count) {
  return [=](CaseList& cases) {
    AddDrawnCases(cases, draw_case, types, count);
    AddEmptyCases(cases, draw_case);
  };
}

}  // namespace delcheck::movement
