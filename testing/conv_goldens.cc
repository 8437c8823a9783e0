#include "testing/conv_goldens.h"

#include <cmath>
#include <utility>

#include "interpreter_shim/abi/int_array.h"
#include "testing/kernel_runner.h"

namespace delcheck {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;

AssertionResult ValidateQuantized(const TfLiteRegistration& kernel, const ConvGolden& golden,
                                  const KernelTensor& input, const KernelTensor& filter,
                                  const KernelTensor& expected, double steps) {
  std::vector<KernelTensor> tensors = {input, AsConstant(filter)};
  if (!golden.bias.empty())
    tensors.push_back(CreateQuantizedBiasTensor(golden.bias, input, filter));
  return ValidateConvGoldens(kernel, std::move(tensors), expected, golden.params, steps);
}

}  // namespace

AssertionResult ValidateConvGoldens(const TfLiteRegistration& kernel,
                                    std::vector<KernelTensor> tensors, const KernelTensor& expected,
                                    const TfLiteConvParams& params, double tolerance) {
  const int output = static_cast<int>(tensors.size());
  const std::vector<int> inputs = {0, 1, output > 2 ? 2 : kTfLiteOptionalTensor};
  // An output's bytes are not passed on, so the kernel never sees the expected values.
  tensors.push_back(expected);
  KernelRunner runner(kTfLiteBuiltinConv2d, kernel, tensors, inputs, {output}, params);
  if (runner.InitAndPrepare() != kTfLiteOk) {
    return AssertionFailure() << "preparing failed: " << runner.error();
  }
  if (runner.Invoke() != kTfLiteOk)
    return AssertionFailure() << "invoke failed: " << runner.error();

  const Shape shape = ToVector(runner.interpreter()->tensor(output)->dims);
  if (shape != expected.shape) {
    return AssertionFailure() << "the output is " << ShapeText(shape) << ", not "
                              << ShapeText(expected.shape);
  }
  const std::vector<double> actual = runner.Values(output);
  const std::vector<double> wanted = ToNumbers(Array{expected.type, shape, expected.bytes});
  if (actual.size() != wanted.size()) return AssertionFailure() << "the output has no data";
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (std::abs(actual[i] - wanted[i]) <= tolerance) continue;
    return AssertionFailure() << "output element " << i << " is " << actual[i] << ", not "
                              << wanted[i] << " +- " << tolerance;
  }
  return ::testing::AssertionSuccess();
}

AssertionResult TestConvFloat(const TfLiteRegistration& kernel, const ConvGolden& golden,
                              double tolerance) {
  std::vector<KernelTensor> tensors = {
      CreateTensor(golden.input_shape, golden.input),
      AsConstant(CreateTensor(golden.filter_shape, golden.filter))};
  if (!golden.bias.empty()) {
    tensors.push_back(
        AsConstant(CreateTensor({static_cast<int>(golden.bias.size())}, golden.bias)));
  }
  return ValidateConvGoldens(kernel, std::move(tensors),
                             CreateTensor(golden.output_shape, golden.output), golden.params,
                             tolerance);
}

AssertionResult TestConvQuantizedPerLayer(const TfLiteRegistration& kernel,
                                          const ConvGolden& golden, float input_scale,
                                          float filter_scale, float output_scale) {
  const auto make = [](const Shape& shape, const std::vector<double>& values, float scale) {
    return CreateQuantizedTensor(shape, values, kTfLiteUInt8, scale, /*zero_point=*/128);
  };
  return ValidateQuantized(kernel, golden, make(golden.input_shape, golden.input, input_scale),
                           make(golden.filter_shape, golden.filter, filter_scale),
                           make(golden.output_shape, golden.output, output_scale), /*steps=*/0);
}

AssertionResult TestConvQuantizedPerChannel(const TfLiteRegistration& kernel,
                                            const ConvGolden& golden,
                                            TfLiteQuantizationParams input,
                                            TfLiteQuantizationParams output) {
  const auto make = [](const Shape& shape, const std::vector<double>& values,
                       TfLiteQuantizationParams params) {
    return CreateQuantizedTensor(shape, values, kTfLiteInt8, params.scale, params.zero_point);
  };
  return ValidateQuantized(
      kernel, golden, make(golden.input_shape, golden.input, input),
      CreateSymmetricPerChannelQuantizedTensor(golden.filter_shape, golden.filter),
      make(golden.output_shape, golden.output, output), /*steps=*/1);
}

}  // namespace delcheck
