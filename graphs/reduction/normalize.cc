
#include "graphs/families.h"
#include "graphs/reduction/choices.h"

namespace delcheck::reduction {

void AddL2NormalizationCases(CaseList& cases) {
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8}) {
    // The output's quantization is fixed by the operator.
    const OutputRecipe output = {type, Scaling::Given(1.0 / 128, type == kTfLiteUInt8 ? 128 : 0)};
    for (Choice choose : Rows(cases, type == kTfLiteFloat32 ? 55 : 30)) {
      const Shape shape = ChooseShape(choose);
      const Data data = choose.Of(
          {Data(), Data::Uniform(-0.2, 0.1), Data::Uniform(-20, 30), Data::Integers(-3, 4, 0.3)});
      cases.Add(choose.level(), {},
                {Input("in", type, shape).Holding(data).From(ChooseSource(choose))}, {output});
    }
    cases.Add(Level::kStandard, {}, {Input("in", type, {4, 512})}, {output});
    cases.Add(Level::kStandard, {}, {Input("in", type, {2, 5}).Holding(Data::Given({0}))},
              {output});
  }
  // The first has a norm below the least that the operator divides by.
  for (const Data& data : {Data::Uniform(-1e-8, 2e-8), Data::Uniform(-1e15, 2e15)}) {
    cases.AddExtreme(Level::kStandard, {}, {Input("in", kTfLiteFloat32, {3, 5}).Holding(data)},
                     {{kTfLiteFloat32}});
  }
}

void AddLocalResponseCases(CaseList& cases) {
  for (Choice choose : Rows(cases, 90)) {
    const Shape shape = {choose.Of({1, 2}), choose.Of({3, 1, 4}), choose.Of({2, 5, 1}),
                         choose.Of({8, 1, 3, 5, 7, 16, 33})};
    // Real kernels have special paths for a beta of 1 and of 1/2.
    const TfLiteLocalResponseNormParams params = {
        choose.Of({2, 0, 1, 5, 40}), choose.Of({1.0F, 2.0F, 0.25F}),
        choose.Of({0.1F, 1.0F, 0.03F, 4.0F}), choose.Of({0.75F, 0.5F, 1.0F, 0.25F, 1.5F})};
    cases.Add(choose.level(), params,
              {Input("in", kTfLiteFloat32, shape).From(ChooseSource(choose))}, {{kTfLiteFloat32}});
  }
  // As in AlexNet.
  cases.Add(Level::kStandard, TfLiteLocalResponseNormParams{2, 1, 2e-5F, 0.75F},
            {Input("in", kTfLiteFloat32, {1, 6, 6, 96}).Holding(Data::Uniform(0, 90))},
            {{kTfLiteFloat32}});
}

}  // namespace delcheck::reduction
