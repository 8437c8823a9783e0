#include "graphs/pointwise/elementwise.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Batch above 1, every dimension different, and a length that leaves a tail after any SIMD width.
Shape OrdinaryShape() { return {2, 3, 5, 7}; }

// In sixths of the float32 cases.
int ShareOf(Storage storage) {
  if (storage.type == kTfLiteFloat32) return 6;
  if (!storage.quantized) return 1;
  if (storage.type == kTfLiteInt8) return 5;
  return storage.type == kTfLiteUInt8 ? 3 : 2;
}

struct Patterns {
  std::string first;
  std::string second;
};

std::vector<Patterns> BroadcastPatterns(bool first_may_broadcast) {
  std::vector<Patterns> patterns;
  for (const char* same : {"nhwc", "bhwc", "1hwc", "hwc", "wc", "l", "l", "", "1", "bhdwc",
                           "dbhdwc", "dbddddc", "dbdddddc"}) {
    patterns.push_back({same, same});
  }
  const std::vector<Patterns> second_broadcasts = {
      // One axis, several, and all.
      {"bhwc", "1hwc"},
      {"nhwc", "n1wc"},
      {"nhwc", "nh1c"},
      {"nhwc", "nhw1"},
      {"nhwc", "111c"},
      {"bhwc", "b11c"},
      {"bhwc", "1h1c"},
      {"nhwc", "1111"},
      {"1hc", "1h1"},
      {"wl", "w1"},
      // Unequal ranks.
      {"nhwc", "hwc"},
      {"nhwc", "wc"},
      {"nhwc", "c"},
      {"nhwc", "11c"},
      {"nhwc", "h11"},
      {"nhwc", "1"},
      {"nhwc", ""},
      {"l", ""},
      {"1", ""},
      {"bwc", "c"},
      // High ranks, with broadcast axes that cannot be merged.
      {"bhdwc", "h1w1"},
      {"dbhdwc", "d1h1w1"},
      {"dbdddddc", "1b1d1d1c"}};
  patterns.insert(patterns.end(), second_broadcasts.begin(), second_broadcasts.end());
  if (!first_may_broadcast) return patterns;

  const std::vector<Patterns> both_broadcast = {
      {"b1w1", "1h1c"}, {"nhw1", "111c"}, {"h1", "c"}, {"bwc", "11wc"}, {"b1d1c", "h1w1"}};
  patterns.insert(patterns.end(), both_broadcast.begin(), both_broadcast.end());
  for (const std::vector<Patterns>& group : {second_broadcasts, both_broadcast}) {
    for (const Patterns& pair : group) patterns.push_back({pair.second, pair.first});
  }
  return patterns;
}

struct Sources {
  Source first;
  Source second;
};

std::vector<Sources> BinarySources() {
  return {{Source::kRuntime, Source::kRuntime},  {Source::kRuntime, Source::kConstant},
          {Source::kConstant, Source::kRuntime}, {Source::kRuntime, Source::kRuntime},
          {Source::kRuntime, Source::kFp16},     {Source::kFp16, Source::kRuntime},
          {Source::kRuntime, Source::kRuntime}};
}

std::vector<TensorRecipe> Recipes(const Variant& variant, const Shape& shape) {
  std::vector<TensorRecipe> recipes;
  for (const Slot& slot : variant.inputs) recipes.push_back(slot.Recipe(shape));
  return recipes;
}

bool HasFittedOutput(const Variant& variant) {
  const OutputRecipe& output = variant.outputs[0];
  return IsInteger(output.type) && output.scaling.kind == Scaling::Kind::kAuto;
}

// Delegates switch to tiled or threaded code at some size.
void AddLarge(CaseList& cases, const Variant& variant) {
  const Level level = variant.count >= 40 ? Level::kStandard : Level::kDeep;
  cases.Add(level, variant.options[0], Recipes(variant, {1, 37, 41, 19}), {variant.outputs[0]});
}

void AddSaturating(CaseList& cases, const Variant& variant) {
  if (!HasFittedOutput(variant)) return;
  for (const Options& options : variant.options) {
    cases.Add(Level::kStandard, options, Recipes(variant, OrdinaryShape()),
              {{variant.outputs[0].type, Scaling::Stretched(0.4)}});
  }
}

void AddLeftOverQuantization(CaseList& cases, const Variant& variant) {
  std::vector<TensorRecipe> inputs = Recipes(variant, OrdinaryShape());
  for (TensorRecipe& input : inputs) input.Scaled(Scaling::LeftOver());
  OutputRecipe output = variant.outputs[0];
  if (IsFloat(output.type)) output.scaling = Scaling::LeftOver();
  cases.Add(Level::kStandard, variant.options[0], inputs, {output});
}

std::vector<TensorRecipe> InputsHolding(const Variant& variant, const std::vector<double>& values) {
  if (variant.inputs.size() == 1) {
    // Three rounds, so that the values meet both a SIMD loop and its tail.
    return {variant.inputs[0].Recipe({3, static_cast<int>(values.size())}, Data::Given(values))};
  }
  std::vector<double> second = values;
  if (!variant.second_may_be_zero)
    second.erase(std::remove(second.begin(), second.end(), 0.0), second.end());
  return EveryPair(variant, values, second);
}

void AddExtremeFloats(CaseList& cases, const Variant& variant) {
  const std::vector<double> huge = {5e29, -5e29, 3e38, -3e38, 7e4, -7e4,
                                    1e10, 88,    -88,  -105,  20,  1.5};
  const std::vector<double> tiny = {0,     -0.0,   1e-42, -1e-42, 2e-38, -2e-38,
                                    1e-20, -1e-20, 5e-8,  -3e-5,  1.5};
  const std::vector<double> non_finite = {kInf, 1.5, -kInf, -2, kNaN, 0.25, 0};
  for (const std::vector<double>& values : {huge, tiny, non_finite}) {
    cases.AddExtreme(Level::kStandard, variant.options[0], InputsHolding(variant, values),
                     {variant.outputs[0]});
  }
}

void AddSpecialCases(CaseList& cases, const Variant& variant) {
  AddLarge(cases, variant);
  AddSaturating(cases, variant);
  if (variant.storage.type != kTfLiteFloat32) return;
  AddLeftOverQuantization(cases, variant);
  AddExtremeFloats(cases, variant);
}

}  // namespace

Scaling ScalingOf(Storage storage) { return storage.quantized ? Scaling() : Scaling::None(); }

std::vector<Data> UsualData(Storage storage) {
  if (storage.type == kTfLiteBool) return {Data::Uniform(0, 1)};
  if (IsFloat(storage.type) || storage.quantized) {
    return {Data(), Data::Uniform(-1.6, 1.2), Data(), Data::Integers(-7, 8)};
  }
  // A product of two must fit. Beyond 2^24, a detour through float32 shows.
  if (storage.type == kTfLiteInt64) return {Data(), Data::Uniform(-9e7, 8e7)};
  if (storage.type == kTfLiteInt32) return {Data(), Data::Uniform(-46000, 45000)};
  return {Data(), Data::Uniform(-11, 10)};
}

TensorRecipe Slot::Recipe(Shape shape, Data held) const {
  return Input(name, type, std::move(shape)).Holding(std::move(held)).Scaled(scaling);
}

TensorRecipe Slot::Recipe(Shape shape) const { return Recipe(std::move(shape), data[0]); }

Variant::Variant(Storage stored_as, const std::vector<std::string>& input_names, int weight)
    : storage(stored_as),
      count(std::max(weight * ShareOf(storage) / 6, 4)),
      outputs({{storage.type, ScalingOf(storage)}}) {
  for (const std::string& name : input_names) {
    inputs.push_back({name, storage.type, ScalingOf(storage), UsualData(storage)});
  }
}

void Variant::ShareQuantization(int first) {
  if (!storage.quantized) return;
  for (size_t i = first + 1; i < inputs.size(); ++i) inputs[i].scaling = Scaling::LikeInput(first);
  outputs = {{storage.type, Scaling::LikeInput(first)}};
}

std::vector<Choice> Variant::Rows(const CaseList& cases) const {
  return Combinations(cases, 1 + count / 48, count, 3 * count + count / 3);
}

Sizes::Sizes(Choice& choose) : by_letter_('z' + 1, 1) {
  by_letter_['n'] = choose.Of({1, 1, 2});
  by_letter_['b'] = choose.Of({2, 3});
  by_letter_['d'] = 2;
  by_letter_['h'] = choose.Of({5, 2, 4, 3});
  by_letter_['w'] = choose.Of({7, 3, 6, 2, 5});
  // Channels on both sides of the 4, 8 and 16 that devices pad to.
  by_letter_['c'] = choose.Of({3, 1, 4, 5, 7, 8, 9, 16, 17});
  // Lengths around SIMD widths. 12 floats or 48 bytes end just 16 bytes short of a guard page.
  by_letter_['l'] = choose.Of({17, 2, 7, 12, 15, 31, 33, 48, 63, 64, 65, 127, 259});
}

Shape Sizes::operator()(const std::string& pattern) const {
  Shape shape;
  for (const char letter : pattern) shape.push_back(by_letter_[letter]);
  return shape;
}

const std::vector<std::string>& ShapePatterns() {
  static const std::vector<std::string> kPatterns = {
      "nhwc", "bhwc", "1hwc", "b11c", "1hw1",  "hwc",    "1wl",     "bl",
      "l",    "l",    "1",    "",     "bhdwc", "dbhdwc", "dbddddc", "dbdddddc"};
  return kPatterns;
}

void AddUnaryCases(CaseList& cases, const Variant& variant) {
  const Slot& slot = variant.inputs[0];
  for (Choice choose : variant.Rows(cases)) {
    const Sizes sizes(choose);
    const Shape shape = sizes(choose.Of(ShapePatterns()));
    const Data data = choose.Of(slot.data);
    const Options options = choose.Of(variant.options);
    cases.Add(choose.level(), options, {slot.Recipe(shape, data)}, {choose.Of(variant.outputs)});
  }
  for (const Source source : {Source::kConstant, Source::kFp16}) {
    cases.Add(variant.count >= 12 ? Level::kStandard : Level::kDeep, variant.options[0],
              {slot.Recipe(OrdinaryShape()).From(source)}, {variant.outputs[0]});
  }
  AddSpecialCases(cases, variant);
}

void AddBinaryCases(CaseList& cases, const Variant& variant) {
  const Slot& a = variant.inputs[0];
  const Slot& b = variant.inputs[1];
  const std::vector<Patterns> patterns = BroadcastPatterns(variant.first_may_broadcast);
  for (Choice choose : variant.Rows(cases)) {
    const Sizes sizes(choose);
    const Patterns shapes = choose.Of(patterns);
    const Sources sources = choose.Of(BinarySources());
    const TensorRecipe first = a.Recipe(sizes(shapes.first), choose.Of(a.data)).From(sources.first);
    const TensorRecipe second =
        b.Recipe(sizes(shapes.second), choose.Of(b.data)).From(sources.second);
    const Options options = choose.Of(variant.options);
    cases.Add(choose.level(), options, {first, second}, {choose.Of(variant.outputs)});
  }
  if (variant.may_repeat) {
    // The tensor takes the second input's data, which is the more particular: a divisor, say.
    cases.Add(
        Level::kStandard, variant.options[0],
        {a.Recipe(OrdinaryShape(), b.data[0]), b.Recipe(OrdinaryShape()).From(Source::kRepeat)},
        {variant.outputs[0]});
  }
  AddSpecialCases(cases, variant);
}

void AddSweep(CaseList& cases, Level level, const Variant& variant, double lowest, double highest) {
  const Storage storage = variant.storage;
  if (!storage.quantized && !IsFloat(storage.type)) return;
  Shape shape = {1, 16, 16, 4};
  if (storage.quantized)
    shape = storage.type == kTfLiteInt16 ? Shape{1, 64, 64, 16} : Shape{1, 8, 8, 4};
  for (const Options& options : variant.options) {
    cases.Add(level, options, {variant.inputs[0].Recipe(shape, Data::EveryCode(lowest, highest))},
              {variant.outputs[0]});
  }
}

std::vector<TensorRecipe> EveryPair(const Variant& variant, const std::vector<double>& first,
                                    const std::vector<double>& second) {
  const Shape shape = {static_cast<int>(second.size()), static_cast<int>(first.size())};
  std::vector<double> by_row;
  for (const double value : second) by_row.insert(by_row.end(), first.size(), value);
  return {variant.inputs[0].Recipe(shape, Data::Given(first)),
          variant.inputs[1].Recipe(shape, Data::Given(by_row))};
}

void AddOddOutputScales(CaseList& cases, const Variant& variant) {
  if (!HasFittedOutput(variant)) return;
  for (const double stretch : {0.02, 100.0}) {
    cases.AddExtreme(Level::kStandard, variant.options[0], Recipes(variant, OrdinaryShape()),
                     {{variant.outputs[0].type, Scaling::Stretched(stretch)}});
  }
}

}  // namespace delcheck::pointwise
