#include "harness/judge/spread.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

// RELU and DEQUANTIZE, whose outputs disagree: the first is the right code, the second is far off.
std::string FaultOfReader(float input_scale, Precision precision) {
  const auto codes = [](float scale) {
    Tensor tensor;
    tensor.type = kTfLiteInt8;
    tensor.shape = {1};
    tensor.quantization = {{scale}, {0}};
    return tensor;
  };
  Tensor real;
  real.shape = {1};
  const std::vector<Node> nodes = {{kTfLiteBuiltinRelu, {0}, {1}},
                                   {kTfLiteBuiltinDequantize, {1}, {2}}};
  Case test_case{{}, {{Graph{"main", {codes(input_scale), codes(1), real}, nodes, {0}, {1, 2}}}}};
  test_case.input_sets = {{MakeArray(kTfLiteInt8, {1}, {100})}};
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);

  Observation seen;
  seen.steps.resize(test_case.steps.size());
  seen.steps.back().outputs = {MakeArray(kTfLiteInt8, {1}, {127}),
                               MakeArray(kTfLiteFloat32, {1}, {-128})};
  return MeasureDeviations(test_case, seen, {precision}).value().at(1).fault;
}

TEST(MeasureDeviations, HoldsAReaderToACodeUnlessAnOverflowMayLieBehindIt) {
  EXPECT_NE(FaultOfReader(1000, Precision::kFp32), "");
  EXPECT_NE(FaultOfReader(10, Precision::kFp16), "");
  EXPECT_EQ(FaultOfReader(1000, Precision::kFp16), "");
}

}  // namespace
}  // namespace delcheck
