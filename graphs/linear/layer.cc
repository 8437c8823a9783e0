#include "graphs/linear/layer.h"

#include <algorithm>
#include <cmath>

namespace delcheck::linear {
namespace {

// Forms that nearly every delegate claims, and that get the costly cases at the standard level.
bool IsCommon(const Form& form) { return form.input == form.weights && form.input != kTfLiteInt16; }

// Real delegates mostly take constant weights, so those come most often.
std::vector<Sources> SourceChoices(const Form& form, const Menu& menu) {
  constexpr Source kRuntime = Source::kRuntime;
  constexpr Source kConstant = Source::kConstant;
  constexpr Source kFp16 = Source::kFp16;
  std::vector<Sources> choices(12);
  for (const Source missing : menu.without_bias) {
    choices.insert(choices.end(), 2, {kRuntime, kConstant, missing});
  }
  choices.push_back({kRuntime, kConstant, kRuntime});
  // Only a converter makes int4 and dynamic-range weights, and it makes them constant.
  if (form.weights == kTfLiteInt4 || form.is_dynamic_range()) return choices;
  choices.insert(choices.end(), {{kRuntime, kRuntime, kConstant},
                                 {kRuntime, kRuntime, kRuntime},
                                 {kConstant, kRuntime, kConstant}});
  if (!form.is_float()) return choices;
  choices.insert(choices.end(), {{kRuntime, kFp16, kFp16},
                                 {kRuntime, kFp16, kFp16},
                                 {kRuntime, kFp16, kConstant},
                                 {kRuntime, kConstant, kFp16},
                                 {kFp16, kRuntime, kConstant}});
  for (const Source missing : menu.without_bias) choices.push_back({kRuntime, kFp16, missing});
  return choices;
}

Variant ChooseVariant(Choice& choose, const Form& form, const std::vector<Sources>& sources) {
  Variant variant = {choose.level(), form};
  variant.fill = choose.Of({Fill::kMixed, Fill::kExact, Fill::kMixed, Fill::kExact, Fill::kMixed,
                            Fill::kMixed, Fill::kSaturating});
  variant.activation = choose.Of({kTfLiteActNone, kTfLiteActRelu, kTfLiteActNone, kTfLiteActRelu6,
                                  kTfLiteActNone, kTfLiteActReluN1To1});
  variant.sources = choose.Of(sources);
  return variant;
}

struct Contents {
  Data input;
  Data weights;
  Data bias;
  Scaling output;
};

// Only a few dozen weights of each sum are not 0. That keeps the sum of magnitudes far below 2,048,
// and most quantized outputs at scale 1. Under a narrow clamp there are fewer still.
Contents ExactContents(int terms, bool clamped) {
  const double products = clamped ? 4 : 48;
  return {Data::Integers(-3, 4), Data::Integers(-2, 2, std::min(1.0, products / terms)),
          Data::Integers(-2, 3)};
}

Contents SameSignContents(const Form& form, int terms) {
  // From 400 terms on, these sums pass 2,048, where fp16 starts to skip whole numbers.
  if (form.is_float()) return {Data::Integers(0, 7), Data::Integers(0, 3), Data::Integers(-2, 3)};
  // Two products of codes this large overflow int16.
  const double weight = WeightsFor(terms, 4).highest;
  return {Data::Uniform(3, 7.5), Data::Uniform(weight / 2, weight), Data::Uniform(-2, 3)};
}

Contents ScaledFloats(double factor) {
  return {Data::Uniform(-factor, factor), Data::Uniform(-factor, factor),
          Data::Uniform(-factor * factor, factor * factor)};
}

Contents ContentsOf(const Variant& variant, int terms) {
  const double spread = variant.activation == kTfLiteActReluN1To1 ? 1 : 4;
  Contents mixed = {Data(), WeightsFor(terms, spread), Data::Uniform(-spread / 2, spread * 0.75)};
  const auto stretched = [&mixed](double factor) {
    mixed.output = Scaling::Stretched(factor);
    return mixed;
  };
  const bool float_output = variant.form.input == kTfLiteFloat32;
  switch (variant.fill) {
    case Fill::kMixed:
      break;
    case Fill::kExact:
      return ExactContents(terms, variant.activation > kTfLiteActRelu);
    case Fill::kZeroMean:
      return {Data::Uniform(-6, 6), mixed.weights, Data::Uniform(-1, 1)};
    case Fill::kSameSign:
      return SameSignContents(variant.form, terms);
    case Fill::kSaturating:
      return stretched(0.5);
    case Fill::kHuge:
      return float_output ? ScaledFloats(1e17) : stretched(0x1p-9);
    case Fill::kTiny:
      return float_output ? ScaledFloats(1e-17) : stretched(0x1p9);
    case Fill::kUneven:
      mixed.input = Data::Among({1e4, -3e3, 1, -1, 0.5, 1e-4, -2e-4, 0, 0, 0});
      break;
  }
  return mixed;
}

Scaling WeightScaling(const Form& form, int channel_dimension) {
  if (form.scales == WeightScales::kPerChannel) return Scaling::PerChannel(channel_dimension);
  return form.scales == WeightScales::kSymmetric ? Scaling::Symmetric() : Scaling();
}

TensorRecipe WeightsRecipe(const Variant& variant, const Layer& layer, Data data) {
  const Source source = variant.sources.weights;
  if (source == Source::kSparse || source == Source::kSparseDirect) data.density *= 0.5;
  // Off centre, so that the zero point is far from the middle code.
  if (variant.form.scales == WeightScales::kAsymmetric && variant.fill == Fill::kMixed) {
    data.lowest *= 0.75;
  }
  return {"w",
          variant.form.weights,
          layer.weights,
          source,
          std::move(data),
          WeightScaling(variant.form, layer.channel_dimension),
          variant.sparse_block};
}

}  // namespace

std::vector<std::pair<Variant, Choice>> CrossedVariants(const CaseList& cases, const Menu& menu) {
  std::vector<std::pair<Variant, Choice>> crossed;
  for (size_t i = 0; i < menu.forms.size(); ++i) {
    const auto& [form, count] = menu.forms[i];
    const std::vector<Sources> sources = SourceChoices(form, menu);
    for (Choice choose : Combinations(cases, 1 + count / 25, count, 3 * count)) {
      // Skipping parameters gives each form combinations of its own.
      for (size_t skipped = 0; skipped < i; ++skipped) choose.Flag();
      const Variant variant = ChooseVariant(choose, form, sources);
      crossed.emplace_back(variant, choose);
    }
  }
  return crossed;
}

std::vector<Variant> SpecialShapeVariants(const Menu& menu) {
  std::vector<Variant> variants;
  for (const auto& [form, count] : menu.forms) {
    const Level level = IsCommon(form) ? Level::kStandard : Level::kDeep;
    variants.push_back({Level::kStandard, form, Fill::kMixed});
    variants.push_back({level, form, Fill::kExact});
    variants.push_back({level, form, Fill::kMixed, kTfLiteActRelu6});
    variants.push_back({Level::kDeep, form, Fill::kMixed, kTfLiteActReluN1To1});
  }
  return variants;
}

std::vector<Variant> LargeShapeVariants(const Menu& menu) {
  std::vector<Variant> variants;
  for (const auto& [form, count] : menu.forms) {
    variants.push_back({IsCommon(form) ? Level::kStandard : Level::kDeep, form, Fill::kZeroMean});
    if (!IsCommon(form)) continue;
    variants.push_back({Level::kStandard, form, Fill::kExact});
    variants.push_back({Level::kStandard, form, Fill::kSameSign});
  }
  return variants;
}

std::vector<Variant> RareVariants(const Menu& menu) {
  std::vector<Variant> variants;
  for (const auto& [form, count] : menu.forms) {
    if (!IsCommon(form)) continue;
    for (const Fill fill : {Fill::kHuge, Fill::kTiny, Fill::kUneven}) {
      variants.push_back({Level::kStandard, form, fill});
    }
    // DENSIFY takes no uint8, and would fill in 0, not the zero point.
    if (form.scales != WeightScales::kAsymmetric) {
      variants.emplace_back(Variant{Level::kStandard, form}).sources.weights = Source::kSparse;
    }
    if (form.is_float()) variants.emplace_back().left_over_quantization = true;
  }
  return variants;
}

void AddLayer(CaseList& cases, const Variant& variant, const Layer& layer) {
  if (variant.level > cases.level()) return;
  const Form& form = variant.form;
  const Contents contents = ContentsOf(variant, layer.terms);
  std::vector<TensorRecipe> inputs = {
      Input("in", form.input, layer.input).From(variant.sources.input).Holding(contents.input),
      WeightsRecipe(variant, layer, contents.weights),
      Input("bias", form.bias, {layer.weights[layer.channel_dimension]})
          .From(variant.sources.bias)
          .Holding(contents.bias)
          .Scaled(Scaling::Bias(1))};
  OutputRecipe output = {form.input, contents.output};
  if (variant.left_over_quantization) {
    for (TensorRecipe& input : inputs) input.scaling = Scaling::LeftOver();
    output.scaling = Scaling::LeftOver();
  }
  if (!layer.requested_output.empty()) {
    inputs = {Ints("shape", layer.requested_output), inputs[1], inputs[0], inputs[2]};
  }
  if (variant.fill >= Fill::kHuge) {
    cases.AddExtreme(variant.level, layer.options, std::move(inputs), {output});
  } else {
    cases.Add(variant.level, layer.options, std::move(inputs), {output});
  }
}

Data WeightsFor(int terms, double spread) {
  // Default data has an RMS of 3.8, and uniform weights one of 0.58 times their limit.
  const double limit = spread / (2.2 * std::sqrt(terms));
  return Data::Uniform(-limit, limit);
}

}  // namespace delcheck::linear
