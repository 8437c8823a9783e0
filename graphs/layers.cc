#include "graphs/layers.h"

#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

using Op = TfLiteBuiltinOperator;
using Use = Layer::Use;

TensorFormat InputOf(const Use& use) {
  // After an error the builder hands out -1 and ignores what it is given.
  if (use.first < 0) return {kTfLiteFloat32, {1, 1, 1, 1}};
  return use.builder.graph().tensors[use.first];
}

int AddNode(Op op, const Use& use, const Options& options, const std::vector<int>& inputs,
            const Scaling& scaling = {}) {
  return use.builder.AddNode(op, options, inputs, {{InputOf(use).type, scaling}}).front();
}

int AddInts(const Use& use, const char* name, const std::vector<int>& values) {
  return use.builder.AddTensor(Ints(name, values));
}

int AddConvolution(Op op, const Use& use) {
  const Shape shape = InputOf(use).shape;
  TfLiteConvParams params = PlainOptions(op).As<TfLiteConvParams>();
  // After PAD it is VALID, which is the pair that compilers fuse.
  const std::vector<Node>& nodes = use.builder.graph().nodes;
  const bool padded = !nodes.empty() && nodes.back().op == kTfLiteBuiltinPad;
  const bool fits = shape[1] >= 3 && shape[2] >= 3;
  params.padding = padded && fits ? kTfLitePaddingValid : kTfLitePaddingSame;
  return AddNode(op, use, params, WithWeights(use, {shape[3], 3, 3, shape[3]}, 0));
}

int AddDepthwise(Op op, const Use& use) {
  auto params = PlainOptions(op).As<TfLiteDepthwiseConvParams>();
  params.padding = kTfLitePaddingSame;
  params.depth_multiplier = 1;
  return AddNode(op, use, params, WithWeights(use, {1, 3, 3, InputOf(use).shape[3]}, 3));
}

int AddFullyConnected(Op op, const Use& use) {
  const int channels = InputOf(use).shape[3];
  TfLiteFullyConnectedParams params{};
  params.keep_num_dims = true;
  return AddNode(op, use, params, WithWeights(use, {channels, channels}, 0));
}

int AddTransposeConvolution(Op op, const Use& use) {
  const Shape shape = InputOf(use).shape;
  auto params = PlainOptions(op).As<TfLiteTransposeConvParams>();
  params.padding = kTfLitePaddingSame;
  const std::vector<int> operands = WithWeights(use, {shape[3], 3, 3, shape[3]}, 0);
  return AddNode(op, use, params,
                 {AddInts(use, "shape", shape), operands[1], use.first, operands[2]});
}

int SecondOperand(const Use& use, const Scaling& scaling) {
  if (use.second >= 0) return use.second;
  const TensorFormat first = InputOf(use);
  return use.builder.AddTensor(Input("other", first.type, first.shape).Scaled(scaling),
                               {use.first});
}

int AddArithmetic(Op op, const Use& use) {
  // All zero, so that int16 takes the general path and not the one for powers of two.
  return AddNode(op, use, Options(), {use.first, SecondOperand(use, {})});
}

int AddDivision(Op op, const Use& use) {
  const TensorFormat first = InputOf(use);
  const int divisor = use.builder.AddTensor(
      Input("divisor", first.type, first.shape).Holding(Data::AwayFromZero(0.5, 4)));
  return AddNode(op, use, Options(), {use.first, divisor});
}

int AddSelection(Op op, const Use& use) {
  const Scaling same = Scaling::LikeInput(0);
  return AddNode(op, use, Options(), {use.first, SecondOperand(use, same)}, same);
}

int AddPool(Op op, const Use& use) {
  const TfLitePoolParams params{kTfLitePaddingSame, 1, 1, 2, 2};
  return AddNode(op, use, params, {use.first}, Scaling::LikeInput(0));
}

int AddUnary(Op op, const Use& use) { return AddNode(op, use, Options(), {use.first}); }

int AddClamp(Op op, const Use& use) {
  return AddNode(op, use, Options(), {use.first}, Scaling::LikeInput(0));
}

int AddLeakyRelu(Op op, const Use& use) {
  return AddNode(op, use, TfLiteLeakyReluParams{0.25F}, {use.first});
}

int AddPrelu(Op op, const Use& use) {
  const TensorFormat input = InputOf(use);
  const int alpha = use.builder.AddTensor(Constant("alpha", input.type, {1, 1, input.shape[3]})
                                              .From(use.weights)
                                              .Holding(Data::Uniform(-1, 1)));
  return AddNode(op, use, Options(), {use.first, alpha});
}

int AddSquashing(Op op, const Use& use) {
  return AddNode(op, use, PlainOptions(op), {use.first}, SquashedScaling(op, InputOf(use).type));
}

int AddPad(Op op, const Use& use) {
  const int paddings = use.builder.AddTensor(Ints("paddings", {4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}));
  return AddNode(op, use, Options(), {use.first, paddings}, Scaling::LikeInput(0));
}

int AddConcatenation(Op op, const Use& use) {
  const Scaling same = Scaling::LikeInput(0);
  return AddNode(op, use, TfLiteConcatenationParams{3}, {use.first, SecondOperand(use, same)},
                 same);
}

int AddMean(Op op, const Use& use) {
  return AddNode(op, use, TfLiteReducerParams{true}, {use.first, AddInts(use, "axes", {1, 2})});
}

int AddReshape(Op op, const Use& use) {
  const Shape in = InputOf(use).shape;
  return AddNode(op, use, Options(),
                 {use.first, AddInts(use, "shape", {in[0], in[2], in[1], in[3]})},
                 Scaling::LikeInput(0));
}

int AddTranspose(Op op, const Use& use) {
  return AddNode(op, use, Options(), {use.first, AddInts(use, "order", {0, 2, 1, 3})},
                 Scaling::LikeInput(0));
}

int AddResize(Op op, const Use& use) {
  const Shape in = InputOf(use).shape;
  return AddNode(op, use, Options(), {use.first, AddInts(use, "size", {2 * in[1], 2 * in[2]})},
                 Scaling::LikeInput(0));
}

}  // namespace

Scaling SquashedScaling(Op op, TfLiteType type) {
  if (type == kTfLiteInt16) return Scaling::Given(1.0 / 32768, 0);
  const int lowest_code = type == kTfLiteInt8 ? -128 : 0;
  return op == kTfLiteBuiltinTanh ? Scaling::Given(1.0 / 128, lowest_code + 128)
                                  : Scaling::Given(1.0 / 256, lowest_code);
}

// Half of a convolution's weights are zero, because the bound of a chain grows with the sum of
// their magnitudes.
std::vector<int> WithWeights(const Use& use, const Shape& shape, int channel_axis) {
  const TfLiteType type = InputOf(use).type;
  const bool legacy = type == kTfLiteUInt8;
  const TfLiteType weight_type = IsFloat(type) || legacy ? type : kTfLiteInt8;
  const TfLiteType wide_type = type == kTfLiteInt16 ? kTfLiteInt64 : kTfLiteInt32;
  const Scaling symmetric =
      shape.size() == 2 ? Scaling::Symmetric() : Scaling::PerChannel(channel_axis);

  std::vector<int> inputs = {use.first};
  inputs.push_back(
      use.builder.AddTensor(Constant("weights", weight_type, shape)
                                .From(use.weights)
                                .Holding(Data::Uniform(-1, 1, shape.size() == 2 ? 1 : 0.5))
                                .Scaled(legacy ? Scaling() : symmetric)));
  inputs.push_back(use.builder.AddTensor(
      Constant("bias", IsFloat(type) ? type : wide_type, {shape[channel_axis]})
          .From(use.weights)
          .Holding(Data::Uniform(-1, 1))
          .Scaled(Scaling::Bias(1)),
      inputs));
  return inputs;
}

const std::vector<Layer>& AllLayers() {
  constexpr int kPlain = Layer::kKeepsShape | Layer::kResizable;
  constexpr int kRescales = kPlain | Layer::kFreeScale;
  constexpr int kLinear = kRescales | Layer::kHasWeights;
  constexpr int kArithmetic = kRescales | Layer::kJoins;
  static const auto* const layers = new std::vector<Layer>{
      {kTfLiteBuiltinConv2d, kLinear, AddConvolution},
      {kTfLiteBuiltinAdd, kArithmetic, AddArithmetic},
      {kTfLiteBuiltinRelu, kPlain, AddClamp},
      {kTfLiteBuiltinDepthwiseConv2d, kLinear, AddDepthwise},
      {kTfLiteBuiltinMul, kArithmetic, AddArithmetic},
      {kTfLiteBuiltinMaxPool2d, kPlain, AddPool},
      {kTfLiteBuiltinFullyConnected, kLinear, AddFullyConnected},
      {kTfLiteBuiltinSub, kArithmetic, AddArithmetic},
      {kTfLiteBuiltinAveragePool2d, kPlain, AddPool},
      {kTfLiteBuiltinLogistic, kPlain, AddSquashing},
      {kTfLiteBuiltinTanh, kPlain, AddSquashing},
      {kTfLiteBuiltinLeakyRelu, kRescales, AddLeakyRelu},
      {kTfLiteBuiltinHardSwish, kPlain, AddUnary},
      {kTfLiteBuiltinRelu6, kPlain, AddClamp},
      {kTfLiteBuiltinPrelu, kPlain | Layer::kHasWeights, AddPrelu},
      {kTfLiteBuiltinTransposeConv, kLinear & ~Layer::kResizable, AddTransposeConvolution},
      {kTfLiteBuiltinMaximum, kPlain, AddSelection},
      {kTfLiteBuiltinMinimum, kPlain, AddSelection},
      {kTfLiteBuiltinAbs, kPlain, AddUnary},
      {kTfLiteBuiltinNeg, kPlain, AddUnary},
      {kTfLiteBuiltinDiv, kPlain, AddDivision},
      {kTfLiteBuiltinSoftmax, kPlain, AddSquashing},
      {kTfLiteBuiltinPad, Layer::kResizable, AddPad},
      {kTfLiteBuiltinConcatenation, Layer::kResizable, AddConcatenation},
      {kTfLiteBuiltinMean, Layer::kResizable, AddMean},
      {kTfLiteBuiltinTranspose, Layer::kResizable, AddTranspose},
      {kTfLiteBuiltinReshape, 0, AddReshape},
      {kTfLiteBuiltinResizeBilinear, Layer::kResizable, AddResize},
  };
  return *layers;
}

const Layer* FindLayer(TfLiteBuiltinOperator op) {
  for (const Layer& layer : AllLayers()) {
    if (layer.op == op) return &layer;
  }
  return nullptr;
}

bool LayerExists(const Layer& layer, TfLiteType type) {
  const Op op = layer.op;
  if (op == kTfLiteBuiltinNeg || op == kTfLiteBuiltinDiv) return type == kTfLiteFloat32;
  if (op == kTfLiteBuiltinHardSwish || op == kTfLiteBuiltinPrelu) return type != kTfLiteInt16;
  return op != kTfLiteBuiltinAbs || type != kTfLiteUInt8;
}

}  // namespace delcheck
