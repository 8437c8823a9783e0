// Checks a CONV_2D kernel against expected values: EXPECT_TRUE(TestConvFloat(kernel, golden)).
#pragma once

#include <vector>

#include "gtest/gtest.h"
#include "interpreter_shim/abi/builtin_params.h"
#include "interpreter_shim/abi/context.h"
#include "testing/kernel_tensors.h"

namespace delcheck {

static_assert(sizeof(TfLiteConvParams) == 28, "this needs the options of TFLite 2.15 or later");

// All in real numbers; each helper quantizes them its own way.
struct ConvGolden {
  Shape input_shape;  // NHWC
  std::vector<double> input;
  Shape filter_shape;  // OHWI
  std::vector<double> filter;
  std::vector<double> bias;  // Left out if empty.
  Shape output_shape;
  std::vector<double> output;
  TfLiteConvParams params = {kTfLitePaddingValid, 1, 1, kTfLiteActNone, 1, 1, kTfLiteNoType};
};

// `tensors` are the input, the filter and, if there is one, the bias. The output has the format of
// `expected`, and must be within `tolerance` of it, in stored numbers.
::testing::AssertionResult ValidateConvGoldens(const TfLiteRegistration& kernel,
                                               std::vector<KernelTensor> tensors,
                                               const KernelTensor& expected,
                                               const TfLiteConvParams& params, double tolerance);

::testing::AssertionResult TestConvFloat(const TfLiteRegistration& kernel, const ConvGolden& golden,
                                         double tolerance = 1e-5);

// uint8, with every zero point 128. The codes must be equal, so choose scales that hold the values.
::testing::AssertionResult TestConvQuantizedPerLayer(const TfLiteRegistration& kernel,
                                                     const ConvGolden& golden, float input_scale,
                                                     float filter_scale, float output_scale);

// int8, with a filter scale for each output channel. Within 1 step, as the filter is rounded.
::testing::AssertionResult TestConvQuantizedPerChannel(const TfLiteRegistration& kernel,
                                                       const ConvGolden& golden,
                                                       TfLiteQuantizationParams input,
                                                       TfLiteQuantizationParams output);

}  // namespace delcheck
