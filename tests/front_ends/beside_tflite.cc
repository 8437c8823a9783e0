// A kernel's test that includes TFLite's headers and every public one of ours, in either order.
#ifdef TFLITE_FIRST
#include "tflite/builtin_ops.h"
#include "tflite/c/builtin_op_data.h"
#include "tflite/c/common.h"
#else
#undef DELCHECK_OWN_ABI  // A user's build does not define it.
#endif

#include "testing/conv_goldens.h"
#include "testing/delegate_suites.h"
#include "testing/delegation_fixtures.h"
#include "testing/delegation_matchers.h"
#include "testing/kernel_cases.h"
#include "testing/kernel_runner.h"
#include "testing/kernel_tensors.h"
#include "testing/mock_delegate.h"
#include "testing/plan_matchers.h"

#ifndef TFLITE_FIRST
#include "tflite/builtin_ops.h"
#include "tflite/c/builtin_op_data.h"
#include "tflite/c/common.h"
#endif

namespace delcheck {
namespace {

TfLiteRegistration LeakyRelu() {
  TfLiteRegistration kernel{};
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const float alpha = static_cast<TfLiteLeakyReluParams*>(node->builtin_data)->alpha;
    const TfLiteTensor& input = context->tensors[node->inputs->data[0]];
    float* output = context->tensors[node->outputs->data[0]].data.f;
    for (size_t i = 0; i < input.bytes / sizeof(float); ++i) {
      output[i] = input.data.f[i] * (input.data.f[i] < 0 ? alpha : 1);
    }
    return kTfLiteOk;
  };
  return kernel;
}

DELCHECK_TEST_KERNEL(LeakyReluKernel, kTfLiteBuiltinLeakyRelu, LeakyRelu(), {"float32"});

TEST(KernelRunner, TakesTfLitesOptions) {
  KernelRunner runner(kTfLiteBuiltinLeakyRelu, LeakyRelu(),
                      {CreateTensor({2}, {-4, 3}), CreateTensor({2})}, {0}, {1},
                      TfLiteLeakyReluParams{0.5});
  ASSERT_EQ(runner.InitAndPrepare(), kTfLiteOk) << runner.error();
  ASSERT_EQ(runner.Invoke(), kTfLiteOk) << runner.error();
  EXPECT_THAT(runner.Values(1), ::testing::ElementsAre(-2, 3));
}

TEST_F(TestDelegate, WorksWithTfLitesTypes) {
  delegate_ = std::make_unique<SimpleDelegate>(std::vector<int>{1, 2});
  ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
  EXPECT_THAT(interpreter_, HasExecutionPlan({0, 3}));
  VerifyInvoke();
}

}  // namespace
}  // namespace delcheck
