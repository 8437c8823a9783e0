// Faults in what one operator computes: its options, operands, ranks, broadcasting and layout.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "interpreter_shim/kernels/operands.h"
#include "simple_delegate/fault_families.h"
#include "simple_delegate/habit_tools.h"

namespace delcheck::fake {
namespace {

// Channels per vector, as in a GPU texture.
constexpr int kLanes = 4;

void IgnoreConvActivation(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinConv2d})) return;
  EditOptions<TfLiteConvParams>(run, [](auto& params) { params.activation = kTfLiteActNone; });
}

void ClampReluN1To1AtZero(NodeRun& run) {
  if (IsArithmetic(run.step) && run.results[0].lowest == -1) run.results[0].lowest = 0;
}

void IgnoreAdjoint(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinBatchMatmul})) return;
  EditOptions<TfLiteBatchMatMulParams>(run, [&](auto& params) {
    if (!std::exchange(params.adj_y, false)) return;
    Shape& shape = run.Edit(1).shape;
    std::iter_swap(shape.rbegin(), shape.rbegin() + 1);
  });
}

void IgnoreAlignCorners(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinResizeBilinear})) return;
  EditOptions<TfLiteResizeBilinearParams>(run, [](auto& params) { params.align_corners = false; });
}

// Only a dynamic delegate meets a negative axis: the CPU kernel's `prepare` makes it positive.
void CountPackAxisFromInputRank(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinPack})) return;
  EditOptions<TfLitePackParams>(run, [&](auto& params) {
    if (params.axis < 0) params.axis = std::max(0, params.axis + run.call.input(0).rank());
  });
}

void ClampNegativeSliceBegin(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinStridedSlice})) return;
  ChangeEach(run.Edit(1).values, [](double begin) { return std::max(begin, 0.0); });
}

void IgnoreSoftmaxBeta(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinSoftmax})) run.call.options = TfLiteSoftmaxParams{1};
}

void SwapPoolStrides(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinMaxPool2d})) return;
  EditOptions<TfLitePoolParams>(
      run, [](auto& params) { std::swap(params.stride_width, params.stride_height); });
}

void UseOneDilation(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinDepthwiseConv2d})) return;
  EditOptions<TfLiteDepthwiseConvParams>(
      run, [](auto& params) { params.dilation_height_factor = params.dilation_width_factor; });
}

// The share of an output coordinate's window that lies inside the input.
double ShareInside(TfLitePadding padding, int input, int filter, int stride, int at) {
  const int start = at * stride - SlideWindow(padding, input, filter, stride, 1)->padding_before;
  return static_cast<double>(std::min(start + filter, input) - std::max(start, 0)) / filter;
}

void AverageOverPadding(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinAveragePool2d})) return;
  const auto params = run.call.options.As<TfLitePoolParams>();
  const Shape& image = run.call.input(0).shape;
  int64_t position = 0;
  for (double& value : run.results[0].values) {
    const std::vector<int> at = Coordinates(run.call.outputs[0].shape, position++);
    value *=
        ShareInside(params.padding, image[1], params.filter_height, params.stride_height, at[1]) *
        ShareInside(params.padding, image[2], params.filter_width, params.stride_width, at[2]);
  }
}

void PutConstantSecond(NodeRun& run) {
  if (IsArithmetic(run.step) && run.call.input(0).is_constant && !run.call.input(1).is_constant) {
    std::swap(run.call.inputs[0], run.call.inputs[1]);
  }
}

void LoseMixedPrecisionBias(Partition& partition, NodeRun& run) {
  if (!HasWeights(run.step) || run.call.optional_input(2) == nullptr) return;
  const auto is_fp16 = [&](int position) {
    const Step* producer = Producer(partition, run.step.inputs[position]);
    return producer != nullptr && producer->op == kTfLiteBuiltinDequantize;
  };
  if (is_fp16(1) != is_fp16(2)) absl::c_fill(run.Edit(2).values, 0);
}

void SkipTransposeAboveRank4(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinTranspose}) && run.call.input(0).rank() > 4) {
    absl::c_iota(run.Edit(1).values, 0);
  }
}

void ReduceAllForNoAxes(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinSum, kTfLiteBuiltinMean}) || !run.call.input(1).values.empty()) {
    return;
  }
  Operand& axes = run.Edit(1);
  axes.shape = {run.call.input(0).rank()};
  axes.values.resize(axes.shape[0]);
  absl::c_iota(axes.values, 0);
}

absl::Status GiveScalarsRank1(Partition& /*partition*/, Shapes& outputs) {
  for (auto& [index, shape] : outputs) {
    if (shape.empty()) shape = {1};
  }
  return absl::OkStatus();
}

absl::Status IgnoreKeepDims(Partition& partition, Shapes& outputs) {
  for (auto& [index, shape] : outputs) {
    const Step& step = *Producer(partition, index);
    if (step.op == kTfLiteBuiltinMean && step.options.As<TfLiteReducerParams>().keep_dims) {
      shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
    }
  }
  return absl::OkStatus();
}

// Repeating an operand's elements is the same as broadcasting it only along leading dimensions.
void Repeat(NodeRun& run, int position) {
  const std::vector<double>& values = run.call.input(position).values;
  Operand& repeated = run.Edit(position);
  repeated.shape = run.call.outputs[0].shape;
  repeated.values.resize(ElementCount(repeated.shape));
  for (size_t i = 0; i < repeated.values.size(); ++i)
    repeated.values[i] = values[i % values.size()];
}

void RepeatFirstOperand(NodeRun& run) {
  if (IsArithmetic(run.step)) Repeat(run, 0);
}

void RepeatSelectCondition(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinSelectV2})) Repeat(run, 0);
}

void AlignRanksFromTheLeft(NodeRun& run) {
  if (Is(run.step, {kTfLiteBuiltinGreater, kTfLiteBuiltinLess}) &&
      run.call.input(1).rank() < run.call.input(0).rank()) {
    run.Edit(1).shape.resize(run.call.input(0).rank(), 1);
  }
}

void DropChannelTail(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinConv2d})) return;
  const size_t channels = run.call.input(0).shape.back();
  if (channels < kLanes) return;
  std::vector<double>& values = run.Edit(0).values;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % channels >= channels / kLanes * kLanes) values[i] = 0;
  }
}

void CountPaddingLanesInSoftmax(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinSoftmax})) return;
  const Operand& logits = run.call.input(0);
  const size_t channels = logits.shape.back();
  const double beta = run.call.options.As<TfLiteSoftmaxParams>().beta;
  const auto padding = static_cast<double>((kLanes - channels % kLanes) % kLanes);
  for (size_t row = 0; padding > 0 && row < logits.values.size(); row += channels) {
    double sum = 0;
    for (size_t i = row; i < row + channels; ++i) sum += std::exp(beta * logits.values[i]);
    for (size_t i = row; i < row + channels; ++i) run.results[0].values[i] /= 1 + padding / sum;
  }
}

void PadAtWrongEndForRank3(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinPad}) || run.call.input(0).rank() != 3) return;
  std::vector<double>& paddings = run.Edit(1).values;
  for (size_t i = 0; i < paddings.size(); i += 2) std::swap(paddings[i], paddings[i + 1]);
}

void ReadOnlyFirstImage(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinDepthwiseConv2d})) return;
  Operand& images = run.Edit(0);
  const size_t size = Strides(images.shape)[0];
  for (size_t i = size; i < images.values.size(); ++i) images.values[i] = images.values[i - size];
}

void IgnoreGroupsOfPointwiseConv(NodeRun& run) {
  if (!Is(run.step, {kTfLiteBuiltinConv2d})) return;
  const Shape& filter = run.call.input(1).shape;
  if (filter[1] != 1 || filter[2] != 1) return;
  Operand& image = run.Edit(0);
  const size_t channels = image.shape.back();
  for (size_t i = 0; i < image.values.size(); ++i) {
    image.values[i] = image.values[i - i % channels + i % channels % filter[3]];
  }
}

void DropLastTermOfLongSums(NodeRun& run) {
  constexpr size_t kTile = 64;
  if (!Is(run.step, {kTfLiteBuiltinFullyConnected})) return;
  const size_t depth = run.call.input(1).shape.back();
  if (depth <= kTile) return;
  std::vector<double>& weights = run.Edit(1).values;
  for (size_t i = depth - 1; i < weights.size(); i += depth) weights[i] = 0;
}

}  // namespace

std::vector<FakeFault> OperatorFaults() {
  using Class = DefectClass;
  constexpr const char* kValue = "numeric.wrong-value";
  constexpr const char* kShape = "numeric.wrong-shape";
  return {
      {"ignores-activation", Make<RewritesCall<IgnoreConvActivation>>, Class::kOptions, kValue,
       "numeric/CONV_2D/*", "CONV_2D ignores its fused activation."},
      {"relu1-clamps-at-zero", Make<RewritesResults<ClampReluN1To1AtZero>>, Class::kOptions, kValue,
       "numeric/ADD/*", "A fused RELU_N1_TO_1 on arithmetic clamps at 0 instead of -1."},
      {"ignores-adjoint", Make<RewritesCall<IgnoreAdjoint>>, Class::kOptions, kValue,
       "numeric/BATCH_MATMUL/*", "BATCH_MATMUL with adj_y reads its second operand untransposed."},
      {"ignores-align-corners", Make<RewritesCall<IgnoreAlignCorners>>, Class::kOptions, kValue,
       "numeric/RESIZE_BILINEAR/*", "RESIZE_BILINEAR ignores align_corners."},
      {"pack-axis-off-by-one",
       Make<RewritesCall<CountPackAxisFromInputRank>>,
       Class::kOptions,
       kValue,
       "numeric/PACK/*",
       "PACK counts a negative axis from the input's rank.",
       {"flags=dynamic"}},
      {"negative-slice-begin", Make<RewritesCall<ClampNegativeSliceBegin>>, Class::kOptions, kValue,
       "numeric/STRIDED_SLICE/*", "STRIDED_SLICE takes a negative begin for 0."},
      {"ignores-beta", Make<RewritesCall<IgnoreSoftmaxBeta>>, Class::kOptions, kValue,
       "numeric/SOFTMAX/*", "SOFTMAX ignores beta."},
      {"swaps-strides", Make<RewritesCall<SwapPoolStrides>>, Class::kOptions, kValue,
       "numeric/MAX_POOL_2D/*", "MAX_POOL_2D swaps its two strides."},
      {"one-dilation", Make<RewritesCall<UseOneDilation>>, Class::kOptions, kValue,
       "numeric/DEPTHWISE_CONV_2D/*",
       "DEPTHWISE_CONV_2D uses the width's dilation for the height too."},
      {"averages-padding", Make<RewritesResults<AverageOverPadding>>, Class::kOptions, kValue,
       "numeric/AVERAGE_POOL_2D/*", "AVERAGE_POOL_2D counts the padding in its divisor."},
      {"ignores-keep-dims", Make<AtPrepare<IgnoreKeepDims>>, Class::kOptions, kShape,
       "numeric/MEAN/*", "MEAN drops the dimensions that keep_dims should keep."},
      {"constant-goes-second", Make<RewritesCall<PutConstantSecond>>, Class::kOperands, kValue,
       "numeric/SUB/*", "SUB and DIV swap their operands when the first is a constant."},
      {"loses-mixed-bias", Make<BeforeEachNode<LoseMixedPrecisionBias>>, Class::kOperands, kValue,
       "numeric/CONV_2D/float32/*",
       "The bias is lost when just one of the filter and the bias is float16."},
      {"transpose-rank-limit", Make<RewritesCall<SkipTransposeAboveRank4>>, Class::kExtremeRanks,
       kValue, "numeric/TRANSPOSE/*", "TRANSPOSE above rank 4 copies its input."},
      {"no-axes-reduces-all", Make<RewritesCall<ReduceAllForNoAxes>>, Class::kExtremeRanks, kValue,
       "numeric/SUM/*", "SUM and MEAN over no axes reduce over all of them."},
      {"scalar-becomes-vector", Make<AtPrepare<GiveScalarsRank1>>, Class::kExtremeRanks, kShape,
       "numeric/ADD/*", "A scalar output gets the shape [1]."},
      {"repeats-first-operand", Make<RewritesCall<RepeatFirstOperand>>, Class::kBroadcasting,
       kValue, "numeric/MUL/*", "Arithmetic repeats its first operand instead of broadcasting it."},
      {"repeats-condition", Make<RewritesCall<RepeatSelectCondition>>, Class::kBroadcasting, kValue,
       "numeric/SELECT_V2/*", "SELECT_V2 repeats its condition instead of broadcasting it."},
      {"aligns-ranks-left", Make<RewritesCall<AlignRanksFromTheLeft>>, Class::kBroadcasting, kValue,
       "numeric/GREATER/*", "GREATER and LESS align unequal ranks at the first dimension."},
      {"drops-channel-tail", Make<RewritesCall<DropChannelTail>>, Class::kLayout, kValue,
       "numeric/CONV_2D/*",
       "CONV_2D leaves out the input channels after the last whole group of four."},
      {"softmax-counts-lanes", Make<RewritesResults<CountPaddingLanesInSoftmax>>, Class::kLayout,
       kValue, "numeric/SOFTMAX/*",
       "SOFTMAX includes the zeros that pad its channels to a multiple of four."},
      {"pad-rank-3", Make<RewritesCall<PadAtWrongEndForRank3>>, Class::kLayout, kValue,
       "numeric/PAD/*", "PAD at rank 3 swaps the padding before and after."},
      {"ignores-batch", Make<RewritesCall<ReadOnlyFirstImage>>, Class::kLayout, kValue,
       "numeric/DEPTHWISE_CONV_2D/*",
       "DEPTHWISE_CONV_2D reads the first image for the whole batch."},
      {"drops-last-term", Make<RewritesCall<DropLastTermOfLongSums>>, Class::kLayout, kValue,
       "numeric/FULLY_CONNECTED/*",
       "FULLY_CONNECTED drops the last product of a sum of more than 64."},
      {"ignores-groups", Make<RewritesCall<IgnoreGroupsOfPointwiseConv>>, Class::kFusions, kValue,
       "numeric/CONV_2D/*",
       "A grouped 1x1 CONV_2D is rewritten as a matrix product on the first group."},
  };
}

}  // namespace delcheck::fake
