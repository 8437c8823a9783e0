// Cases for comparisons, connectives and selections.
#include <limits>
#include <string>
#include <vector>

#include "graphs/families.h"
#include "graphs/pointwise/elementwise.h"

namespace delcheck::pointwise {
namespace {

Variant Comparison(Storage storage, int weight) {
  Variant variant(storage, {"a", "b"}, weight);
  variant.outputs = {{kTfLiteBool}};
  return variant;
}

// On one scale and with few values, so that many pairs are equal.
void AddTies(CaseList& cases, Storage storage) {
  Variant variant = Comparison(storage, 36);
  variant.inputs[1].scaling = storage.quantized ? Scaling::LikeInput(0) : Scaling::None();
  for (Slot& slot : variant.inputs) slot.data = {Data::Among({-3, -1, 0, 2, 4})};
  AddBinaryCases(cases, variant);
}

void AddSpreadValues(CaseList& cases, const Variant& variant) {
  for (const Shape& shape : {Shape{2, 3, 5, 7}, Shape{7}, Shape{}}) {
    cases.Add(Level::kStandard, Options(),
              {variant.inputs[0].Recipe({2, 3, 5, 7}), variant.inputs[1].Recipe(shape)},
              variant.outputs);
  }
}

// Numbers that are equal or just one step apart, where the type's steps are fine.
void AddNeighbours(CaseList& cases, Variant variant) {
  const Storage storage = variant.storage;
  double centre = 1;
  double step = 0x1p-10;
  if (storage.quantized) {
    centre = 0;
    const int zero_point = storage.type == kTfLiteUInt8 ? 100 : 0;
    for (Slot& slot : variant.inputs) slot.scaling = Scaling::Given(step, zero_point);
  } else if (storage.type == kTfLiteFloat32) {
    step = 0x1p-23;
  } else if (storage.type != kTfLiteFloat16) {
    centre = storage.type == kTfLiteInt64 ? 0x1p40 : 0x1p30;
    step = 1;
  }
  const std::vector<double> values = {centre, centre + step, centre + 2 * step, -centre - step,
                                      -centre};
  cases.Add(Level::kStandard, Options(), EveryPair(variant, values, values), variant.outputs);
}

// The codes are in another order than the numbers, and some are equal where the numbers are not.
void AddTwoScales(CaseList& cases, Variant variant) {
  const bool symmetric = variant.storage.type == kTfLiteInt16;
  variant.inputs[0].scaling = Scaling::Given(0.5, symmetric ? 0 : 20);
  variant.inputs[1].scaling = Scaling::Given(0.25, symmetric ? 0 : 33);
  const std::vector<double> values = {-2, -1.5, 0, 0.5, 1, 1.5, 7};
  cases.Add(Level::kStandard, Options(), EveryPair(variant, values, values), variant.outputs);
}

void OrderCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16, kFloat16, kInt32, kInt64}) {
    const Variant variant = Comparison(storage, 0);
    AddTies(cases, storage);
    // Random int16 numbers would be closer than 2^-8 now and then. AddNeighbours is there for that.
    if (storage.type != kTfLiteInt16) AddSpreadValues(cases, variant);
    AddNeighbours(cases, variant);
    if (storage.quantized) AddTwoScales(cases, variant);
  }
}

void EqualityCases(CaseList& cases) {
  OrderCases(cases);
  AddBinaryCases(cases, Comparison(kBool, 36));
}

void ConnectiveCases(CaseList& cases) {
  Variant variant(kBool, {"a", "b"}, 0);
  variant.count = 69;
  AddBinaryCases(cases, variant);
}

void NotCases(CaseList& cases) {
  Variant variant(kBool, {"in"}, 0);
  variant.count = 24;
  AddUnaryCases(cases, variant);
}

struct SelectPatterns {
  std::string condition;
  std::string if_true;
  std::string if_false;
};

void AddSelectCases(CaseList& cases, const std::vector<SelectPatterns>& patterns, int weight) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16, kFloat16, kInt32, kInt64, kBool}) {
    Variant variant(storage, {"if", "then", "else"}, weight);
    variant.inputs[0] = {"if", kTfLiteBool, Scaling::None(), UsualData(kBool)};
    variant.ShareQuantization(/*first=*/1);
    for (Choice choose : variant.Rows(cases)) {
      const Sizes sizes(choose);
      const SelectPatterns shapes = choose.Of(patterns);
      const Data data = choose.Of(UsualData(storage));
      std::vector<TensorRecipe> inputs = {variant.inputs[0].Recipe(sizes(shapes.condition)),
                                          variant.inputs[1].Recipe(sizes(shapes.if_true), data),
                                          variant.inputs[2].Recipe(sizes(shapes.if_false), data)};
      const Source source =
          choose.Of({Source::kRuntime, Source::kConstant, Source::kRuntime, Source::kFp16});
      inputs[choose.Index(3)].From(source);
      cases.Add(choose.level(), Options(), inputs, variant.outputs);
    }
  }
  // A selection that is computed as c * a + (1 - c) * b lets the other side's infinity through.
  constexpr double kInf = std::numeric_limits<double>::infinity();
  cases.AddExtreme(Level::kStandard, Options(),
                   {Input("if", kTfLiteBool, {3, 6}).Holding(Data::Given({1, 0})),
                    Input("then", kTfLiteFloat32, {3, 6}).Holding(Data::Given({1.5, kInf, 3e38})),
                    Input("else", kTfLiteFloat32, {3, 6}).Holding(Data::Given({-kInf, 2, 1e-30}))},
                   {{}});
}

std::vector<SelectPatterns> WithoutBroadcast() {
  std::vector<SelectPatterns> patterns;
  for (const char* same : {"nhwc", "bhwc", "hwc", "l", "", "bhdwc"})
    patterns.push_back({same, same, same});
  patterns.push_back({"", "nhwc", "nhwc"});
  return patterns;
}

void SelectCases(CaseList& cases) {
  std::vector<SelectPatterns> patterns = WithoutBroadcast();
  // The condition picks rows, even where it would fit the last dimension too.
  patterns.insert(patterns.end(), {{"b", "bhwc", "bhwc"}, {"h", "hl", "hl"}, {"w", "ww", "ww"}});
  AddSelectCases(cases, patterns, 30);
}

void SelectV2Cases(CaseList& cases) {
  std::vector<SelectPatterns> patterns = WithoutBroadcast();
  // Each operand broadcasts alone, on each axis and at each rank. Then all do at once.
  for (const char* part : {"1hwc", "b1wc", "bh1c", "bhw1", "wc", "c", "1", ""}) {
    patterns.insert(patterns.end(),
                    {{part, "bhwc", "bhwc"}, {"bhwc", part, "bhwc"}, {"bhwc", "bhwc", part}});
  }
  patterns.insert(patterns.end(), {{"w", "ww", "ww"},
                                   {"nhwc", "", ""},
                                   {"h11", "w1", "c"},
                                   {"b1d1c", "h1w1", "1"},
                                   {"d1h1w1", "b1d1c", "dbhdwc"}});
  AddSelectCases(cases, patterns, 42);
}

}  // namespace

std::vector<CaseSource> LogicCases() {
  return {{kTfLiteBuiltinEqual, EqualityCases},
          {kTfLiteBuiltinNotEqual, EqualityCases},
          {kTfLiteBuiltinLess, OrderCases},
          {kTfLiteBuiltinLessEqual, OrderCases},
          {kTfLiteBuiltinGreater, OrderCases},
          {kTfLiteBuiltinGreaterEqual, OrderCases},
          {kTfLiteBuiltinLogicalAnd, ConnectiveCases},
          {kTfLiteBuiltinLogicalOr, ConnectiveCases},
          {kTfLiteBuiltinLogicalNot, NotCases},
          {kTfLiteBuiltinSelect, SelectCases},
          {kTfLiteBuiltinSelectV2, SelectV2Cases}};
}

}  // namespace delcheck::pointwise
