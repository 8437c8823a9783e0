// Cases for TOPK_V2 and WHERE.
#include <algorithm>
#include <vector>

#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

Drawn DrawTopK(Draw& draw) {
  const bool ties = draw.OneIn(4);  // Among equals the lower index comes first.
  const TfLiteType index_type = draw.Of({kTfLiteInt32, kTfLiteInt32, kTfLiteInt32, kTfLiteInt16});
  const TfLiteType k_type = draw.Of({kTfLiteInt32, kTfLiteInt32, kTfLiteInt32, kTfLiteInt16});
  TensorRecipe input = draw.Moved("in", draw.AnyShape(1, 6));
  if (ties) input.Holding(Data::Among({-2, 0, 1, 3}));
  const int size = input.shape.back();
  TensorRecipe k = draw.Sourced(IntScalar("k", std::min(size, draw.Of({2, 1, 3, 5, 44}))));
  if (k_type == kTfLiteInt16) k.Scaled(Scaling::None()).type = k_type;

  OutputRecipe indices = {kTfLiteInt32};
  if (index_type == kTfLiteInt16 && draw.tier() != Draw::Tier::kLarge) {
    indices = {index_type, Scaling::None()};
  }
  return {Options(), {input, k}, {draw.OutputsLike(0)[0], indices}};
}

void AddTopKCases(CaseList& cases) {
  AddDrawnCases(cases, DrawTopK, NumberTypes(), 64);
  cases.AddExtreme(Level::kStandard, {}, {Input("in", kTfLiteFloat32, {3, 5}), IntScalar("k", 0)},
                   {{}, {kTfLiteInt32}});
}

// The values decide the output's shape, so they are the same in every input set.
Drawn DrawWhere(Draw& draw) {
  const std::vector<double> pattern =
      draw.Of<std::vector<double>>({{1, 0, 0, 1, 1, 0, 0}, {1}, {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}});
  TensorRecipe condition = draw.Moved("condition", draw.AnyShape(1, 6));
  condition.Holding(Data::Given(pattern)).Scaled(Scaling::None());
  return {Options(), {condition}, {{kTfLiteInt64}}};
}

void AddWhereCases(CaseList& cases) {
  AddDrawnCases(
      cases, DrawWhere,
      {kTfLiteBool, kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt32, kTfLiteInt64}, 24);
  const auto condition = [](const std::vector<double>& values) {
    return Input("condition", kTfLiteFloat32, {3, 5}).Holding(Data::Given(values));
  };
  cases.Add(Level::kStandard, {}, {condition({0, -2, 0.25, 0})}, {{kTfLiteInt64}});
  cases.AddExtreme(Level::kStandard, {}, {condition({0})}, {{kTfLiteInt64}});
}

}  // namespace

std::vector<CaseSource> SearchCases() {
  return {{kTfLiteBuiltinTopkV2, AddTopKCases}, {kTfLiteBuiltinWhere, AddWhereCases}};
}

}  // namespace delcheck::movement
