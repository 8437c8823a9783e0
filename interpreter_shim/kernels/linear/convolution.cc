// CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV, CONV_3D and CONV_3D_TRANSPOSE.
#include <vector>

#include "base/invalid_input.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/linear/geometry.h"
#include "interpreter_shim/kernels/linear/sum_of_products.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

// A node whose operands have been checked.
struct Convolution {
  WeightedOperands operands;
  Shape output_shape;
  Products products;
  TfLiteFusedActivation activation;
};

using Parser = absl::StatusOr<Convolution> (*)(const Call&);

WeightedOperands ForwardOperands(const Call& call, int channel_dimension) {
  return {call.input(0), call.input(1), call.optional_input(2), channel_dimension};
}

// Input 0 is the output's shape.
WeightedOperands TransposedOperands(const Call& call, int channel_dimension) {
  return {call.input(2), call.input(1), call.optional_input(3), channel_dimension};
}

absl::Status CheckOperands(const Call& call, const WeightedOperands& operands, int rank) {
  DELCHECK_RETURN_IF_ERROR(CheckRank(operands.input, "the input", rank, rank));
  DELCHECK_RETURN_IF_ERROR(CheckRank(operands.weights, "the filter", rank, rank));
  DELCHECK_RETURN_IF_ERROR(
      Require(ElementCount(operands.weights.shape) > 0 && operands.input.shape.back() > 0,
              "the filter is empty, or the input has no channels"));
  if (rank == 5) {
    DELCHECK_RETURN_IF_ERROR(CheckType(operands.weights, "the filter", {kTfLiteFloat32}));
  }
  return CheckWeightedOperands(operands, call.outputs[0]);
}

absl::Status CheckChannelsFit(bool fit, const WeightedOperands& operands) {
  if (fit) return absl::OkStatus();
  return InvalidInput("a filter of shape ", ShapeText(operands.weights.shape), " does not fit ",
                      operands.input.shape.back(), " input channels");
}

absl::StatusOr<Shape> RequestedShape(const Call& call, const WeightedOperands& operands) {
  const Operand& request = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckType(request, "the output shape", {kTfLiteInt32}));
  DELCHECK_RETURN_IF_ERROR(Require(request.shape == Shape{operands.input.rank()},
                                   "the output shape needs one entry for each input dimension"));
  Shape shape = ToInts(request);
  DELCHECK_RETURN_IF_ERROR(Require(shape.back() == operands.channels(),
                                   "the output shape and the filter differ in channels"));
  return shape;
}

// The filter is [any, height, width, any].
template <typename Params>
std::vector<FilterAxis> PlaneAxes(const Shape& filter, const Params& params) {
  return {{filter[1], params.stride_height, params.dilation_height_factor},
          {filter[2], params.stride_width, params.dilation_width_factor}};
}

// The filter is [depth, height, width, any, any].
template <typename Params>
std::vector<FilterAxis> VolumeAxes(const Shape& filter, const Params& params) {
  return {{filter[0], params.stride_depth, params.dilation_depth_factor},
          {filter[1], params.stride_height, params.dilation_height_factor},
          {filter[2], params.stride_width, params.dilation_width_factor}};
}

// The filter is [output channels, height, width, input channels of one group].
absl::StatusOr<Convolution> ParseConv2d(const Call& call) {
  const auto params = call.options.As<TfLiteConvParams>();
  const WeightedOperands operands = ForwardOperands(call, 0);
  DELCHECK_RETURN_IF_ERROR(CheckOperands(call, operands, 4));
  const Shape& input = operands.input.shape;
  const Shape& filter = operands.weights.shape;
  const int groups = input[3] / filter[3];
  DELCHECK_RETURN_IF_ERROR(
      CheckChannelsFit(input[3] % filter[3] == 0 && filter[0] % groups == 0, operands));
  DELCHECK_ASSIGN_OR_RETURN(
      const Geometry geometry,
      Geometry::Forward(input, PlaneAxes(filter, params), params.padding, filter[0]));
  return Convolution{operands, geometry.output_shape(),
                     geometry.DenseProducts(WeightLayout::kChannelsFirst, groups),
                     params.activation};
}

// The filter is [1, height, width, output channels]. Like the real kernel, this takes the depth
// multiplier from the shapes, not from the options.
absl::StatusOr<Convolution> ParseDepthwise(const Call& call) {
  const auto params = call.options.As<TfLiteDepthwiseConvParams>();
  const WeightedOperands operands = ForwardOperands(call, 3);
  DELCHECK_RETURN_IF_ERROR(CheckOperands(call, operands, 4));
  const Shape& input = operands.input.shape;
  const Shape& filter = operands.weights.shape;
  DELCHECK_RETURN_IF_ERROR(CheckChannelsFit(filter[0] == 1 && filter[3] % input[3] == 0, operands));
  DELCHECK_ASSIGN_OR_RETURN(
      const Geometry geometry,
      Geometry::Forward(input, PlaneAxes(filter, params), params.padding, filter[3]));
  return Convolution{operands, geometry.output_shape(), geometry.DepthwiseProducts(),
                     params.activation};
}

// The filter is [depth, height, width, input channels, output channels].
absl::StatusOr<Convolution> ParseConv3d(const Call& call) {
  const auto params = call.options.As<TfLiteConv3DParams>();
  const WeightedOperands operands = ForwardOperands(call, 4);
  DELCHECK_RETURN_IF_ERROR(CheckOperands(call, operands, 5));
  const Shape& input = operands.input.shape;
  const Shape& filter = operands.weights.shape;
  DELCHECK_RETURN_IF_ERROR(CheckChannelsFit(filter[3] == input[4], operands));
  DELCHECK_ASSIGN_OR_RETURN(
      const Geometry geometry,
      Geometry::Forward(input, VolumeAxes(filter, params), params.padding, filter[4]));
  return Convolution{operands, geometry.output_shape(),
                     geometry.DenseProducts(WeightLayout::kChannelsLast, 1), params.activation};
}

absl::StatusOr<Geometry> TransposedGeometry(const Call& call, const WeightedOperands& operands,
                                            const std::vector<FilterAxis>& axes,
                                            TfLitePadding padding) {
  const Shape& input = operands.input.shape;
  DELCHECK_RETURN_IF_ERROR(
      CheckChannelsFit(operands.weights.shape.back() == input.back(), operands));
  DELCHECK_ASSIGN_OR_RETURN(const Shape output, RequestedShape(call, operands));
  return Geometry::Transposed(input, axes, padding, output);
}

// The filter is [output channels, height, width, input channels].
absl::StatusOr<Convolution> ParseTransposeConv(const Call& call) {
  const auto params = call.options.As<TfLiteTransposeConvParams>();
  const WeightedOperands operands = TransposedOperands(call, 0);
  DELCHECK_RETURN_IF_ERROR(CheckOperands(call, operands, 4));
  const Shape& filter = operands.weights.shape;
  const std::vector<FilterAxis> axes = {{filter[1], params.stride_height},
                                        {filter[2], params.stride_width}};
  DELCHECK_ASSIGN_OR_RETURN(const Geometry geometry,
                            TransposedGeometry(call, operands, axes, params.padding));
  return Convolution{operands, geometry.output_shape(),
                     geometry.DenseProducts(WeightLayout::kChannelsFirst, 1), params.activation};
}

// The filter is [depth, height, width, output channels, input channels]. The products are those
// of its adjoint.
absl::StatusOr<Convolution> ParseConv3dTranspose(const Call& call) {
  const auto params = call.options.As<TfLiteConv3DTransposeParams>();
  const WeightedOperands operands = TransposedOperands(call, 3);
  DELCHECK_RETURN_IF_ERROR(CheckOperands(call, operands, 5));
  const std::vector<FilterAxis> axes = VolumeAxes(operands.weights.shape, params);
  DELCHECK_ASSIGN_OR_RETURN(const Geometry geometry,
                            TransposedGeometry(call, operands, axes, params.padding));
  // The runtime demands this in three dimensions, though not in two.
  const Shape& input = operands.input.shape;
  DELCHECK_ASSIGN_OR_RETURN(
      const Geometry inverse,
      Geometry::Forward(geometry.output_shape(), axes, params.padding, input.back()));
  DELCHECK_RETURN_IF_ERROR(Require(inverse.output_shape() == input,
                                   "the output shape does not convolve back to the input's"));
  return Convolution{operands, geometry.output_shape(),
                     geometry.DenseProducts(WeightLayout::kChannelsLast, 1), params.activation};
}

template <Parser kParse>
absl::StatusOr<std::vector<Shape>> Shapes(const Call& call) {
  DELCHECK_ASSIGN_OR_RETURN(const Convolution convolution, kParse(call));
  return std::vector<Shape>{convolution.output_shape};
}

template <Parser kParse>
absl::Status Convolve(const Call& call, std::vector<Result>& results) {
  DELCHECK_ASSIGN_OR_RETURN(const Convolution convolution, kParse(call));
  SumProducts(convolution.operands, convolution.products, call.arithmetic, call.outputs[0],
              results[0]);
  return FuseActivation(convolution.activation, results[0]);
}

absl::Status ConvolveTransposed3d(const Call& call, std::vector<Result>& results) {
  DELCHECK_ASSIGN_OR_RETURN(const Convolution convolution, ParseConv3dTranspose(call));
  const WeightedOperands& operands = convolution.operands;
  const Operand filter = Adjoint(operands.weights);
  SumProducts({operands.input, filter, operands.bias, 4}, convolution.products, call.arithmetic,
              call.outputs[0], results[0]);
  return FuseActivation(convolution.activation, results[0]);
}

int Conv2dVersion(const Call& call) {
  const WeightedOperands operands = ForwardOperands(call, 0);
  if (HasTypes(operands, kTfLiteInt16, kTfLiteInt8)) return 8;
  if (operands.input.shape.back() != operands.weights.shape.back()) return 6;
  if (HasTypes(operands, kTfLiteInt8, kTfLiteInt8)) return 3;
  if (HasTypes(operands, kTfLiteInt8, kTfLiteInt4)) return 7;
  if (HasTypes(operands, kTfLiteFloat32, kTfLiteInt8)) return HasChannelScales(operands) ? 5 : 2;
  return 1;
}

int DepthwiseVersion(const Call& call) {
  const WeightedOperands operands = ForwardOperands(call, 3);
  if (HasTypes(operands, kTfLiteFloat32, kTfLiteInt8)) return HasChannelScales(operands) ? 6 : 4;
  if (HasTypes(operands, kTfLiteInt8, kTfLiteInt8)) return 3;
  if (HasTypes(operands, kTfLiteInt8, kTfLiteInt4)) return 7;
  const auto params = call.options.As<TfLiteDepthwiseConvParams>();
  return params.dilation_height_factor != 1 || params.dilation_width_factor != 1 ? 2 : 1;
}

// The converter never writes 5: it looks for int16 in the operand that holds the output's shape.
int TransposeConvVersion(const Call& call) {
  const WeightedOperands operands = TransposedOperands(call, 0);
  if (call.options.As<TfLiteTransposeConvParams>().activation != kTfLiteActNone) return 4;
  if (operands.bias != nullptr) return 3;
  return operands.weights.type == kTfLiteInt8 ? 2 : 1;
}

}  // namespace

std::vector<Kernel> ConvolutionKernels() {
  return {
      Kernel(kTfLiteBuiltinConv2d, Shapes<ParseConv2d>, Convolve<ParseConv2d>, Conv2dVersion)
          .Inputs(2, 3)
          .CoversDequantizing(),
      Kernel(kTfLiteBuiltinDepthwiseConv2d, Shapes<ParseDepthwise>, Convolve<ParseDepthwise>,
             DepthwiseVersion)
          .Inputs(2, 3)
          .CoversDequantizing(),
      Kernel(kTfLiteBuiltinConv3d, Shapes<ParseConv3d>, Convolve<ParseConv3d>).Inputs(2, 3),
      Kernel(kTfLiteBuiltinTransposeConv, Shapes<ParseTransposeConv>, Convolve<ParseTransposeConv>,
             TransposeConvVersion)
          .Inputs(3, 4)
          .ShapeInputs({0})
          .CoversDequantizing(),
      Kernel(kTfLiteBuiltinConv3dTranspose, Shapes<ParseConv3dTranspose>, ConvolveTransposed3d)
          .Inputs(3, 4)
          .ShapeInputs({0}),
  };
}

}  // namespace delcheck
