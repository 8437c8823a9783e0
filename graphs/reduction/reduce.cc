#include <algorithm>
#include <utility>
#include <vector>

#include "graphs/families.h"
#include "graphs/reduction/choices.h"

namespace delcheck::reduction {
namespace {

bool Adds(const CaseList& cases) {
  return cases.op() == kTfLiteBuiltinMean || cases.op() == kTfLiteBuiltinSum;
}

bool Multiplies(const CaseList& cases) { return cases.op() == kTfLiteBuiltinReduceProd; }

// Each type that the operator takes, and how many crossed cases it gets.
std::vector<std::pair<TfLiteType, int>> TypesOf(const CaseList& cases) {
  if (cases.op() == kTfLiteBuiltinReduceAny || cases.op() == kTfLiteBuiltinReduceAll) {
    return {{kTfLiteBool, 70}};
  }
  if (Multiplies(cases)) {
    return {{kTfLiteFloat32, 70},
            {kTfLiteInt8, 35},
            {kTfLiteInt16, 25},
            {kTfLiteInt32, 20},
            {kTfLiteInt64, 10}};
  }
  const int share = Adds(cases) ? 10 : 5;
  return {{kTfLiteFloat32, 14 * share}, {kTfLiteInt8, 10 * share}, {kTfLiteUInt8, 8 * share},
          {kTfLiteInt16, 5 * share},    {kTfLiteInt32, 20},        {kTfLiteInt64, 10}};
}

// Data for which the result depends on each of the `terms` elements that go into it.
Data DataFor(const CaseList& cases, TfLiteType type, int64_t terms, bool exact) {
  const double rare = std::min(0.7 / static_cast<double>(std::max<int64_t>(terms, 1)), 0.5);
  if (cases.op() == kTfLiteBuiltinReduceAny) return Data::Uniform(1, 1, rare);
  if (cases.op() == kTfLiteBuiltinReduceAll) return Data::Uniform(1, 1, 1 - rare);
  if (!Multiplies(cases)) return exact ? Data::Integers(-9, 12) : Data();
  // A product stays in range only if its factors are few or near 1.
  if (IsCoded(type) || (type == kTfLiteFloat32 && !exact)) {
    return terms <= 8 ? Data::AwayFromZero(0.5, 2) : Data::AwayFromZero(0.9, 1.1);
  }
  if (terms <= 6) return Data::Among({-3, -2, -1, 2, 3});
  return terms <= 40 ? Data::Among({-1, 1, -1, 1, 2}) : Data::Among({-1, 1});
}

struct Reduction {
  TfLiteType type;
  Shape shape;
  std::vector<int> axes;
  bool keep_dims = false;
  bool exact = false;

  int64_t Terms() const {
    Shape collapsed(shape.size(), 1);
    for (const int axis : axes) {
      if (shape.empty()) break;
      const size_t index = axis < 0 ? axis + shape.size() : axis;
      collapsed[index] = shape[index];
    }
    return ElementCount(collapsed);
  }

  TensorRecipe Elements(const CaseList& cases) const {
    return Input("in", type, shape).Holding(DataFor(cases, type, Terms(), exact));
  }
};

// A maximum or a minimum must be quantized as its input is. So is the product of one factor, to
// which a converter gives the input's range. A mean is if `alike`.
OutputRecipe OutputOf(const CaseList& cases, const Reduction& reduction, bool alike = false) {
  const bool selects = Multiplies(cases) ? reduction.Terms() == 1 : !Adds(cases);
  const bool same = selects || (alike && cases.op() == kTfLiteBuiltinMean);
  return {reduction.type, same ? Scaling::LikeInput(0) : Scaling()};
}

void Add(CaseList& cases, const Reduction& reduction) {
  cases.Add(Level::kStandard, TfLiteReducerParams{reduction.keep_dims},
            {reduction.Elements(cases), Ints("axes", reduction.axes)},
            {OutputOf(cases, reduction)});
}

// Any subset of the axes but the empty one, in either order, each counted from either end.
std::vector<int> ChooseAxes(Choice& choose, int rank) {
  const size_t subset = 1 + choose.Index(63) % ((size_t{1} << rank) - 1);
  const size_t negated = choose.Of<size_t>({0, 0b111111, 0, 0b101010, 0b010101});
  std::vector<int> axes;
  for (int axis = 0; axis < rank; ++axis) {
    if ((subset >> axis & 1) != 0) axes.push_back((negated >> axis & 1) != 0 ? axis - rank : axis);
  }
  if (choose.Index(4) == 3) std::reverse(axes.begin(), axes.end());
  return axes;
}

void AddCrossedCases(CaseList& cases, TfLiteType type, int count) {
  for (Choice choose : Rows(cases, count)) {
    Reduction reduction = {type, ChooseShape(choose)};
    reduction.axes = ChooseAxes(choose, static_cast<int>(reduction.shape.size()));
    reduction.keep_dims = choose.Flag();
    reduction.exact = choose.Index(4) == 3;
    const TensorRecipe input = reduction.Elements(cases).From(ChooseSource(choose));
    const TensorRecipe axes = Ints("axes", reduction.axes).From(ChooseParameterSource(choose));
    cases.Add(choose.level(), TfLiteReducerParams{reduction.keep_dims}, {input, axes},
              {OutputOf(cases, reduction, choose.Index(3) == 2)});
  }
}

// Over the height and the width: the form that most backends claim, and special-case.
void AddImageCases(CaseList& cases, TfLiteType type, int count) {
  for (Choice choose : Rows(cases, count)) {
    Reduction reduction = {type,
                           {choose.Of({1, 2}), choose.Of({4, 7, 1, 3}), choose.Of({5, 7, 2, 8, 1}),
                            ChooseChannels(choose)}};
    reduction.axes = choose.Of<std::vector<int>>({{1, 2}, {2, 1}, {-3, -2}, {1, 2}});
    reduction.keep_dims = !choose.Flag();
    cases.Add(choose.level(), TfLiteReducerParams{reduction.keep_dims},
              {reduction.Elements(cases), Ints("axes", reduction.axes)},
              {OutputOf(cases, reduction, choose.Index(3) == 2)});
  }
}

void AddEdgeCases(CaseList& cases, TfLiteType type) {
  Add(cases, {type, {}, {}});
  Add(cases, {type, {3, 5}, {}});
  Add(cases, {type, {2, 3, 4}, {1, 1, -2}});
  Add(cases, {type, {2, 1, 2, 3, 1, 2, 2, 3}, {0, 3, 6}, /*keep_dims=*/true});
  const Reduction one_axis = {type, {4, 3, 5}, {1}};
  cases.Add(Level::kStandard, TfLiteReducerParams{},
            {one_axis.Elements(cases), IntScalar("axes", 1)}, {OutputOf(cases, one_axis)});
  if (Multiplies(cases)) return;
  Add(cases, {type, {3, 1500}, {1}, /*keep_dims=*/false, /*exact=*/true});
  Add(cases, {type, {1, 28, 28, 16}, {1, 2}, /*keep_dims=*/true});
  Add(cases, {type, {2, 48, 300}, {1}});  // Enough results for the statistics.
}

void AddExtremeCases(CaseList& cases) {
  for (const Data& data : {Data::Uniform(-1e9, 3e9), Data::Uniform(-2e-9, 1e-9)}) {
    cases.AddExtreme(Level::kStandard, TfLiteReducerParams{},
                     {Input("in", kTfLiteFloat32, {5, 3}).Holding(data), Ints("axes", {1})},
                     {{kTfLiteFloat32}});
  }
}

// With no terms there is still a result to write: the operation's neutral element.
void AddEmptyCases(CaseList& cases) {
  for (const bool keep_dims : {false, true}) {
    cases.Add(Level::kStandard, TfLiteReducerParams{keep_dims},
              {Input("in", kTfLiteFloat32, {48, 0}), Ints("axes", {1})}, {{kTfLiteFloat32}});
  }
}

void AddScaledCase(CaseList& cases, TfLiteType type, const Shape& shape, const Scaling& output) {
  cases.Add(Level::kStandard, TfLiteReducerParams{}, {Input("in", type, shape), Ints("axes", {1})},
            {{type, output}});
}

}  // namespace

void AddReduceCases(CaseList& cases) {
  for (const auto& [type, count] : TypesOf(cases)) {
    const int image_count = Multiplies(cases) ? 0 : count / 5;
    AddImageCases(cases, type, image_count);
    AddCrossedCases(cases, type, count - image_count);
    AddEdgeCases(cases, type);
    if (type == kTfLiteFloat32) AddExtremeCases(cases);
    if (type == kTfLiteFloat32 && (cases.op() == kTfLiteBuiltinSum || Multiplies(cases)))
      AddEmptyCases(cases);
    if (!IsCoded(type)) continue;
    if (Adds(cases)) {
      // Sums that leave the output's range must saturate.
      AddScaledCase(cases, type, {64, 6}, Scaling::LikeInput(0));
      AddScaledCase(cases, type, {64, 6}, Scaling::Stretched(0.4));
    }
    // With one term there is nothing to combine, but the scale must still change.
    if (Adds(cases) || Multiplies(cases))
      AddScaledCase(cases, type, {20, 1}, Scaling::Stretched(2));
  }
}

}  // namespace delcheck::reduction
