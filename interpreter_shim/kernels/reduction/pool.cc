// AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D. Padding counts for nothing, not even in a divisor.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/status_macros.h"
#include "interpreter_shim/kernels/error_terms.h"
#include "interpreter_shim/kernels/families.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/kernels/reduction/accumulators.h"
#include "interpreter_shim/kernels/versions.h"

namespace delcheck::reduction {
namespace {

// The windows along one dimension.
struct PoolAxis : Window {
  int input_size = 0;
  int filter_size = 0;
  int stride = 0;

  int Begin(int output) const { return std::max(output * stride - padding_before, 0); }
  int End(int output) const {
    return std::min(output * stride - padding_before + filter_size, input_size);
  }
};

struct PoolAxes {
  PoolAxis rows;
  PoolAxis columns;
};

absl::StatusOr<PoolAxis> AxisOf(TfLitePadding padding, int input_size, int filter_size,
                                int stride) {
  DELCHECK_ASSIGN_OR_RETURN(const Window window,
                            SlideWindow(padding, input_size, filter_size, stride, /*dilation=*/1));
  return PoolAxis{window, input_size, filter_size, stride};
}

absl::StatusOr<PoolAxes> AxesOf(const Call& call) {
  const auto params = call.options.As<TfLitePoolParams>();
  const Shape& shape = call.input(0).shape;
  PoolAxes axes;
  DELCHECK_ASSIGN_OR_RETURN(
      axes.rows, AxisOf(params.padding, shape[1], params.filter_height, params.stride_height));
  DELCHECK_ASSIGN_OR_RETURN(
      axes.columns, AxisOf(params.padding, shape[2], params.filter_width, params.stride_width));
  return axes;
}

absl::StatusOr<std::vector<Shape>> PoolShape(const Call& call) {
  DELCHECK_RETURN_IF_ERROR(
      call.op == kTfLiteBuiltinL2Pool2d
          ? CheckDataType(call, {kTfLiteFloat32})
          : CheckDataType(call, {kTfLiteFloat32, kTfLiteInt8, kTfLiteUInt8, kTfLiteInt16}));
  const Operand& input = call.input(0);
  DELCHECK_RETURN_IF_ERROR(CheckRank(input, "the input", 4, 4));
  DELCHECK_ASSIGN_OR_RETURN(const PoolAxes axes, AxesOf(call));
  return std::vector<Shape>{
      {input.shape[0], axes.rows.output_size, axes.columns.output_size, input.shape[3]}};
}

// Adds each element of each window to an Accumulator with `add`, then calls
// `finish(accumulator, output position)`.
template <typename Accumulator, void (Accumulator::*add)(double, double), typename Finish>
absl::Status Pool(const Call& call, Result& result, Finish finish) {
  DELCHECK_RETURN_IF_ERROR(FuseActivation(call.options.As<TfLitePoolParams>().activation, result));
  DELCHECK_ASSIGN_OR_RETURN(const PoolAxes axes, AxesOf(call));
  if (result.values.empty()) return absl::OkStatus();
  if (call.arithmetic != nullptr) result.errors.resize(result.values.size());
  const Operand& input = call.input(0);
  const std::vector<int64_t> strides = Strides(input.shape);
  std::vector<Accumulator> channels(input.shape[3]);
  const auto add_pixel = [&](int64_t position) {
    for (Accumulator& channel : channels) {
      (channel.*add)(input.values[position], input.radius(position));
      ++position;
    }
  };
  const auto add_window = [&](int batch, int row, int column) {
    for (int y = axes.rows.Begin(row); y < axes.rows.End(row); ++y) {
      for (int x = axes.columns.Begin(column); x < axes.columns.End(column); ++x) {
        add_pixel(batch * strides[0] + y * strides[1] + x * strides[2]);
      }
    }
  };
  int64_t output = 0;
  for (int batch = 0; batch < input.shape[0]; ++batch) {
    for (int row = 0; row < axes.rows.output_size; ++row) {
      for (int column = 0; column < axes.columns.output_size; ++column) {
        std::fill(channels.begin(), channels.end(), Accumulator());
        add_window(batch, row, column);
        for (const Accumulator& channel : channels) finish(channel, output++);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status AveragePool(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  const auto mean = [](const Sum& sum) { return sum.total / static_cast<double>(sum.count); };
  if (call.arithmetic == nullptr) {
    return Pool<Sum, &Sum::Add>(call, result,
                                [&](const Sum& sum, int64_t i) { result.values[i] = mean(sum); });
  }
  SumBounds bounds(*call.arithmetic, call.input(0));
  const double step = StepOf(call.input(0));
  if (step == 0) result.noise.resize(result.values.size());
  return Pool<Sum, &Sum::Add>(call, result, [&](const Sum& sum, int64_t i) {
    const auto count = static_cast<double>(sum.count);
    result.values[i] = mean(sum);
    result.errors[i] = bounds.OfMean(sum);
    if (step == 0) {
      result.noise[i] = bounds.NoiseOfSum(sum) / count;
    } else {
      // The division may be done as a requantization.
      result.errors[i] +=
          RequantizationError(*call.arithmetic, step / count, call.outputs[0])(result.values[i]);
    }
  });
}

absl::Status MaxPool(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  return Pool<Maximum, &Maximum::Add>(call, result, [&](const Maximum& maximum, int64_t i) {
    result.values[i] = maximum.value();
    if (call.arithmetic != nullptr) result.errors[i] = maximum.error();
  });
}

absl::Status L2Pool(const Call& call, std::vector<Result>& results) {
  Result& result = results[0];
  return Pool<Sum, &Sum::AddSquare>(call, result, [&](const Sum& squares, int64_t i) {
    const auto count = static_cast<double>(squares.count);
    result.values[i] = std::sqrt(squares.total / count);
    if (call.arithmetic == nullptr) return;
    const Root root = RootOfSquares(squares, count, *call.arithmetic);
    result.errors[i] = std::max(root.highest - root.value, root.value - root.lowest);
  });
}

}  // namespace

std::vector<Kernel> PoolKernels() {
  return {
      Kernel(kTfLiteBuiltinAveragePool2d, PoolShape, AveragePool, QuantizedVersion<3>),
      Kernel(kTfLiteBuiltinMaxPool2d, PoolShape, MaxPool, QuantizedVersion<3>),
      Kernel(kTfLiteBuiltinL2Pool2d, PoolShape, L2Pool),
  };
}

}  // namespace delcheck::reduction
