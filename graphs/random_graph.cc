#include "graphs/random_graph.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "graphs/rewrites.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

constexpr int kMostLayers = 6;
// Layers that enlarge their input could otherwise make a case take seconds.
constexpr int64_t kMostElements = 2000;
constexpr int64_t kMostGrowth = 32;

// Mostly small, and now and then just around a vector's or a tile's width.
int DrawSize(Random& random) {
  return random.Chance(0.85) ? random.Int(1, 9) : random.Pick<int>({12, 15, 16, 17, 24, 32, 33});
}

Shape DrawShape(Random& random) {
  const int batch = random.Chance(0.8) ? 1 : random.Int(2, 3);
  return {batch, random.Int(1, 9), random.Int(1, 9), DrawSize(random)};
}

// Grows a graph by one layer at a time.
class Grower {
 public:
  Grower(const GraphParts& parts, Random& random, int input_sets)
      : parts_(parts), random_(random), builder_(Random(random.Next()), input_sets) {}

  absl::StatusOr<BuiltGraph> Grow() && {
    const Shape shape = random_.Chance(0.5) ? parts_.shape : DrawShape(random_);
    const int input = builder_.AddTensor(Input("in", parts_.type, shape));
    readable_ = {input};
    std::vector<int> results;
    for (int left = random_.Int(1, kMostLayers); left > 0; --left) {
      const int result = AddLayer(*random_.Pick(parts_.layers));
      DELCHECK_RETURN_IF_ERROR(builder_.status());
      results.push_back(result);
      if (ElementCount(ShapeOf(result)) <= kMostElements) readable_.push_back(result);
    }
    std::vector<int> outputs = results;
    for (const Node& node : builder_.graph().nodes) {
      for (const int read : node.inputs) {
        outputs.erase(std::remove(outputs.begin(), outputs.end(), read), outputs.end());
      }
    }
    DELCHECK_ASSIGN_OR_RETURN(Sample sample, std::move(builder_).Finish(outputs));
    return BuiltGraph{std::move(sample), std::move(results)};
  }

 private:
  Shape ShapeOf(int tensor) const { return builder_.graph().tensors[tensor].shape; }

  int AddLayer(const Layer& layer) {
    Layer::Use use{builder_, random_.Chance(0.7) ? readable_.back() : random_.Pick(readable_)};
    if (IsFloat(parts_.type) && random_.Chance(0.15)) use.weights = Source::kFp16;
    if (layer.Has(Layer::kJoins)) return AddArithmetic(layer.op, use);
    if (random_.Chance(0.3)) return layer.add(layer.op, use);
    switch (layer.op) {
      case kTfLiteBuiltinConv2d:
        return AddConvolution(use);
      case kTfLiteBuiltinDepthwiseConv2d:
        return AddDepthwise(use);
      case kTfLiteBuiltinMaxPool2d:
      case kTfLiteBuiltinAveragePool2d:
        return AddPool(layer.op, use);
      default:
        return layer.add(layer.op, use);
    }
  }

  int AddNode(TfLiteBuiltinOperator op, const Options& options, const std::vector<int>& inputs,
              const Scaling& scaling = {}) {
    return builder_.AddNode(op, options, inputs, {{parts_.type, scaling}}).front();
  }

  TfLiteFusedActivation DrawActivation() {
    if (random_.Chance(0.6)) return kTfLiteActNone;
    return random_.Pick<TfLiteFusedActivation>(
        {kTfLiteActRelu, kTfLiteActRelu6, kTfLiteActReluN1To1});
  }

  // Sets the stride, padding and activation, which all windowed operators name alike. The window
  // reaches over `height` by `width` pixels.
  template <typename Params>
  void DrawWindow(const Shape& input, int height, int width, Params& params) {
    const bool fits = height <= input[1] && width <= input[2];
    params.padding = fits && random_.Chance(0.5) ? kTfLitePaddingValid : kTfLitePaddingSame;
    params.stride_height = random_.Chance(0.6) ? 1 : random_.Int(1, 3);
    params.stride_width = random_.Chance(0.7) ? params.stride_height : random_.Int(1, 3);
    params.activation = DrawActivation();
  }

  // Also sets the filter's height and width, which are its second and third dimensions.
  template <typename Params>
  Params DrawFiltering(TfLiteBuiltinOperator op, const Shape& input, Shape& filter) {
    auto params = PlainOptions(op).As<Params>();
    filter[1] = random_.Int(1, 3);
    filter[2] = random_.Chance(0.7) ? filter[1] : random_.Int(1, 3);
    params.dilation_height_factor = random_.Chance(0.8) ? 1 : 2;
    params.dilation_width_factor = random_.Chance(0.8) ? 1 : 2;
    DrawWindow(input, (filter[1] - 1) * params.dilation_height_factor + 1,
               (filter[2] - 1) * params.dilation_width_factor + 1, params);
    return params;
  }

  int AddConvolution(const Layer::Use& use) {
    constexpr auto kOp = kTfLiteBuiltinConv2d;
    const Shape input = ShapeOf(use.first);
    Shape filter = {DrawSize(random_), 1, 1, input[3]};
    const auto params = DrawFiltering<TfLiteConvParams>(kOp, input, filter);
    return AddNode(kOp, params, WithWeights(use, filter, 0));
  }

  int AddDepthwise(const Layer::Use& use) {
    constexpr auto kOp = kTfLiteBuiltinDepthwiseConv2d;
    const Shape input = ShapeOf(use.first);
    const int multiplier = random_.Chance(0.7) ? 1 : random_.Int(2, 3);
    Shape filter = {1, 1, 1, input[3] * multiplier};
    auto params = DrawFiltering<TfLiteDepthwiseConvParams>(kOp, input, filter);
    params.depth_multiplier = multiplier;
    return AddNode(kOp, params, WithWeights(use, filter, 3));
  }

  int AddPool(TfLiteBuiltinOperator op, const Layer::Use& use) {
    TfLitePoolParams params{};
    params.filter_height = random_.Int(1, 3);
    params.filter_width = random_.Int(1, 3);
    DrawWindow(ShapeOf(use.first), params.filter_height, params.filter_width, params);
    return AddNode(op, params, {use.first}, Scaling::LikeInput(0));
  }

  // Another tensor of the graph, or a new one that may need broadcasting.
  int DrawSecondOperand(const Layer::Use& use) {
    const int known = random_.Pick(readable_);
    Shape shape = ShapeOf(use.first);
    if (ShapeOf(known) == shape && random_.Chance(0.6)) return known;
    if (random_.Chance(0.3)) return builder_.AddTensor(Input("other", parts_.type, shape));
    for (int& size : shape) size = random_.Chance(0.5) ? size : 1;
    shape.erase(shape.begin(), shape.begin() + random_.Int(0, 3));
    return builder_.AddTensor(Constant("other", parts_.type, shape).From(use.weights));
  }

  int AddArithmetic(TfLiteBuiltinOperator op, const Layer::Use& use) {
    std::vector<int> operands = {use.first, DrawSecondOperand(use)};
    random_.Shuffle(operands);
    // The options of all three begin with the activation, and the rest is best left at zero.
    return AddNode(op, TfLiteMulParams{DrawActivation()}, operands);
  }

  const GraphParts& parts_;
  Random& random_;
  GraphBuilder builder_;
  std::vector<int> readable_;
};

// Given values, such as indices, axes and sizes, were chosen for the shapes as they are.
void ChangeOneSize(OperatorCase& varied, Random& random) {
  std::vector<TensorRecipe> inputs = varied.inputs;
  std::vector<int*> sizes;
  for (TensorRecipe& input : inputs) {
    if (input.data.kind == Data::Kind::kGiven || !input.sparse_block.empty()) continue;
    for (int& size : input.shape) {
      // A size of 1 is seldom a coincidence: it broadcasts, or the operator demands it.
      if (size > 1) sizes.push_back(&size);
    }
  }
  if (sizes.empty()) return;
  const int before = *random.Pick(sizes);
  const int after = DrawSize(random);
  int64_t growth = 1;  // At most, if every such size is a dimension of the output.
  for (int* size : sizes) {
    if (*size != before) continue;
    *size = after;
    growth = std::min(growth * ((after + before - 1) / before), kMostElements);
  }
  const auto splits_a_block = [](const TensorRecipe& input) {
    return input.scaling.kind == Scaling::Kind::kBlocks &&
           input.shape.back() % input.scaling.index != 0;
  };
  if (growth <= kMostGrowth && absl::c_none_of(inputs, splits_a_block))
    varied.inputs = std::move(inputs);
}

// Some options name the type of an operand or of an output, and a mask has a bit for each
// subscript.
bool CanShareOptions(const OperatorCase& a, const OperatorCase& b) {
  if (a.op == kTfLiteBuiltinStridedSlice && a.inputs[1].shape != b.inputs[1].shape) return false;
  const auto same_type = [](const auto& x, const auto& y) { return x.type == y.type; };
  return absl::c_equal(a.inputs, b.inputs, same_type) &&
         absl::c_equal(a.outputs, b.outputs, same_type);
}

}  // namespace

absl::StatusOr<BuiltGraph> DrawRandomGraph(const GraphParts& parts, Random& random,
                                           int input_sets) {
  return Grower(parts, random, input_sets).Grow();
}

bool IsResizable(const Model& model) {
  return absl::c_all_of(model.graphs.front().nodes, [](const Node& node) {
    const Layer* layer = FindLayer(node.op);
    return layer == nullptr ? node.op == kTfLiteBuiltinDequantize : layer->Has(Layer::kResizable);
  });
}

OperatorCase Vary(const OperatorCase& original, const OperatorCase& sibling, Random& random) {
  OperatorCase varied = original;
  if (random.Chance(0.8)) ChangeOneSize(varied, random);
  if (random.Chance(0.5) && CanShareOptions(original, sibling)) varied.options = sibling.options;
  return varied;
}

void MoveBoundaries(BuiltGraph& built, Random& random) {
  Sample& sample = built.sample;
  for (const int result : built.results) {
    if (random.Chance(0.15)) Expose(sample, result);
    if (!CanCut(sample.model.graphs.front().tensors[result])) continue;
    if (random.Chance(0.05)) TapOnCpu(sample, result);
    if (random.Chance(0.1)) CutAfter(sample, result);
  }
  if (random.Chance(0.1)) AddTwin(sample);
  if (random.Chance(0.4)) Renumber(sample, random);
}

}  // namespace delcheck
