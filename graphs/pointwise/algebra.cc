// Cases for sums, products and extremes.
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphs/families.h"
#include "graphs/pointwise/elementwise.h"

namespace delcheck::pointwise {
namespace {

Variant Binary(Storage storage, int weight) { return {storage, {"a", "b"}, weight}; }

// Power-of-two scales make many results exact ties, and the zero points sit at both ends.
void AddTies(CaseList& cases, const Variant& variant) {
  const TfLiteType type = variant.storage.type;
  const int lowest = type == kTfLiteInt8 ? -128 : 0;
  const int highest = type == kTfLiteInt16 ? 0 : lowest + 255;
  const int middle = (lowest + highest + 1) / 2;
  const Shape shape = {1, 9, 5, 7};
  cases.Add(Level::kStandard, variant.options[0],
            {Input("a", type, shape).Scaled(Scaling::Given(0.25, lowest)),
             Input("b", type, shape).Scaled(Scaling::Given(0.5, highest))},
            {{type, Scaling::Given(0.5, middle)}});
}

// One operand's step is a thousand of the other's.
void AddLopsidedScales(CaseList& cases, const Variant& variant) {
  const Shape shape = {1, 9, 5, 7};
  const Data small = Data::Uniform(-0.005, 0.007);
  const Slot& a = variant.inputs[0];
  const Slot& b = variant.inputs[1];
  cases.AddExtreme(Level::kStandard, variant.options[0], {a.Recipe(shape), b.Recipe(shape, small)},
                   variant.outputs);
  cases.AddExtreme(Level::kStandard, variant.options[0], {a.Recipe(shape, small), b.Recipe(shape)},
                   variant.outputs);
}

void AddArithmeticCases(CaseList& cases, const Variant& variant) {
  AddBinaryCases(cases, variant);
  if (!variant.storage.quantized) return;
  AddTies(cases, variant);
  AddLopsidedScales(cases, variant);
  AddOddOutputScales(cases, variant);
}

// Results some 2^16 steps past the clamp, which a kernel that narrows too early wraps around.
void AddFarPastTheClamp(CaseList& cases, Variant variant, const Options& relu6, double reach) {
  if (variant.storage.type != kTfLiteInt8 && variant.storage.type != kTfLiteUInt8) return;
  const std::vector<double> values = {reach, -reach, 0.8 * reach, -0.7 * reach, 0.6 * reach, 0};
  const int lowest = variant.storage.type == kTfLiteInt8 ? -128 : 0;
  for (Slot& slot : variant.inputs) slot.scaling = Scaling::Given(reach / 120, lowest + 128);
  cases.Add(Level::kStandard, relu6, EveryPair(variant, values, values),
            {{variant.storage.type, Scaling::Given(0.03125, lowest)}});
}

// With this option and power-of-two scales, int16 takes a kernel of its own, which shifts one
// input.
template <typename Params>
void AddPowerOfTwoCases(CaseList& cases) {
  for (Choice choose : Combinations(cases, 0, 8, 24)) {
    const Sizes sizes(choose);
    const Params params = {choose.Of({kTfLiteActNone, kTfLiteActRelu, kTfLiteActRelu6}), true};
    const bool shifts_first = choose.Flag();
    const Scaling whole = Scaling::Given(0x1p-11, 0);
    const Scaling shifted = Scaling::Given(choose.Of({0x1p-12, 0x1p-11, 0x1p-14}), 0);
    const Shape shape = sizes(choose.Of({"nhwc", "l"}));
    cases.Add(choose.level(), params,
              {Input("a", kTfLiteInt16, shape).Scaled(shifts_first ? shifted : whole),
               Input("b", kTfLiteInt16, shape).Scaled(shifts_first ? whole : shifted)},
              {{kTfLiteInt16, whole}});
  }
  // Files have the option on by default. With other scales it must make no difference.
  const Variant variant = Binary(kInt16, 0);
  for (const Shape& shape : {Shape{1, 5, 7, 3}, Shape{3}}) {
    cases.Add(Level::kStandard, Params{kTfLiteActNone, true},
              {variant.inputs[0].Recipe({1, 5, 7, 3}), variant.inputs[1].Recipe(shape)},
              variant.outputs);
  }
}

// For an operator with a fused activation. `reach` is for AddFarPastTheClamp.
template <typename Params>
CaseAdder FusedCases(const std::vector<Storage>& storages, int weight, double reach) {
  return [=](CaseList& cases) {
    for (const Storage storage : storages) {
      Variant variant = Binary(storage, weight);
      variant.options = EachActivation<Params>();
      AddArithmeticCases(cases, variant);
      AddFarPastTheClamp(cases, variant, Params{kTfLiteActRelu6}, reach);
    }
  };
}

void SquaredDifferenceCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kInt32}) {
    Variant variant = Binary(storage, 84);
    if (storage.type == kTfLiteInt32) {
      for (Slot& slot : variant.inputs) slot.data = {Data(), Data::Uniform(-23000, 22000)};
    }
    AddArithmeticCases(cases, variant);
  }
}

void ExtremumCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16, kFloat16, kInt32, kInt64}) {
    Variant variant = Binary(storage, 84);
    variant.ShareQuantization();
    AddBinaryCases(cases, variant);
  }
}

void AddNCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt32}) {
    const Variant variant(storage, {"in"}, 48);
    for (Choice choose : variant.Rows(cases)) {
      const Sizes sizes(choose);
      const Shape shape = sizes(choose.Of(ShapePatterns()));
      const int count = choose.Of({3, 2, 4, 5, 9});
      std::vector<TensorRecipe> inputs(
          count, variant.inputs[0].Recipe(shape, choose.Of(UsualData(storage))));
      for (size_t i = 0; i < inputs.size(); ++i) inputs[i].name = absl::StrCat("in", i);
      const Source source =
          choose.Of({Source::kRuntime, Source::kConstant, Source::kFp16, Source::kRepeat});
      const bool on_first = choose.Flag() && source != Source::kRepeat;
      (on_first ? inputs.front() : inputs.back()).From(source);
      cases.Add(choose.level(), Options(), inputs, variant.outputs);
    }
  }
}

}  // namespace

std::vector<CaseSource> AlgebraCases() {
  const std::vector<Storage> all = {kFloat32, kInt8,  kUInt8, kInt16,
                                    kFloat16, kInt32, kInt64, kPlainInt16};
  const std::vector<Storage> of_sub = {kFloat32, kInt8, kUInt8, kInt16, kInt32, kInt64};
  return {{kTfLiteBuiltinAdd, FusedCases<TfLiteAddParams>(all, 184, 960)},
          {kTfLiteBuiltinAdd, AddPowerOfTwoCases<TfLiteAddParams>},
          {kTfLiteBuiltinSub, FusedCases<TfLiteSubParams>(of_sub, 138, 960)},
          {kTfLiteBuiltinSub, AddPowerOfTwoCases<TfLiteSubParams>},
          {kTfLiteBuiltinMul, FusedCases<TfLiteMulParams>(all, 184, 45)},
          {kTfLiteBuiltinSquaredDifference, SquaredDifferenceCases},
          {kTfLiteBuiltinMaximum, ExtremumCases},
          {kTfLiteBuiltinMinimum, ExtremumCases},
          {kTfLiteBuiltinAddN, AddNCases}};
}

}  // namespace delcheck::pointwise
