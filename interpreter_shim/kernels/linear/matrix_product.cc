// FULLY_CONNECTED and BATCH_MATMUL.
#include <cstdint>
#include <optional>
#include <vector>

#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/linear/matrix.h"
#include "interpreter_shim/kernels/linear/sum_of_products.h"
#include "interpreter_shim/kernels/operands.h"

namespace delcheck {
namespace {

absl::Status CheckShapesFit(bool fit, const Call& call) {
  if (fit) return absl::OkStatus();
  return InvalidInput("shapes ", ShapeText(call.input(0).shape), " and ",
                      ShapeText(call.input(1).shape), " cannot be multiplied");
}

// The weights are [units, depth]. The input is any shape that splits into rows of that depth.
WeightedOperands FullyConnectedOperands(const Call& call) {
  return {call.input(0), call.input(1), call.optional_input(2), /*channel_dimension=*/0};
}

absl::StatusOr<std::vector<Shape>> FullyConnectedShapes(const Call& call) {
  const auto params = call.options.As<TfLiteFullyConnectedParams>();
  if (params.weights_format != kTfLiteFullyConnectedWeightsFormatDefault) {
    return absl::UnimplementedError("shuffled weights are not supported");
  }
  const WeightedOperands operands = FullyConnectedOperands(call);
  DELCHECK_RETURN_IF_ERROR(CheckRank(operands.weights, "the weights", 2, 2));
  DELCHECK_RETURN_IF_ERROR(CheckWeightedOperands(operands, call.outputs[0]));
  const int depth = operands.weights.shape[1];
  const int64_t elements = ElementCount(operands.input.shape);
  DELCHECK_RETURN_IF_ERROR(CheckShapesFit(depth > 0 && elements % depth == 0, call));
  if (!params.keep_num_dims) {
    return std::vector<Shape>{{static_cast<int>(elements / depth), operands.channels()}};
  }
  Shape shape = operands.input.shape;
  DELCHECK_RETURN_IF_ERROR(CheckShapesFit(!shape.empty() && shape.back() == depth, call));
  shape.back() = operands.channels();
  return std::vector<Shape>{shape};
}

absl::Status FullyConnected(const Call& call, std::vector<Result>& results) {
  const WeightedOperands operands = FullyConnectedOperands(call);
  SumProducts(operands, RowProducts(operands), call.arithmetic, call.outputs[0], results[0]);
  return FuseActivation(call.options.As<TfLiteFullyConnectedParams>().activation, results[0]);
}

int FullyConnectedVersion(const Call& call) {
  const auto params = call.options.As<TfLiteFullyConnectedParams>();
  const WeightedOperands operands = FullyConnectedOperands(call);
  const bool dynamic_range = HasTypes(operands, kTfLiteFloat32, kTfLiteInt8);
  if (operands.weights.type == kTfLiteInt2) return 14;
  if (HasTypes(operands, kTfLiteInt16, kTfLiteInt4)) return 13;
  if (dynamic_range && HasChannelScales(operands)) return 12;
  if (HasTypes(operands, kTfLiteInt16, kTfLiteInt8)) return 11;
  if (HasTypes(operands, kTfLiteInt16, kTfLiteInt16)) return 7;
  if (call.inputs.size() == 2) return 6;
  if (params.keep_num_dims) return 5;
  if (HasTypes(operands, kTfLiteInt8, kTfLiteInt8)) return 4;
  if (HasTypes(operands, kTfLiteInt8, kTfLiteInt4)) return 10;
  if (dynamic_range) return params.asymmetric_quantize_inputs ? 9 : 3;
  return 1;
}

// A tensor as a stack of matrices, after the adjoint if there is one.
struct MatrixStack {
  MatrixStack(const Shape& shape, bool adjoint)
      : batch(shape.begin(), shape.end() - 2),
        rows(shape[shape.size() - (adjoint ? 1 : 2)]),
        columns(shape[shape.size() - (adjoint ? 2 : 1)]) {}

  Shape batch;
  int rows;
  int columns;
};

WeightedOperands MatMulOperands(const Operand& left, const Operand& right, bool adj_y) {
  return {left, right, nullptr, right.rank() - (adj_y ? 2 : 1)};
}

absl::StatusOr<std::vector<Shape>> BatchMatMulShapes(const Call& call) {
  const auto params = call.options.As<TfLiteBatchMatMulParams>();
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(0), "the left operand", 2, kMaxRank));
  DELCHECK_RETURN_IF_ERROR(CheckRank(call.input(1), "the right operand", 2, kMaxRank));
  DELCHECK_RETURN_IF_ERROR(CheckWeightedOperands(
      MatMulOperands(call.input(0), call.input(1), params.adj_y), call.outputs[0]));
  const MatrixStack left(call.input(0).shape, params.adj_x);
  const MatrixStack right(call.input(1).shape, params.adj_y);
  DELCHECK_RETURN_IF_ERROR(CheckShapesFit(left.columns == right.rows, call));
  DELCHECK_ASSIGN_OR_RETURN(Shape shape, BroadcastShapes(left.batch, right.batch));
  shape.insert(shape.end(), {left.rows, right.columns});
  return std::vector<Shape>{shape};
}

// The left operand is in rows already; the right one is as the node has it.
Products BatchProducts(const Call& call) {
  const auto params = call.options.As<TfLiteBatchMatMulParams>();
  const MatrixStack left(call.input(0).shape, params.adj_x);
  const MatrixStack right(call.input(1).shape, params.adj_y);
  const Shape batch = MatrixStack(call.outputs[0].shape, false).batch;
  const MatrixProduct product{
      left.rows, left.columns, right.columns,
      params.adj_y ? WeightLayout::kChannelsFirst : WeightLayout::kChannelsLast};
  Products products;
  products.add = [product, lefts = BroadcastPositions(left.batch, batch),
                  rights = BroadcastPositions(right.batch, batch)](
                     const double* input, const double* weights, double* sums, Summing summing) {
    for (size_t i = 0; i < lefts.size(); ++i) {
      AddMatrixProduct(product, input + lefts[i] * product.rows * product.depth,
                       weights + rights[i] * product.depth * product.channels,
                       sums + i * product.rows * product.channels, summing);
    }
  };
  products.terms = product.depth;
  products.row_size = product.depth;
  return products;
}

absl::Status BatchMatMul(const Call& call, std::vector<Result>& results) {
  if (results[0].values.empty()) return absl::OkStatus();
  const auto params = call.options.As<TfLiteBatchMatMulParams>();
  std::optional<Operand> adjoint;
  if (params.adj_x) adjoint = Adjoint(call.input(0));
  SumProducts(MatMulOperands(adjoint ? *adjoint : call.input(0), call.input(1), params.adj_y),
              BatchProducts(call), call.arithmetic, call.outputs[0], results[0]);
  return absl::OkStatus();
}

int BatchMatMulVersion(const Call& call) {
  if (call.input(0).type == kTfLiteInt16) return 3;
  if (call.input(0).type == kTfLiteInt8) return 2;
  const bool asymmetric = call.options.As<TfLiteBatchMatMulParams>().asymmetric_quantize_inputs;
  return call.input(1).type == kTfLiteInt8 && asymmetric ? 4 : 1;
}

}  // namespace

std::vector<Kernel> MatrixProductKernels() {
  return {
      Kernel(kTfLiteBuiltinFullyConnected, FullyConnectedShapes, FullyConnected,
             FullyConnectedVersion)
          .Inputs(2, 3)
          .CoversDequantizing(),
      Kernel(kTfLiteBuiltinBatchMatmul, BatchMatMulShapes, BatchMatMul, BatchMatMulVersion)
          .Inputs(2)
          .CoversDequantizing(),
  };
}

}  // namespace delcheck
