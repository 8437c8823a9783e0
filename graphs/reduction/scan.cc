
#include "graphs/families.h"
#include "graphs/reduction/choices.h"

namespace delcheck::reduction {
namespace {

void AddArgCase(CaseList& cases, Level level, const TensorRecipe& input, const TensorRecipe& axis,
                TfLiteType index_type) {
  // ARG_MIN's options have the same layout.
  cases.Add(level, TfLiteArgMaxParams{index_type}, {input, axis}, {{index_type}});
}

TensorRecipe ChooseAxisOperand(Choice& choose, const Shape& shape) {
  const int axis = ChooseAxis(choose, shape);
  TensorRecipe recipe = choose.Flag() ? Ints("axis", {axis}) : IntScalar("axis", axis);
  return recipe.From(ChooseParameterSource(choose));
}

}  // namespace

void AddArgCases(CaseList& cases) {
  for (const TfLiteType type :
       {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt32, kTfLiteBool}) {
    const int count = type == kTfLiteFloat32 ? 70 : (IsCoded(type) ? 40 : 15);
    for (Choice choose : Rows(cases, count)) {
      const Shape shape = ChooseShape(choose);
      // Few distinct values make ties, which go to the first index.
      const Data data = choose.Of({Data(), Data::Integers(0, 2), Data::Uniform(-9, -1), Data()});
      const TensorRecipe input =
          Input("in", type, shape).Holding(type == kTfLiteBool ? Data() : data);
      TensorRecipe axis = ChooseAxisOperand(choose, shape);
      if (choose.Index(6) == 5) axis.type = kTfLiteInt64;
      AddArgCase(cases, choose.level(), input, axis, choose.Of({kTfLiteInt32, kTfLiteInt64}));
    }
    // Indices that neither a byte nor fp16 holds, and the last layer of a segmentation model.
    for (const Shape& shape : {Shape{6, 3000}, Shape{1, 16, 16, 21}}) {
      AddArgCase(cases, Level::kStandard, Input("in", type, shape), IntScalar("axis", -1),
                 kTfLiteInt32);
    }
  }
}

void AddCumsumCases(CaseList& cases) {
  for (const TfLiteType type : {kTfLiteFloat32, kTfLiteInt32, kTfLiteInt64}) {
    for (Choice choose : Rows(cases, type == kTfLiteFloat32 ? 90 : 25)) {
      const Shape shape = ChooseShape(choose);
      const TfLiteCumsumParams params = {choose.Flag(), choose.Flag()};
      const Data data = choose.Of({Data(), Data::Integers(-9, 12), Data()});
      const TensorRecipe input = Input("in", type, shape).Holding(data).From(ChooseSource(choose));
      cases.Add(choose.level(), params, {input, ChooseAxisOperand(choose, shape)}, {{type}});
    }
    // Longer than one block of a parallel scan.
    cases.Add(Level::kStandard, TfLiteCumsumParams{},
              {Input("in", type, {2, 1100}).Holding(Data::Integers(-1, 2)), IntScalar("axis", 1)},
              {{type}});
  }
}

}  // namespace delcheck::reduction
