// Cases for quotients, powers and angles.
#include <vector>

#include "graphs/families.h"
#include "graphs/pointwise/elementwise.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

Variant Quotient(Storage storage, int weight) {
  Variant variant(storage, {"a", "b"}, weight);
  const bool plain_integer = !IsFloat(storage.type) && !storage.quantized;
  variant.inputs[1].data = {Data::AwayFromZero(0.5, 4), Data::Uniform(1, 9)};
  if (plain_integer) variant.inputs[0].data[0] = Data::Uniform(-100, 120);
  return variant;
}

// Every combination of signs, with and without a remainder: truncating and flooring differ here.
void AddSigns(CaseList& cases, const Variant& variant) {
  cases.Add(Level::kStandard, variant.options[0],
            EveryPair(variant, {7, -7, 6, -6, 1, -1, 0}, {2, -2, 3, -3, 1, -1, 8}),
            variant.outputs);
}

void AddVanishingQuotients(CaseList& cases, Variant variant) {
  const int zero_point = variant.storage.type == kTfLiteUInt8 ? 128 : 0;
  for (Slot& slot : variant.inputs) slot.scaling = Scaling::Given(0.0625, zero_point);
  cases.Add(Level::kStandard, variant.options[0],
            EveryPair(variant, {0, 0.0625, -0.125, 0.1875, 7}, {7.5, -4, 1, 0.25}),
            {{variant.storage.type, Scaling::Given(0.25, zero_point)}});
}

void DivCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16, kInt32}) {
    Variant variant = Quotient(storage, 84);
    variant.options = EachActivation<TfLiteDivParams>();
    // Quotients that round to 0 are a hazard of their own for an integer kernel, and kept apart.
    if (storage.quantized)
      variant.inputs[0].data = {Data::AwayFromZero(1, 7.5), Data::Uniform(2, 9)};
    AddBinaryCases(cases, variant);
    AddSigns(cases, variant);
    if (storage.quantized) AddVanishingQuotients(cases, variant);
  }
}

CaseAdder FloorCases(const std::vector<Storage>& storages, int weight) {
  return [=](CaseList& cases) {
    for (const Storage storage : storages) {
      Variant variant = Quotient(storage, weight);
      variant.second_may_be_zero = false;
      AddBinaryCases(cases, variant);
      AddSigns(cases, variant);
    }
  };
}

// Delegates turn some constant exponents into products or roots. Whole ones take negative bases.
void AddConstantExponents(CaseList& cases, const Variant& variant) {
  const Slot& base = variant.inputs[0];
  const Slot& exponent = variant.inputs[1];
  for (const double power : {2.0, 3.0, 1.0, 0.0, -1.0, -2.0, 0.5, -0.5, 1.5}) {
    const bool whole = power == static_cast<int>(power);
    for (const Shape& shape : {Shape{}, Shape{1}}) {
      cases.Add(shape.empty() ? Level::kStandard : Level::kDeep, Options(),
                {base.Recipe({2, 3, 5, 7}, whole ? Data::AwayFromZero(0.1, 5) : base.data[0]),
                 exponent.Recipe(shape, Data::Given({power})).From(Source::kConstant)},
                variant.outputs);
    }
  }
}

void PowCases(CaseList& cases) {
  Variant floats(kFloat32, {"base", "power"}, 69);
  floats.inputs[0].data = {Data::Uniform(0.1, 5), Data::Uniform(0.8, 1.2)};
  floats.inputs[1].data = {Data::Uniform(0.2, 3), Data::Uniform(-3, 4), Data::Integers(-3, 4)};
  AddBinaryCases(cases, floats);
  AddConstantExponents(cases, floats);

  Variant integers(kInt32, {"base", "power"}, 69);
  integers.inputs[0].data = {Data::Uniform(-9, 11)};
  integers.inputs[1].data = {Data::Uniform(0, 8)};
  AddBinaryCases(cases, integers);
}

void Atan2Cases(CaseList& cases) {
  // The real kernel does not broadcast.
  for (const Storage storage : {kFloat32, kFloat16}) {
    const Variant variant(storage, {"y", "x"}, 24);
    for (Choice choose : variant.Rows(cases)) {
      const Sizes sizes(choose);
      const Shape shape = sizes(choose.Of(ShapePatterns()));
      std::vector<TensorRecipe> inputs;
      for (const Slot& slot : variant.inputs)
        inputs.push_back(slot.Recipe(shape, choose.Of(slot.data)));
      const Source source = choose.Of({Source::kRuntime, Source::kConstant, Source::kFp16});
      inputs[choose.Index(2)].From(source);
      cases.Add(choose.level(), Options(), inputs, variant.outputs);
    }
    AddSigns(cases, variant);
  }
}

}  // namespace

std::vector<CaseSource> DivisionCases() {
  return {
      {kTfLiteBuiltinDiv, DivCases},
      {kTfLiteBuiltinFloorDiv, FloorCases({kFloat32, kInt32, kPlainInt16, kPlainInt8}, 69)},
      {kTfLiteBuiltinFloorMod, FloorCases({kFloat32, kInt32, kInt64, kPlainInt16, kPlainInt8}, 36)},
      {kTfLiteBuiltinPow, PowCases},
      {kTfLiteBuiltinAtan2, Atan2Cases}};
}

}  // namespace delcheck::pointwise
