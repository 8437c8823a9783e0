// Cases for rectifiers, signs and roundings.
#include <vector>

#include "graphs/families.h"
#include "graphs/pointwise/elementwise.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

// A quantized output has a scale of its own, or the input's, for which there are shortcuts.
Variant Rescaling(Storage storage, int weight) {
  Variant variant(storage, {"in"}, weight);
  if (storage.quantized) {
    variant.outputs = {{storage.type},
                       {storage.type, Scaling::LikeInput(0)},
                       {storage.type},
                       {storage.type, Scaling::Stretched(3)}};
  }
  return variant;
}

CaseAdder RescalingCases(const std::vector<Storage>& storages, int weight) {
  return [=](CaseList& cases) {
    for (const Storage storage : storages) {
      const Variant variant = Rescaling(storage, weight);
      AddUnaryCases(cases, variant);
      AddSweep(cases, Level::kStandard, variant, -5, 7.5);
      AddSweep(cases, Level::kDeep, variant, -1.6, 1.2);
      AddOddOutputScales(cases, variant);
    }
  };
}

void LeakyReluCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16}) {
    Variant variant = Rescaling(storage, 72);
    variant.options.clear();
    // max(x, alpha * x) is a common shortcut, and wrong above 1.
    for (const float alpha : {0.2F, 0.01F, 0.5F, 1.75F, -0.3F, 0.0F, 1.0F}) {
      variant.options.emplace_back(TfLiteLeakyReluParams{alpha});
    }
    AddUnaryCases(cases, variant);
    if (storage.type == kTfLiteInt16) variant.options.resize(1);
    AddSweep(cases, Level::kStandard, variant, -5, 7.5);
    AddOddOutputScales(cases, variant);
  }
}

// What models have: a constant alpha for each channel.
void AddTrainedAlphas(CaseList& cases, const Variant& variant) {
  for (Choice choose : Combinations(cases, 1, variant.count / 4, variant.count)) {
    const Sizes sizes(choose);
    const Shape alpha_shape = sizes(choose.Of({"11c", "c", "111c"}));
    const Source source = choose.Of({Source::kConstant, Source::kFp16});
    cases.Add(choose.level(), Options(),
              {variant.inputs[0].Recipe(sizes("nhwc")),
               variant.inputs[1].Recipe(alpha_shape).From(source)},
              variant.outputs);
  }
}

void PreluCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16}) {
    Variant variant(storage, {"in", "alpha"}, 72);
    Slot& alpha = variant.inputs[1];
    alpha.data = {Data::Uniform(-0.6, 1.4), Data::Uniform(0.01, 0.4)};
    variant.first_may_broadcast = false;
    if (storage.type == kTfLiteInt16) {
      alpha.type = kTfLiteInt8;
      variant.may_repeat = false;
    }
    AddTrainedAlphas(cases, variant);
    AddBinaryCases(cases, variant);
  }
}

CaseAdder StaircaseCases(const std::vector<Storage>& storages, int weight) {
  // Ties, their neighbours, and numbers that x + 0.5 or a detour through int32 gets wrong.
  const std::vector<double> edges = {
      0.5,         -0.5,       1.5,        -1.5,   2.5,       -2.5,     0,   1,    -1,  0.49999997,
      -0.49999997, 0.99999994, -1.0000001, 1000.5, 8388607.5, -8388609, 3e9, -3e9, 1e-6};
  return [=](CaseList& cases) {
    for (const Storage storage : storages) {
      const Variant variant(storage, {"in"}, weight);
      AddUnaryCases(cases, variant);
      if (!IsFloat(storage.type)) continue;
      cases.Add(Level::kStandard, Options(),
                {variant.inputs[0].Recipe({3, static_cast<int>(edges.size())}, Data::Given(edges))},
                variant.outputs);
    }
  };
}

}  // namespace

std::vector<CaseSource> PiecewiseCases() {
  return {{kTfLiteBuiltinRelu, RescalingCases({kFloat32, kInt8, kUInt8, kInt16}, 72)},
          {kTfLiteBuiltinRelu6, RescalingCases({kFloat32, kInt8, kUInt8, kInt16}, 48)},
          {kTfLiteBuiltinReluN1To1, RescalingCases({kFloat32, kInt8, kUInt8}, 40)},
          {kTfLiteBuiltinRelu0To1, RescalingCases({kFloat32, kInt8, kUInt8}, 18)},
          {kTfLiteBuiltinLeakyRelu, LeakyReluCases},
          {kTfLiteBuiltinPrelu, PreluCases},
          {kTfLiteBuiltinAbs, RescalingCases({kFloat32, kInt8, kInt16, kInt32, kPlainInt16}, 48)},
          // The real kernel negates codes, so it has no quantized form.
          {kTfLiteBuiltinNeg,
           RescalingCases({kFloat32, kFloat16, kInt32, kInt64, kPlainInt16, kPlainInt8}, 32)},
          {kTfLiteBuiltinSign, StaircaseCases({kFloat32, kInt32}, 18)},
          {kTfLiteBuiltinFloor, StaircaseCases({kFloat32, kFloat16}, 32)},
          {kTfLiteBuiltinCeil, StaircaseCases({kFloat32}, 24)},
          {kTfLiteBuiltinRound, StaircaseCases({kFloat32, kFloat16}, 18)}};
}

}  // namespace delcheck::pointwise
