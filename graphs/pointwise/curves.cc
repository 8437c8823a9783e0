// Cases for smooth functions of one tensor.
#include <vector>

#include "graphs/families.h"
#include "graphs/pointwise/elementwise.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck::pointwise {
namespace {

// `ranges` replaces the usual data, and each is swept too.
Variant Curve(Storage storage, int weight, const std::vector<Range>& ranges) {
  Variant variant(storage, {"in"}, weight);
  variant.inputs[0].data.clear();
  for (const Range& range : ranges) {
    variant.inputs[0].data.push_back(Data::Uniform(range.lowest, range.highest));
  }
  return variant;
}

void AddCurveCases(CaseList& cases, const Variant& variant) {
  AddUnaryCases(cases, variant);
  // An int16 sweep is large, so the standard level has only one.
  const bool is_large = variant.storage.type == kTfLiteInt16;
  Level level = variant.storage.type == kTfLiteInt8 ? Level::kQuick : Level::kStandard;
  for (const Data& data : variant.inputs[0].data) {
    AddSweep(cases, level, variant, data.lowest, data.highest);
    level = is_large ? Level::kDeep : Level::kStandard;
  }
  AddOddOutputScales(cases, variant);
}

CaseAdder CurvesOf(const std::vector<Storage>& storages, int weight,
                   const std::vector<Range>& ranges) {
  return [=](CaseList& cases) {
    for (const Storage storage : storages) AddCurveCases(cases, Curve(storage, weight, ranges));
  };
}

// The bend, the part that is nearly straight, and the flat tails.
std::vector<Range> ActivationRanges() { return {{-5, 7.5}, {-0.6, 0.4}, {-20, 16}, {-3.5, 2}}; }

// The specification fixes the output's quantization: 8-bit codes span [lowest, 1), int16 [-1, 1).
void AddSigmoidCases(CaseList& cases, double lowest) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16, kFloat16}) {
    Variant variant = Curve(storage, 72, ActivationRanges());
    const double scale = (1 - lowest) / 256;
    const auto zero_point = static_cast<int64_t>(-lowest / scale);
    if (storage.type == kTfLiteInt8)
      variant.outputs[0].scaling = Scaling::Given(scale, zero_point - 128);
    if (storage.type == kTfLiteUInt8)
      variant.outputs[0].scaling = Scaling::Given(scale, zero_point);
    if (storage.type == kTfLiteInt16) variant.outputs[0].scaling = Scaling::Given(0x1p-15, 0);
    AddCurveCases(cases, variant);
    if (storage.type != kTfLiteInt16) continue;
    // The input scale of LSTM gates, for which there are kernels that need no multiplier.
    variant.inputs[0].scaling = Scaling::Given(0x1p-12, 0);
    AddSweep(cases, Level::kStandard, variant, -8, 8);
  }
}

void LogisticCases(CaseList& cases) { AddSigmoidCases(cases, 0); }
void TanhCases(CaseList& cases) { AddSigmoidCases(cases, -1); }

void GeluCases(CaseList& cases) {
  for (const Storage storage : {kFloat32, kInt8, kUInt8, kInt16, kFloat16}) {
    Variant variant = Curve(storage, 40, ActivationRanges());
    variant.options = {TfLiteGeluParams{false}, TfLiteGeluParams{true}};
    AddCurveCases(cases, variant);
  }
}

// Each range starts over half an 8-bit step above 0, so that no input is rounded to the pole.
CaseAdder PositiveCurves(int weight) {
  return CurvesOf({kFloat32, kInt8, kInt16}, weight,
                  {{0.1, 7.5}, {0.5, 1.5}, {0.002, 0.2}, {4, 900}});
}

void SqrtCases(CaseList& cases) {
  PositiveCurves(32)(cases);
  // A root that is computed as x * rsqrt(x) is NaN at 0.
  cases.Add(Level::kStandard, Options(),
            {Input("in", kTfLiteFloat32, {3, 7}).Holding(Data::Given({0, 1, 4, 0.25, 2}))}, {{}});
}

}  // namespace

std::vector<CaseSource> CurveCases() {
  const CaseAdder waves = CurvesOf({kFloat32, kFloat16}, 32, {{-5, 7.5}, {-0.6, 0.4}, {-100, 90}});
  return {{kTfLiteBuiltinLogistic, LogisticCases},
          {kTfLiteBuiltinTanh, TanhCases},
          {kTfLiteBuiltinHardSwish, CurvesOf({kFloat32, kInt8, kUInt8}, 64, ActivationRanges())},
          {kTfLiteBuiltinElu, CurvesOf({kFloat32, kInt8}, 40, ActivationRanges())},
          {kTfLiteBuiltinGelu, GeluCases},
          {kTfLiteBuiltinExp,
           CurvesOf({kFloat32, kInt8, kInt16}, 40, {{-4, 2.5}, {-0.6, 0.4}, {-10, 0}, {-9, 10}})},
          {kTfLiteBuiltinLog, PositiveCurves(40)},
          {kTfLiteBuiltinSqrt, SqrtCases},
          {kTfLiteBuiltinRsqrt, PositiveCurves(48)},
          {kTfLiteBuiltinSin, waves},
          {kTfLiteBuiltinCos, waves},
          {kTfLiteBuiltinSquare, CurvesOf({kFloat32}, 32, ActivationRanges())}};
}

}  // namespace delcheck::pointwise
