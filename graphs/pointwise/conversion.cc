// Cases for operators that change how numbers are stored.
#include <utility>
#include <vector>

#include "graphs/families.h"
#include "graphs/pointwise/elementwise.h"

namespace delcheck::pointwise {
namespace {

Variant Conversion(Storage from, Storage to, int count) {
  Variant variant(from, {"in"}, count);
  variant.count = count;
  variant.outputs = {{to.type, ScalingOf(to)}};
  return variant;
}

// A scale for each index of the first, the last or a middle dimension.
Scaling AlongSomeAxis(const Shape& shape, Choice& choose) {
  return Scaling::PerChannel(choose.Of({0, static_cast<int>(shape.size()) - 1, 1}));
}

void AddPerChannelInputs(CaseList& cases, TfLiteType type, const std::vector<Source>& sources,
                         int count) {
  for (Choice choose : Combinations(cases, 1, count, 3 * count)) {
    const Sizes sizes(choose);
    const Shape shape = sizes(choose.Of({"bhwc", "wc", "hwc"}));
    const Scaling scaling = AlongSomeAxis(shape, choose);
    cases.Add(choose.level(), Options(),
              {Input("in", type, shape).Scaled(scaling).From(choose.Of(sources))}, {{}});
  }
}

void AddPerChannelOutputs(CaseList& cases, TfLiteType type) {
  for (Choice choose : Combinations(cases, 0, 6, 18)) {
    const Sizes sizes(choose);
    const Shape shape = sizes(choose.Of({"bhwc", "wc", "hwc"}));
    Scaling scaling = AlongSomeAxis(shape, choose);
    scaling.scale = 8;  // The finest channel gets a ninth of this, and still holds most values.
    cases.Add(choose.level(), Options(), {Input("in", kTfLiteFloat32, shape)}, {{type, scaling}});
  }
}

void DequantizeCases(CaseList& cases) {
  for (const auto& [storage, count] :
       {std::pair{kInt8, 48}, {kUInt8, 32}, {kInt16, 16}, {kFloat16, 24}}) {
    const Variant variant = Conversion(storage, kFloat32, count);
    AddUnaryCases(cases, variant);
    AddSweep(cases, Level::kStandard, variant, -5, 7.5);
  }
  AddPerChannelInputs(cases, kTfLiteInt8, {Source::kRuntime, Source::kConstant}, 16);
  AddPerChannelInputs(cases, kTfLiteInt4, {Source::kConstant}, 6);
  cases.AddExtreme(Level::kStandard, Options(),
                   {Input("in", kTfLiteFloat16, {3, 7})
                        .Holding(Data::Given({65504, -65504, 0x1p-14, 0x1p-24, -0x1.8p-20, 0, 1}))},
                   {{}});
}

// Halves of a step, and values far past both ends of the codes.
void AddQuantizeEdges(CaseList& cases, Storage to) {
  const int zero_point = to.type == kTfLiteInt16 ? 0 : 3;
  const std::vector<double> edges = {0.125, -0.125, 0.375, -0.375, 0.625, 0.12,  0.13, 31,
                                     -32.9, 64,     -64,   8200,   -8200, 17000, -5e4};
  cases.Add(Level::kStandard, Options(),
            {Input("in", kTfLiteFloat32, {3, static_cast<int>(edges.size())})
                 .Holding(Data::Given(edges))},
            {{to.type, Scaling::Given(0.25, zero_point)}});
}

// At a model's ends, int8 and uint8 swap with nothing but a shift of 128.
void AddSignFlip(CaseList& cases, Storage from, Storage to) {
  const int shift = to.type == kTfLiteInt8 ? -128 : 128;
  const int zero_point = from.type == kTfLiteInt8 ? -21 : 107;
  Variant variant = Conversion(from, to, 0);
  variant.inputs[0].scaling = Scaling::Given(0.05, zero_point);
  variant.outputs[0].scaling = Scaling::Given(0.05, zero_point + shift);
  AddSweep(cases, Level::kStandard, variant, -5, 7.5);
}

void QuantizeCases(CaseList& cases) {
  for (const auto& [storage, count] : {std::pair{kInt8, 48}, {kUInt8, 32}, {kInt16, 16}}) {
    const Variant variant = Conversion(kFloat32, storage, count);
    AddUnaryCases(cases, variant);
    AddQuantizeEdges(cases, storage);
  }
  const std::vector<std::pair<Storage, Storage>> requantizations = {
      {kInt8, kInt8},  {kInt8, kUInt8},  {kInt8, kInt16}, {kUInt8, kUInt8},
      {kUInt8, kInt8}, {kInt16, kInt16}, {kInt16, kInt8}};
  for (const auto& [from, to] : requantizations) {
    Variant variant = Conversion(from, to, from.type == to.type ? 24 : 16);
    variant.outputs.push_back({to.type, Scaling::Stretched(3)});
    AddUnaryCases(cases, variant);
    AddSweep(cases, Level::kStandard, variant, -5, 7.5);
    AddOddOutputScales(cases, variant);
  }
  AddPerChannelOutputs(cases, kTfLiteInt8);
  AddPerChannelOutputs(cases, kTfLiteInt16);
  AddSignFlip(cases, kInt8, kUInt8);
  AddSignFlip(cases, kUInt8, kInt8);
}

// Numbers that both types hold, with fractions and negatives where they can. Zeros matter to bool.
Data CastData(Storage from, Storage to) {
  if (from.type == kTfLiteBool) return Data::Uniform(0, 1);
  const bool is_unsigned = from.type == kTfLiteUInt8 || to.type == kTfLiteUInt8;
  const bool is_signed_byte = from.type == kTfLiteInt8 || to.type == kTfLiteInt8;
  if (is_unsigned) return Data::Uniform(0, is_signed_byte ? 127 : 255, 0.8);
  if (to.type == kTfLiteBool) return Data::Uniform(-2, 3, 0.6);
  return is_signed_byte ? Data::Uniform(-128, 127, 0.8) : Data::Uniform(-3000, 4000, 0.8);
}

void AddCast(CaseList& cases, Storage from, Storage to) {
  const auto is_common = [](Storage storage) {
    return storage.type == kTfLiteFloat32 || storage.type == kTfLiteInt32;
  };
  const int count = is_common(from) || is_common(to) ? 5 : 1;
  const bool is_first = to.type == (from.type == kTfLiteFloat32 ? kTfLiteInt32 : kTfLiteFloat32);
  for (Choice choose : Combinations(cases, is_first ? 1 : 0, count, 3 * count)) {
    const Sizes sizes(choose);
    const Shape shape = sizes(choose.Of(ShapePatterns()));
    const Source source = choose.Of({Source::kRuntime, Source::kRuntime, Source::kRuntime,
                                     Source::kConstant, Source::kRuntime});
    cases.Add(choose.level(), TfLiteCastParams{from.type, to.type},
              {Input("in", from.type, shape)
                   .Holding(CastData(from, to))
                   .Scaled(Scaling::None())
                   .From(source)},
              {{to.type, Scaling::None()}});
  }
}

void CastCases(CaseList& cases) {
  const std::vector<Storage> storages = {kInt32,     kFloat32,    kPlainUInt8, kBool,
                                         kPlainInt8, kPlainInt16, kInt64,      kFloat16};
  for (const Storage from : storages) {
    for (const Storage to : storages) {
      if (from.type != to.type) AddCast(cases, from, to);
    }
  }
  // Integers that a float32 must round, and that a narrower type must wrap.
  const Data wide = Data::Given({16777217, -16777219, 2000000001, 256, -129, 32768, 65537});
  for (const TfLiteType to :
       {kTfLiteFloat32, kTfLiteInt64, kTfLiteInt16, kTfLiteUInt8, kTfLiteBool}) {
    cases.AddExtreme(Level::kStandard, TfLiteCastParams{kTfLiteInt32, to},
                     {Input("in", kTfLiteInt32, {3, 7}).Holding(wide)}, {{to, Scaling::None()}});
  }
}

}  // namespace

std::vector<CaseSource> ConversionCases() {
  return {{kTfLiteBuiltinDequantize, DequantizeCases},
          {kTfLiteBuiltinQuantize, QuantizeCases},
          {kTfLiteBuiltinCast, CastCases}};
}

}  // namespace delcheck::pointwise
