#include <algorithm>
#include <vector>

#include "graphs/families.h"
#include "graphs/reduction/choices.h"

namespace delcheck::reduction {
namespace {

struct Extent {
  int height;
  int width;
};

TfLitePoolParams Pooling(Extent filter, Extent stride, TfLitePadding padding = kTfLitePaddingValid,
                         TfLiteFusedActivation activation = kTfLiteActNone) {
  return {padding, stride.width, stride.height, filter.width, filter.height, activation};
}

// The real kernels take the output to be quantized as the input is.
std::vector<OutputRecipe> Alike(TfLiteType type) { return {{type, Scaling::LikeInput(0)}}; }

// A maximum seldom falls below a clamp, and a mean seldom leaves one, unless the data sees to it.
Data ChooseData(Choice& choose, TfLiteFusedActivation activation) {
  const Data data = choose.Of({Data(), Data::Integers(-9, 12), Data::Uniform(-9, -0.5),
                               Data::Uniform(-30, 12), Data::Uniform(-12, 24)});
  const bool clamps_all = data.highest < 0 && activation != kTfLiteActReluN1To1;
  return activation != kTfLiteActNone && clamps_all ? Data::Uniform(-24, 9) : data;
}

void AddCrossedCases(CaseList& cases, TfLiteType type, int count) {
  for (Choice choose : Rows(cases, count)) {
    const auto filter =
        choose.Of<Extent>({{2, 2}, {3, 3}, {1, 1}, {2, 3}, {3, 1}, {1, 4}, {5, 5}, {4, 2}, {3, 4}});
    const auto stride = choose.Of<Extent>({{2, 2}, {1, 1}, {1, 2}, {2, 1}, {3, 3}, {3, 2}});
    const TfLitePadding padding = choose.Of({kTfLitePaddingValid, kTfLitePaddingSame});
    const TfLiteFusedActivation activation = choose.Of(
        {kTfLiteActNone, kTfLiteActRelu, kTfLiteActRelu6, kTfLiteActReluN1To1, kTfLiteActNone});
    auto image = choose.Of<Extent>({{6, 8}, {5, 7}, {7, 4}, {9, 10}, {3, 3}, {1, 6}, {2, 1}});
    if (padding == kTfLitePaddingValid) {
      image = {std::max(image.height, filter.height), std::max(image.width, filter.width)};
    }
    const Shape shape = {choose.Of({1, 2, 1, 3}), image.height, image.width,
                         ChooseChannels(choose)};
    const Data data = ChooseData(choose, activation);
    cases.Add(choose.level(), Pooling(filter, stride, padding, activation),
              {Input("in", type, shape).Holding(data).From(ChooseSource(choose))}, Alike(type));
  }
}

void AddSpecialCases(CaseList& cases, TfLiteType type) {
  const auto add = [&](const TfLitePoolParams& params, const TensorRecipe& input) {
    cases.Add(Level::kStandard, params, {input}, Alike(type));
  };
  // Global pooling, which backends rewrite as a reduction.
  for (const Shape& shape : {Shape{1, 7, 7, 32}, Shape{2, 4, 6, 5}, Shape{1, 25, 5, 64}}) {
    const Extent whole = {shape[1], shape[2]};
    add(Pooling(whole, {1, 1}), Input("in", type, shape));
    add(Pooling(whole, whole, kTfLitePaddingSame, kTfLiteActReluN1To1), Input("in", type, shape));
  }
  // More elements than a 16-bit accumulator takes, and one-hot data in which each one shows.
  add(Pooling({24, 24}, {8, 8}), Input("in", type, {1, 32, 24, 3}).Holding(Data::Uniform(5, 7)));
  add(Pooling({16, 16}, {4, 4}),
      Input("in", type, {1, 20, 24, 5}).Holding(Data::Integers(90, 120, 0.01)));
  // Enough results for the statistics, and more channels than one tile holds.
  add(Pooling({3, 3}, {2, 2}, kTfLitePaddingSame), Input("in", type, {1, 28, 30, 24}));
  add(Pooling({6, 7}, {1, 1}), Input("in", type, {2, 12, 14, 12}).Holding(Data::Uniform(-4, 4)));
  add(Pooling({2, 2}, {2, 2}), Input("in", type, {1, 4, 4, 300}));
  if (type != kTfLiteFloat32) return;
  add(Pooling({2, 2}, {2, 2}), Input("in", type, {1, 4, 6, 3}).Scaled(Scaling::LeftOver()));
  for (const Data& data : {Data::Uniform(-3e18, 1e18), Data::Uniform(-1e-17, 2e-17)}) {
    cases.AddExtreme(Level::kStandard, Pooling({2, 3}, {1, 2}, kTfLitePaddingSame),
                     {Input("in", type, {1, 4, 5, 3}).Holding(data)}, Alike(type));
  }
}

}  // namespace

void AddPoolCases(CaseList& cases) {
  AddCrossedCases(cases, kTfLiteFloat32, 120);
  AddSpecialCases(cases, kTfLiteFloat32);
  if (cases.op() == kTfLiteBuiltinL2Pool2d) return;
  for (const TfLiteType type : {kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}) {
    AddCrossedCases(cases, type, type == kTfLiteInt16 ? 50 : 95);
    AddSpecialCases(cases, type);
  }
}

}  // namespace delcheck::reduction
