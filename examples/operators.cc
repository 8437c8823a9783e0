#include "operators.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include "interpreter_shim/abi/builtin_params.h"

namespace example {
namespace {

constexpr xnn_status kDeclined = xnn_status_unsupported_parameter;
constexpr uint32_t kNoFlags = 0;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Images are batch x height x width x channels. Filters have height and width in the same places.
constexpr int kHeight = 1;
constexpr int kWidth = 2;
constexpr int kChannels = 3;

int Size(const TfLiteTensor& tensor, int axis) { return tensor.dims->data[axis]; }

struct Clamp {
  float min;
  float max;
};

// XNNPACK can fuse an activation only if it is a clamp.
std::optional<Clamp> AsClamp(TfLiteFusedActivation activation) {
  switch (activation) {
    case kTfLiteActNone:
      return Clamp{-kInfinity, kInfinity};
    case kTfLiteActRelu:
      return Clamp{0, kInfinity};
    case kTfLiteActReluN1To1:
      return Clamp{-1, 1};
    case kTfLiteActRelu6:
      return Clamp{0, 6};
    default:
      return std::nullopt;
  }
}

struct Padding {
  int before;
  int after;
};

// The padding that gives the output its size, which covers SAME and VALID. An odd one goes last.
Padding PaddingAlong(int axis, const Lowering& l, int window, int stride, int dilation = 1) {
  const int reach = (Size(l.output(), axis) - 1) * stride + (window - 1) * dilation + 1;
  const int total = std::max(reach - Size(l.input(0), axis), 0);
  return {total / 2, total - total / 2};
}

// Whether the filter has one scale, or one for each output channel.
bool ScalesRunAlong(int axis, const TfLiteTensor& filter) {
  const TfLiteAffineQuantization* quantization = AffineQuantization(filter);
  return filter.type == kTfLiteFloat32 || quantization->scale->size == 1 ||
         quantization->quantized_dimension == axis;
}

// XNNPACK moves and compares int8 values as they are stored, without rescaling them.
bool KeepsQuantization(const Lowering& l) {
  const TfLiteQuantizationParams& in = l.input(0).params;
  const TfLiteQuantizationParams& out = l.output().params;
  return l.output().type == kTfLiteFloat32 ||
         (in.scale == out.scale && in.zero_point == out.zero_point);
}

xnn_status LowerConv(const Lowering& l) {
  const auto& params = l.node.params<TfLiteConvParams>();
  const TfLiteTensor& filter = l.input(1);  // Output channels x height x width x input channels.
  const std::optional<Clamp> clamp = AsClamp(params.activation);
  if (!clamp || !ScalesRunAlong(0, filter)) return kDeclined;
  const Padding rows = PaddingAlong(kHeight, l, Size(filter, kHeight), params.stride_height,
                                    params.dilation_height_factor);
  const Padding columns = PaddingAlong(kWidth, l, Size(filter, kWidth), params.stride_width,
                                       params.dilation_width_factor);
  // A filter with fewer channels than the input is a grouped convolution.
  const int groups = Size(l.input(0), kChannels) / Size(filter, kChannels);
  if (groups == 0 || Size(filter, 0) % groups != 0) return kDeclined;
  return xnn_define_convolution_2d(
      l.subgraph, rows.before, columns.after, rows.after, columns.before, Size(filter, kHeight),
      Size(filter, kWidth), params.stride_height, params.stride_width,
      params.dilation_height_factor, params.dilation_width_factor, groups, Size(filter, kChannels),
      Size(filter, 0) / groups, clamp->min, clamp->max, l.in[0], l.in[1], l.in[2], l.out, kNoFlags);
}

xnn_status LowerDepthwiseConv(const Lowering& l) {
  const auto& params = l.node.params<TfLiteDepthwiseConvParams>();
  const TfLiteTensor& filter = l.input(1);  // 1 x height x width x output channels.
  const std::optional<Clamp> clamp = AsClamp(params.activation);
  if (!clamp || !ScalesRunAlong(kChannels, filter)) return kDeclined;
  const Padding rows = PaddingAlong(kHeight, l, Size(filter, kHeight), params.stride_height,
                                    params.dilation_height_factor);
  const Padding columns = PaddingAlong(kWidth, l, Size(filter, kWidth), params.stride_width,
                                       params.dilation_width_factor);
  // The runtime takes the multiplier from the shapes, and so must we: the option may be 0.
  const int channels = Size(l.input(0), kChannels);
  const int multiplier = Size(filter, kChannels) / channels;
  return xnn_define_depthwise_convolution_2d(
      l.subgraph, rows.before, columns.after, rows.after, columns.before, Size(filter, kHeight),
      Size(filter, kWidth), params.stride_height, params.stride_width,
      params.dilation_height_factor, params.dilation_width_factor, multiplier, channels, clamp->min,
      clamp->max, l.in[0], l.in[1], l.in[2], l.out, kNoFlags);
}

xnn_status LowerFullyConnected(const Lowering& l) {
  const auto& params = l.node.params<TfLiteFullyConnectedParams>();
  const std::optional<Clamp> clamp = AsClamp(params.activation);
  if (!clamp || params.weights_format != kTfLiteFullyConnectedWeightsFormatDefault ||
      !ScalesRunAlong(0, l.input(1)))
    return kDeclined;
  // Later releases of XNNPACK work shapes out anew, and must not flatten what the next node reads.
  const uint32_t flags = params.keep_num_dims ? kNoFlags : XNN_FLAG_TENSORFLOW_RESHAPE_2D;
  return xnn_define_fully_connected(l.subgraph, clamp->min, clamp->max, l.in[0], l.in[1], l.in[2],
                                    l.out, flags);
}

xnn_status LowerPool(const Lowering& l) {
  const auto& params = l.node.params<TfLitePoolParams>();
  const std::optional<Clamp> clamp = AsClamp(params.activation);
  if (!clamp || !KeepsQuantization(l)) return kDeclined;
  const Padding rows = PaddingAlong(kHeight, l, params.filter_height, params.stride_height);
  const Padding columns = PaddingAlong(kWidth, l, params.filter_width, params.stride_width);
  if (l.node.op == kTfLiteBuiltinMaxPool2d) {
    return xnn_define_max_pooling_2d(l.subgraph, rows.before, columns.after, rows.after,
                                     columns.before, params.filter_height, params.filter_width,
                                     params.stride_height, params.stride_width,
                                     /*dilation_height=*/1, /*dilation_width=*/1, clamp->min,
                                     clamp->max, l.in[0], l.out, kNoFlags);
  }
  return xnn_define_average_pooling_2d(l.subgraph, rows.before, columns.after, rows.after,
                                       columns.before, params.filter_height, params.filter_width,
                                       params.stride_height, params.stride_width, clamp->min,
                                       clamp->max, l.in[0], l.out, kNoFlags);
}

// XNNPACK's integer arithmetic holds only such ratios of scales. Later releases abort on others.
bool ScalesFit(const Lowering& l) {
  if (l.output().type == kTfLiteFloat32) return true;
  const float a = l.input(0).params.scale;
  const float b = l.input(1).params.scale;
  const float out = l.output().params.scale;
  const auto fits = [](float ratio, float least) { return ratio >= least && ratio < 0x1p8F; };
  if (l.node.op == kTfLiteBuiltinMul) return fits(a * b / out, 0x1p-16F);
  return fits(a / out, 0x1p-10F) && fits(b / out, 0x1p-10F);
}

// XNNPACK broadcasts the two inputs by the same rules as the runtime.
template <typename Params, auto kDefine>
xnn_status LowerArithmetic(const Lowering& l) {
  const std::optional<Clamp> clamp = AsClamp(l.node.params<Params>().activation);
  if (!clamp || !ScalesFit(l)) return kDeclined;
  return kDefine(l.subgraph, clamp->min, clamp->max, l.in[0], l.in[1], l.out, kNoFlags);
}

template <auto kDefine>
xnn_status LowerBinary(const Lowering& l) {
  return kDefine(l.subgraph, l.in[0], l.in[1], l.out, kNoFlags);
}

template <auto kDefine>
xnn_status LowerUnary(const Lowering& l) {
  return kDefine(l.subgraph, l.in[0], l.out, kNoFlags);
}

template <TfLiteFusedActivation kActivation>
xnn_status LowerRelu(const Lowering& l) {
  const std::optional<Clamp> clamp = AsClamp(kActivation);
  if (!clamp || !KeepsQuantization(l)) return kDeclined;
  return xnn_define_clamp(l.subgraph, clamp->min, clamp->max, l.in[0], l.out, kNoFlags);
}

xnn_status LowerLeakyRelu(const Lowering& l) {
  return xnn_define_leaky_relu(l.subgraph, l.node.params<TfLiteLeakyReluParams>().alpha, l.in[0],
                               l.out, kNoFlags);
}

// With AVX-512, XNNPACK's sigmoid gives NaN for a huge input. Beyond this limit the nearest float
// is 0 or 1 anyway.
xnn_status LowerLogistic(const Lowering& l) {
  if (l.output().type != kTfLiteFloat32) return LowerUnary<xnn_define_sigmoid>(l);
  constexpr float kLimit = 104;
  const std::vector<size_t> shape = XnnShape(l.output());
  uint32_t clamped = XNN_INVALID_VALUE_ID;
  xnn_status status =
      xnn_define_tensor_value(l.subgraph, xnn_datatype_fp32, shape.size(), shape.data(),
                              /*data=*/nullptr, XNN_INVALID_VALUE_ID, kNoFlags, &clamped);
  if (status != xnn_status_success) return status;
  status = xnn_define_clamp(l.subgraph, -kLimit, kLimit, l.in[0], clamped, kNoFlags);
  if (status != xnn_status_success) return status;
  return xnn_define_sigmoid(l.subgraph, clamped, l.out, kNoFlags);
}

xnn_status LowerSoftmax(const Lowering& l) {
  if (l.node.params<TfLiteSoftmaxParams>().beta != 1) return kDeclined;
  return xnn_define_softmax(l.subgraph, l.in[0], l.out, kNoFlags);
}

// The runtime has worked the new shape out already, from the options or from the second input.
xnn_status LowerReshape(const Lowering& l) {
  if (!KeepsQuantization(l)) return kDeclined;
  const TfLiteIntArray& dims = *l.output().dims;
  const std::vector<size_t> shape(dims.data, dims.data + dims.size);
  return xnn_define_static_reshape(l.subgraph, shape.size(), shape.data(), l.in[0], l.out,
                                   kNoFlags);
}

xnn_status LowerPad(const Lowering& l) {
  if (l.node.inputs.size() != 2 || !KeepsQuantization(l)) return kDeclined;
  const TfLiteTensor& paddings = l.input(1);  // A pair (before, after) for each axis.
  if (!IsConstant(paddings) || paddings.type != kTfLiteInt32) return kDeclined;
  std::array<size_t, XNN_MAX_TENSOR_DIMS> before = {};
  std::array<size_t, XNN_MAX_TENSOR_DIMS> after = {};
  for (int axis = 0; axis < l.input(0).dims->size; ++axis) {
    Padding padding = {};  // Copied out, because a constant need not be aligned.
    std::memcpy(&padding, paddings.data.raw_const + axis * sizeof(padding), sizeof(padding));
    before[axis] = padding.before;
    after[axis] = padding.after;
  }
  return xnn_define_static_constant_pad(l.subgraph, before.data(), after.data(),
                                        /*padding_value=*/0, l.in[0], l.out, kNoFlags);
}

constexpr Types kFloat = Types::kFloat;
constexpr Types kBoth = Types::kFloatAndInt8;

constexpr Operator kOperators[] = {
    {kTfLiteBuiltinConv2d, 8, kBoth, Inputs::kImageFilterBias, LowerConv},
    {kTfLiteBuiltinDepthwiseConv2d, 7, kBoth, Inputs::kImageFilterBias, LowerDepthwiseConv},
    {kTfLiteBuiltinFullyConnected, 14, kBoth, Inputs::kImageFilterBias, LowerFullyConnected},
    {kTfLiteBuiltinAveragePool2d, 3, kFloat, Inputs::kOne, LowerPool},
    {kTfLiteBuiltinMaxPool2d, 3, kBoth, Inputs::kOne, LowerPool},
    {kTfLiteBuiltinAdd, 6, kBoth, Inputs::kTwo, LowerArithmetic<TfLiteAddParams, xnn_define_add2>},
    {kTfLiteBuiltinSub, 5, kBoth, Inputs::kTwo,
     LowerArithmetic<TfLiteSubParams, xnn_define_subtract>},
    {kTfLiteBuiltinMul, 8, kBoth, Inputs::kTwo,
     LowerArithmetic<TfLiteMulParams, xnn_define_multiply2>},
    {kTfLiteBuiltinDiv, 2, kFloat, Inputs::kTwo,
     LowerArithmetic<TfLiteDivParams, xnn_define_divide>},
    {kTfLiteBuiltinMaximum, 4, kFloat, Inputs::kTwo, LowerBinary<xnn_define_maximum2>},
    {kTfLiteBuiltinMinimum, 4, kFloat, Inputs::kTwo, LowerBinary<xnn_define_minimum2>},
    {kTfLiteBuiltinSquaredDifference, 2, kFloat, Inputs::kTwo,
     LowerBinary<xnn_define_squared_difference>},
    {kTfLiteBuiltinRelu, 3, kBoth, Inputs::kOne, LowerRelu<kTfLiteActRelu>},
    {kTfLiteBuiltinRelu6, 3, kBoth, Inputs::kOne, LowerRelu<kTfLiteActRelu6>},
    {kTfLiteBuiltinReluN1To1, 1, kBoth, Inputs::kOne, LowerRelu<kTfLiteActReluN1To1>},
    {kTfLiteBuiltinLeakyRelu, 2, kFloat, Inputs::kOne, LowerLeakyRelu},
    {kTfLiteBuiltinLogistic, 3, kBoth, Inputs::kOne, LowerLogistic},
    {kTfLiteBuiltinHardSwish, 1, kFloat, Inputs::kOne, LowerUnary<xnn_define_hardswish>},
    {kTfLiteBuiltinAbs, 5, kFloat, Inputs::kOne, LowerUnary<xnn_define_abs>},
    {kTfLiteBuiltinNeg, 1, kFloat, Inputs::kOne, LowerUnary<xnn_define_negate>},
    {kTfLiteBuiltinSquare, 1, kFloat, Inputs::kOne, LowerUnary<xnn_define_square>},
    {kTfLiteBuiltinSqrt, 2, kFloat, Inputs::kOne, LowerUnary<xnn_define_square_root>},
    {kTfLiteBuiltinSoftmax, 4, kFloat, Inputs::kOne, LowerSoftmax},
    {kTfLiteBuiltinReshape, 1, kBoth, Inputs::kOne, LowerReshape},
    {kTfLiteBuiltinPad, 6, kBoth, Inputs::kOne, LowerPad},
};

}  // namespace

std::vector<size_t> XnnShape(const TfLiteTensor& tensor) {
  if (tensor.dims->size == 0) return {1};  // Some XNNPACK operators read a last dimension unasked.
  return {tensor.dims->data, tensor.dims->data + tensor.dims->size};
}

const Operator* FindOperator(int op) {
  for (const Operator& candidate : kOperators) {
    if (candidate.op == op) return &candidate;
  }
  return nullptr;
}

}  // namespace example
