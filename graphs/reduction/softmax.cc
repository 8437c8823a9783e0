#include <vector>

#include "graphs/families.h"
#include "graphs/reduction/choices.h"

namespace delcheck::reduction {
namespace {

bool IsLog(const CaseList& cases) { return cases.op() == kTfLiteBuiltinLogSoftmax; }

// The output's quantization is fixed by the operator.
std::vector<OutputRecipe> OutputOf(const CaseList& cases, TfLiteType type) {
  if (type == kTfLiteInt16) return {{type, Scaling::Given(0x1p-15, 0)}};
  const int lowest_code = type == kTfLiteInt8 ? -128 : 0;
  return {{type, IsLog(cases) ? Scaling::Given(1.0 / 16, lowest_code + 255)
                              : Scaling::Given(1.0 / 256, lowest_code)}};
}

Options WithBeta(const CaseList& cases, float beta) {
  return IsLog(cases) ? Options() : Options(TfLiteSoftmaxParams{beta});
}

void AddCrossedCases(CaseList& cases, TfLiteType type, int count) {
  for (Choice choose : Rows(cases, count)) {
    const Shape shape = ChooseShape(choose);
    const float beta = choose.Of({1.0F, 0.5F, 1.0F, 2.0F, 1.0F, 0.1F});
    // Without the maximum subtracted, the large logits overflow fp16 and the negative ones vanish.
    const Data data = choose.Of({Data(), Data::Uniform(-1, 1.5), Data::Uniform(-2, 3),
                                 Data::Uniform(20, 26), Data::Uniform(-30, -25)});
    cases.Add(choose.level(), WithBeta(cases, beta),
              {Input("in", type, shape).Holding(data).From(ChooseSource(choose))},
              OutputOf(cases, type));
  }
}

void AddSpecialCases(CaseList& cases, TfLiteType type) {
  const auto add = [&](const Shape& shape, const Data& data) {
    cases.Add(Level::kStandard, WithBeta(cases, 1), {Input("in", type, shape).Holding(data)},
              OutputOf(cases, type));
  };
  add({1, 1001}, Data::Uniform(-20, 12));  // A classifier's last layer.
  add({2, 4, 24, 24}, Data());             // Attention.
  add({3, 8}, Data::Given({2}));           // All equal.
  add({2, 600}, Data::Given({2}));         // A sum of exponentials that needs 10 integer bits.
  add({4, 6}, Data::Among({-40, -40, 0, 1.5}));  // Masked logits.
  add({2, 1, 2, 1, 2, 1, 2, 3}, Data());
}

void AddExtremeCases(CaseList& cases) {
  for (const Data& data : {Data::Uniform(1000, 1004), Data::Uniform(-1004, -1000),
                           Data::Given({0, -1e9, 1, -1e9, 2}), Data::Given({0, -kInf, 1, 3, 2})}) {
    cases.AddExtreme(Level::kStandard, WithBeta(cases, 1),
                     {Input("in", kTfLiteFloat32, {3, 5}).Holding(data)}, {{kTfLiteFloat32}});
  }
}

}  // namespace

void AddSoftmaxCases(CaseList& cases) {
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8}) {
    AddCrossedCases(cases, type, (type == kTfLiteFloat32 ? 110 : 75) / (IsLog(cases) ? 2 : 1));
    AddSpecialCases(cases, type);
  }
  AddExtremeCases(cases);
  if (IsLog(cases)) return;
  AddCrossedCases(cases, kTfLiteInt16, 40);
  AddSpecialCases(cases, kTfLiteInt16);
  AddCrossedCases(cases, kTfLiteFloat16, 20);
  for (Choice choose : Rows(cases, 8)) {
    cases.Add(choose.level(), WithBeta(cases, 1), {Input("in", kTfLiteInt8, ChooseShape(choose))},
              {{kTfLiteInt16, Scaling::Given(0x1p-16, -32768)}});
  }
}

}  // namespace delcheck::reduction
