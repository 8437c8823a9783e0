#include <utility>
#include <vector>

#include "graphs/families.h"
#include "graphs/reduction/choices.h"

namespace delcheck::reduction {
namespace {

// RESIZE_NEAREST_NEIGHBOR's options have the same layout.
using Alignment = TfLiteResizeBilinearParams;
constexpr Alignment kPlain = {false, false};
constexpr Alignment kAlignCorners = {true, false};
constexpr Alignment kHalfPixel = {false, true};

struct Stretch {
  int from;
  int to;
};

// Whole factors, which backends rewrite as other operators; fractions; shrinking; single pixels.
Stretch ChooseStretch(Choice& choose) {
  return choose.Of<Stretch>({{3, 6},
                             {4, 8},
                             {2, 8},
                             {2, 6},
                             {5, 5},
                             {3, 5},
                             {4, 7},
                             {5, 9},
                             {6, 3},
                             {7, 4},
                             {9, 2},
                             {1, 4},
                             {5, 1}});
}

// The real kernels take the output to be quantized as the input is.
void Add(CaseList& cases, Level level, const Alignment& alignment, const TensorRecipe& input,
         const TensorRecipe& size) {
  cases.Add(level, alignment, {input, size}, {{input.type, Scaling::LikeInput(0)}});
}

void AddCrossedCases(CaseList& cases, TfLiteType type, int count) {
  std::vector<Alignment> alignments = {kPlain, kHalfPixel, kAlignCorners};
  if (cases.op() == kTfLiteBuiltinResizeNearestNeighbor) alignments.push_back({true, true});
  for (Choice choose : Rows(cases, count)) {
    const Alignment alignment = choose.Of(alignments);
    const Stretch rows = ChooseStretch(choose);
    const Stretch columns = ChooseStretch(choose);
    const Shape shape = {choose.Of({1, 2, 1}), rows.from, columns.from, ChooseChannels(choose)};
    const Data data = choose.Of({Data(), Data(), Data::Integers(-30, 50)});
    const TensorRecipe input = Input("in", type, shape).Holding(data).From(ChooseSource(choose));
    Add(cases, choose.level(), alignment, input,
        Ints("size", {rows.to, columns.to}).From(ChooseParameterSource(choose)));
  }
}

void AddSpecialCases(CaseList& cases, TfLiteType type) {
  const auto add = [&](const Alignment& alignment, const TensorRecipe& input, int height,
                       int width) {
    Add(cases, Level::kStandard, alignment, input, Ints("size", {height, width}));
  };
  for (const Alignment& alignment : {kPlain, kHalfPixel, kAlignCorners}) {
    // Equal factors of 2 and 8 have kernels of their own.
    add(alignment, Input("in", type, {1, 5, 7, 8}), 10, 14);
    add(alignment, Input("in", type, {1, 2, 3, 8}), 16, 24);
    add(alignment, Input("in", type, {2, 3, 4, 5}), 3, 4);
    add(alignment, Input("in", type, {1, 1, 1, 6}), 9, 9);
    add(alignment, Input("in", type, {1, 2, 24, 3}), 3, 37);
  }
  // The last layer of a segmentation model, and a stretch along which a rounded scale drifts.
  add(kAlignCorners, Input("in", type, {1, 9, 9, 5}), 33, 33);
  add(kAlignCorners, Input("in", type, {1, 1, 2, 1}).Holding(Data::Given({-5, 7})), 1, 700);
}

}  // namespace

void AddResizeCases(CaseList& cases) {
  const int share = cases.op() == kTfLiteBuiltinResizeBilinear ? 10 : 7;
  for (const auto& [type, count] : {std::pair{kTfLiteFloat32, 14}, std::pair{kTfLiteInt8, 9},
                                    std::pair{kTfLiteUInt8, 7}, std::pair{kTfLiteInt16, 4}}) {
    AddCrossedCases(cases, type, count * share);
    AddSpecialCases(cases, type);
  }
}

}  // namespace delcheck::reduction
