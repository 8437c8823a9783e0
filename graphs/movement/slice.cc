// Cases for SLICE, STRIDED_SLICE and DYNAMIC_UPDATE_SLICE.
#include <algorithm>
#include <limits>
#include <vector>

#include "graphs/movement/draw.h"

namespace delcheck::movement {
namespace {

constexpr int kHighestSliceRank = 5;

// A part of an axis, which is empty only if the axis is.
struct Span {
  int begin = 0;
  int end = 0;
};

// The ordinary span cuts one element from the front of the axis.
Span DrawSpan(Draw& draw, int size) {
  const int begin = std::min(draw.Of({1, 0, 0, 2, size / 2, size}), size - 1);
  const int end = size - draw.Of({0, 0, 1, 2, size / 2});
  if (size <= 1) return {0, size};
  return {begin, std::max(end, begin + 1)};
}

Drawn DrawSlice(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1, kHighestSliceRank));
  const bool open_ended = draw.OneIn(3);
  std::vector<int> begin;
  std::vector<int> sizes;
  for (const int size : input.shape) {
    const Span span = DrawSpan(draw, size);
    begin.push_back(span.begin);
    sizes.push_back(open_ended && span.end == size ? -1 : span.end - span.begin);
  }
  return {Options(),
          {input, draw.Widened(Ints("begin", begin)), draw.Widened(Ints("size", sizes))},
          draw.OutputsLike(0)};
}

void AddSliceCases(CaseList& cases) {
  AddDrawnCases(cases, DrawSlice, AllMovedTypes(), 220);
  AddEmptyCases(cases, DrawSlice);
  const TensorRecipe input = Input("in", kTfLiteFloat32, {3, 5});
  // A fixed size at a place that is known only at run time.
  cases.Add(Level::kStandard, {},
            {input, Ints("begin", {1, 2}).From(Source::kRuntime), Ints("size", {2, 2})}, {{}});
  cases.AddExtreme(Level::kStandard, {}, {input, Ints("begin", {1, 2}), Ints("size", {2, 0})},
                   {{}});
}

// Builds the operands and masks of a subscript such as x[2:, ..., None, -1], entry by entry.
class Subscripts {
 public:
  // A masked begin or end keeps its number, so a delegate that ignores the mask is wrong.
  Subscripts& Range(int begin, int end, int stride, bool from_start = false, bool to_end = false) {
    if (from_start) params_.begin_mask |= NextBit();
    if (to_end) params_.end_mask |= NextBit();
    begin_.push_back(begin);
    end_.push_back(end);
    strides_.push_back(stride);
    return *this;
  }
  Subscripts& Index(int index) {
    params_.shrink_axis_mask |= NextBit();
    return Range(index, index + 1, 1);
  }
  Subscripts& NewAxis() {
    params_.new_axis_mask |= NextBit();
    return Range(0, 0, 1);
  }
  Subscripts& Ellipsis() {
    params_.ellipsis_mask |= NextBit();
    return Range(0, 0, 1);
  }
  // Makes each end count from its begin.
  Subscripts& EndsAreOffsets() {
    params_.offset = true;
    return *this;
  }

  Drawn Of(const TensorRecipe& input, const std::vector<OutputRecipe>& outputs) const {
    return {params_,
            {input, Ints("begin", begin_), Ints("end", end_), Ints("strides", strides_)},
            outputs};
  }

 private:
  int NextBit() const { return 1 << begin_.size(); }

  TfLiteStridedSliceParams params_ = {};
  std::vector<int> begin_;
  std::vector<int> end_;
  std::vector<int> strides_;
};

// What one case may use. Many delegates claim only some of these, so most cases use few.
struct SliceFeatures {
  bool strides = false;
  bool backwards = false;
  bool negative = false;
  bool overshoots = false;
  bool masks = false;
  bool shrinks = false;
};

void DrawSubscript(Draw& draw, const SliceFeatures& features, int size, Subscripts& subscripts) {
  const Span span = DrawSpan(draw, size);
  const auto spelled = [&](int index) {
    // No number stands for "before the first" but one that overshoots.
    if (index < 0) return -size - 1;
    return features.negative && index < size && !draw.OneIn(3) ? index - size : index;
  };
  if (features.shrinks && size > 0 && draw.OneIn(2)) {
    subscripts.Index(spelled(span.begin));
    return;
  }
  const int step = features.strides ? draw.Of({2, 1, 3, 1, 7}) : 1;
  const bool backwards = features.backwards && !draw.OneIn(3);
  int begin = spelled(backwards ? span.end - 1 : span.begin);
  int end = spelled(backwards ? span.begin - 1 : span.end);
  if (features.overshoots) {
    const int far = draw.Of({99999, std::numeric_limits<int>::max()});
    if (draw.OneIn(2)) begin = backwards ? far : -far;
    if (draw.OneIn(2)) end = backwards ? -far : far;
  }
  const bool from_start = features.masks && draw.OneIn(2);
  const bool to_end = features.masks && draw.OneIn(2);
  // The converter writes 0 under a mask.
  const bool zeroes = draw.OneIn(2);
  subscripts.Range(from_start && zeroes ? 0 : begin, to_end && zeroes ? 0 : end,
                   backwards ? -step : step, from_start, to_end);
}

Drawn DrawStridedSlice(Draw& draw) {
  const SliceFeatures features = {draw.OneIn(3), draw.OneIn(4), draw.OneIn(3),
                                  draw.OneIn(7), draw.OneIn(2), draw.OneIn(4)};
  const bool adds_axes = draw.OneIn(10);
  const bool has_ellipsis = draw.OneIn(10);
  const bool stops_early = draw.OneIn(12);
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1, 6));
  const int rank = static_cast<int>(input.shape.size());
  const Span elided = has_ellipsis ? DrawSpan(draw, rank) : Span{rank, rank};
  const int written = stops_early && !has_ellipsis ? draw.Between(1, rank - 1) : rank;

  Subscripts subscripts;
  for (int axis = 0; axis < written; ++axis) {
    if (axis > elided.begin && axis < elided.end) continue;
    if (adds_axes && draw.OneIn(3)) subscripts.NewAxis();
    if (axis == elided.begin) {
      subscripts.Ellipsis();
    } else {
      DrawSubscript(draw, features, input.shape[axis], subscripts);
    }
  }
  if (adds_axes && draw.OneIn(2)) subscripts.NewAxis();

  Drawn drawn = subscripts.Of(input, draw.OutputsLike(0));
  for (int i = 1; i <= 3; ++i) drawn.inputs[i] = draw.Sourced(drawn.inputs[i]);
  return drawn;
}

// With `offset` the output's shape is fixed even where the begin is known only at run time.
Drawn DrawOffsetSlice(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1, kHighestSliceRank));
  Subscripts subscripts;
  for (const int size : input.shape) {
    const Span span = DrawSpan(draw, size);
    subscripts.Range(span.begin, span.end - span.begin, draw.Of({1, 1, 2}));
  }
  Drawn drawn = subscripts.EndsAreOffsets().Of(input, draw.OutputsLike(0));
  drawn.inputs[1] = draw.Sourced(drawn.inputs[1]);
  return drawn;
}

void AddStridedSliceCases(CaseList& cases) {
  AddDrawnCases(cases, DrawStridedSlice, AllMovedTypes(), 600);
  AddDrawnCases(cases, DrawOffsetSlice, {kTfLiteFloat32, kTfLiteInt8}, 30);
  AddEmptyCases(cases, DrawStridedSlice);

  const TensorRecipe input = Input("in", kTfLiteFloat32, {4, 5});
  // An ellipsis may stand for no axis at all.
  const Drawn idle = Subscripts().Ellipsis().Range(1, 3, 1).Range(0, 4, 1).Of(input, {{}});
  cases.Add(Level::kStandard, idle.options, idle.inputs, idle.outputs);
  const Drawn crossed = Subscripts().Range(3, 1, 1).Range(0, 4, 1).Of(input, {{}});
  cases.AddExtreme(Level::kStandard, crossed.options, crossed.inputs, crossed.outputs);
}

Drawn DrawUpdateSlice(Draw& draw) {
  const TensorRecipe input = draw.Moved("in", draw.AnyShape(1));
  const bool overshoots = draw.OneIn(4);  // Such a start is moved until the update fits.
  Shape update;
  std::vector<int> start;
  for (const int size : input.shape) {
    const Span span = DrawSpan(draw, size);
    update.push_back(span.end - span.begin);
    start.push_back(overshoots ? draw.Of({size, -2, span.begin}) : span.begin);
  }
  return {Options(),
          {input, draw.MovedLike(0, "update", update), draw.Widened(Ints("start", start))},
          draw.OutputsLike(0)};
}

}  // namespace

std::vector<CaseSource> SliceCases() {
  return {
      {kTfLiteBuiltinSlice, AddSliceCases},
      {kTfLiteBuiltinStridedSlice, AddStridedSliceCases},
      {kTfLiteBuiltinDynamicUpdateSlice,
       DrawnCases(DrawUpdateSlice, Without(AllMovedTypes(), kTfLiteUInt8), 60)},
  };
}

}  // namespace delcheck::movement
