// The statements that move the values of one tensor.
#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "graphs/blocks/canvas.h"
#include "graphs/rewrites.h"

namespace delcheck {
namespace {

// "0_12_n2_r": the size of axis 0, the product of those of 1 and 2, the number 2, and the rest.
Shape ShapeFrom(const std::string& text, const Shape& old) {
  Shape shape;
  size_t rest = std::string::npos;
  for (const absl::string_view part : absl::StrSplit(text, '_')) {
    int& size = shape.emplace_back(1);
    if (part == "r") {
      rest = shape.size() - 1;
    } else if (part.front() == 'n') {
      size = std::stoi(std::string(part.substr(1)));
    } else {
      for (const char digit : part) size *= digit - '0' < old.size() ? old[digit - '0'] : 1;
    }
  }
  const auto count = static_cast<int>(ElementCount(old));
  const auto taken = static_cast<int>(ElementCount(shape));
  if (count % taken != 0) return {1, count};
  shape[std::min(rest, shape.size() - 1)] *= count / taken;
  return shape;
}

class Movement {
 public:
  Movement(Canvas& canvas, const Statement& statement, int input)
      : canvas_(canvas), op_(statement.op), attributes_(statement.attributes), input_(input) {}

  std::vector<int> Add() {
    switch (Describe(op_).kind) {
      case OperatorKind::kReshape:
        return {Reshape()};
      case OperatorKind::kTranspose:
        return {Transpose()};
      case OperatorKind::kPad:
        return {Pad()};
      case OperatorKind::kSplit:
        return Split();
      case OperatorKind::kSlice:
        return {Slice()};
      case OperatorKind::kResize:
        return {Resize()};
      default:
        return {Repeat()};
    }
  }

 private:
  Shape Fit(int least_rank, int most_rank) {
    input_ = canvas_.WithRank(input_, least_rank, most_rank);
    return canvas_.ShapeOf(input_);
  }
  int Axis(const Shape& shape) const { return AxisOf(attributes_.Int("axis", -1), shape.size()); }
  int Emit(const Options& options, const std::vector<int>& more = {}) {
    std::vector<int> inputs(1, input_);
    absl::c_copy(more, std::back_inserter(inputs));
    return canvas_.Move(op_, options, inputs);
  }

  int Reshape() {
    if (attributes_.Has("sizes")) return Emit({}, {canvas_.Named(attributes_.Text("sizes"))});
    if (op_ == kTfLiteBuiltinExpandDims) {
      const int axis = AxisOf(attributes_.Int("axis", 1), Fit(1, 4).size() + 1);
      return Emit({}, {canvas_.builder().AddTensor(IntScalar("axis", axis))});
    }
    if (op_ == kTfLiteBuiltinSqueeze) {
      Fit(2, 5);
      return Emit(TfLiteSqueezeParams{});
    }
    const Shape old = canvas_.ShapeOf(input_);
    if (attributes_.Has("like") && !attributes_.Has("to")) {
      const Shape model = canvas_.ShapeOf(canvas_.Named(attributes_.Text("like")));
      if (!model.empty() && ElementCount(model) == ElementCount(old))
        return canvas_.Reshaped(input_, model);
    }
    return canvas_.Reshaped(input_, ShapeFrom(attributes_.Text("to", "0_2_1_3"), old));
  }

  int Transpose() {
    const int rank = static_cast<int>(Fit(2, 5).size());
    std::vector<int> order;
    for (const int axis : attributes_.Ints("perm", "0_2_1_3")) {
      if (axis < rank) order.push_back(axis);
    }
    while (order.size() < rank) order.push_back(static_cast<int>(order.size()));
    return Emit({}, {canvas_.Ints("perm", order)});
  }

  int Pad() {
    const Shape shape = Fit(1, 4);
    const int rank = static_cast<int>(shape.size());
    std::vector<int> pads = attributes_.Ints("pads", "0_0_1_1_1_1_0_0");
    pads.erase(pads.begin(), pads.end() - 2L * rank);
    const bool mirrors = op_ == kTfLiteBuiltinMirrorPad;
    for (size_t i = 0; mirrors && i < pads.size(); ++i)
      pads[i] = std::min(pads[i], shape[i / 2] - 1);
    const int paddings = canvas_.builder().AddTensor(Ints("pads", {rank, 2}, pads));
    if (mirrors) return Emit(TfLiteMirrorPaddingParams{kTfLiteMirrorPaddingReflect}, {paddings});
    if (op_ != kTfLiteBuiltinPadv2) return Emit({}, {paddings});
    return Emit({}, {paddings, canvas_.NewOperand("1.5", input_, Scaling::LikeInput(0), false)});
  }

  std::vector<int> Split() {
    const Shape shape = Fit(2, 4);
    const int axis = Axis(shape);
    const int size = shape[Position(axis, shape.size())];
    int count = op_ == kTfLiteBuiltinUnpack ? size : std::min(attributes_.Int("n", 2), size);
    while (size % count != 0) ++count;
    const bool splits = op_ == kTfLiteBuiltinSplit;
    const std::vector<OutputRecipe> outputs(
        count, {canvas_.FormatOf(input_).type, Scaling::LikeInput(splits ? 1 : 0)});
    GraphBuilder& builder = canvas_.builder();
    if (op_ == kTfLiteBuiltinSplitV) {
      // Uneven, with the last size left open.
      std::vector<int> sizes(count, 1);
      sizes.back() = -1;
      return builder.AddNode(
          op_, TfLiteSplitVParams{count},
          {input_, canvas_.Ints("sizes", sizes), builder.AddTensor(IntScalar("axis", axis))},
          outputs);
    }
    if (!splits) return builder.AddNode(op_, TfLiteUnpackParams{count, axis}, {input_}, outputs);
    return builder.AddNode(op_, TfLiteSplitParams{count},
                           {builder.AddTensor(IntScalar("axis", axis)), input_}, outputs);
  }

  // `from` and `to` count from the end if negative, and "half" is the middle.
  int Slice() {
    const Shape shape = Fit(1, 5);
    std::vector<int> begin(shape.size());
    std::vector<int> strides(shape.size(), 1);
    Shape end = shape;
    size_t axis = 0;
    for (const int each : attributes_.Ints("axis", "-1")) {
      axis = Position(AxisOf(each, shape.size()), shape.size());
      const int size = shape[axis];
      const auto bound = [&](const char* key, int usual) {
        const int value = attributes_.Text(key) == "half" ? size / 2 : attributes_.Int(key, usual);
        return value < 0 ? value + size : value;
      };
      begin[axis] = std::clamp(bound("from", 1), 0, size - 1);
      end[axis] = std::clamp(bound("to", size), begin[axis] + 1, size);
      strides[axis] = attributes_.Int("step", 1);
    }
    if (op_ == kCutOperator) return Emit({}, {canvas_.Ints("axis", {static_cast<int>(axis)})});
    if (op_ == kTfLiteBuiltinGather) {
      const std::vector<int> indices = {end[axis] - 1, begin[axis], shape[axis] / 2, begin[axis]};
      return Emit(TfLiteGatherParams{static_cast<int>(axis)}, {canvas_.Ints("indices", indices)});
    }
    if (op_ == kTfLiteBuiltinGatherNd)
      return Emit({}, {canvas_.builder().AddTensor(Ints("indices", {2, 1}, {shape[0] - 1, 0}))});
    if (op_ != kTfLiteBuiltinStridedSlice) {
      for (size_t i = 0; i < end.size(); ++i) end[i] -= begin[i];
      if (op_ == kTfLiteBuiltinDynamicUpdateSlice)
        return Emit({}, {canvas_.NewInput(end, input_, Scaling::LikeInput(0)),
                         canvas_.Ints("begin", begin)});
      return Emit({}, {canvas_.Ints("begin", begin), canvas_.Ints("size", end)});
    }
    TfLiteStridedSliceParams params{};
    if (attributes_.Has("shrink") && (shape.size() > 1 || attributes_.Has("sizes"))) {
      params.shrink_axis_mask = 1 << axis;
      end[axis] = begin[axis] + 1;
      strides[axis] = 1;
    }
    return Emit(params, {canvas_.Ints("begin", begin), canvas_.Ints("end", end),
                         canvas_.Ints("strides", strides)});
  }

  int Resize() {
    const Shape shape = Fit(4, 4);
    const int factor = attributes_.Int("f", 2);
    if (op_ == kTfLiteBuiltinDepthToSpace) {
      if (shape[3] % (factor * factor) != 0) {
        input_ = canvas_.Move(kTfLiteBuiltinTile, {},
                              {input_, canvas_.Ints("multiples", {1, 1, 1, factor * factor})});
      }
      return Emit(TfLiteDepthToSpaceParams{factor});
    }
    if (op_ == kTfLiteBuiltinSpaceToBatchNd || op_ == kTfLiteBuiltinBatchToSpaceNd) {
      const bool pads = op_ == kTfLiteBuiltinSpaceToBatchNd;
      const int block = pads || shape[0] % (factor * factor) == 0 ? factor : 1;
      const auto rest = [&](int size) { return pads ? (block - size % block) % block : block - 1; };
      return Emit({}, {canvas_.Ints("block", {block, block}),
                       canvas_.builder().AddTensor(
                           Ints("margins", {2, 2}, {0, rest(shape[1]), rest(shape[2]), 0}))});
    }
    if (op_ == kTfLiteBuiltinSpaceToDepth) {
      const bool divides = shape[1] % factor == 0 && shape[2] % factor == 0;
      return Emit(TfLiteSpaceToDepthParams{divides ? factor : 1});
    }
    const auto grown = [&](int size) {
      return attributes_.Has("by") ? std::max(size + attributes_.Int("by", 0), 1) : size * factor;
    };
    const std::string centers = attributes_.Text("centers", "half");
    // The two operators' options have one layout.
    return Emit(TfLiteResizeBilinearParams{centers == "corners", centers == "half"},
                {canvas_.Ints("size", {grown(shape[1]), grown(shape[2])})});
  }

  int Repeat() {
    Shape shape = Fit(1, 4);
    if (op_ == kTfLiteBuiltinFill) {
      GraphBuilder& builder = canvas_.builder();
      const int sizes = attributes_.Has("sizes") ? input_ : canvas_.Ints("sizes", shape);
      const int value =
          builder.AddTensor(Input("value", kTfLiteFloat32, {}).Holding(Data::Uniform(0.5, 2)));
      return builder.AddNode(op_, {}, {sizes, value}, {{kTfLiteFloat32}}).front();
    }
    if (op_ == kTfLiteBuiltinBroadcastTo) {
      if (!absl::c_linear_search(shape, 1)) shape.insert(shape.begin(), 1);
      absl::c_replace(shape, 1, 2);
      return Emit({}, {canvas_.Ints("shape", shape)});
    }
    std::vector<int> multiples(shape.size(), 1);
    multiples[Position(Axis(shape), shape.size())] = attributes_.Int("f", 2);
    return Emit({}, {canvas_.Ints("multiples", multiples)});
  }

  Canvas& canvas_;
  const TfLiteBuiltinOperator op_;
  const Attributes& attributes_;
  int input_;
};

}  // namespace

std::vector<int> AddMovement(Canvas& canvas, const Statement& statement, int input) {
  return Movement(canvas, statement, input).Add();
}

}  // namespace delcheck
