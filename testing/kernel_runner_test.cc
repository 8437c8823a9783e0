#include "testing/kernel_runner.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "simple_delegate/simple_delegate.h"
#include "testing/conv_goldens.h"
#include "testing/kernel_cases.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A float32 RELU in the style of TFLite Micro. It leaves out the last `kSkipped` elements.
template <int kSkipped>
TfLiteRegistration MicroRelu() {
  TfLiteRegistration kernel{};
  kernel.init = [](TfLiteContext* context, const char*, size_t) {
    return context->AllocatePersistentBuffer(context, sizeof(int));
  };
  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    const TfLiteTensor& input = *context->GetTensor(context, node->inputs->data[0]);
    if (input.type != kTfLiteFloat32) {
      context->ReportError(context, "float32 only");
      return kTfLiteError;
    }
    return context->RequestScratchBufferInArena(context, input.bytes,
                                                static_cast<int*>(node->user_data));
  };
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const TfLiteEvalTensor& input = *context->GetEvalTensor(context, node->inputs->data[0]);
    auto* scratch = static_cast<float*>(
        context->GetScratchBuffer(context, *static_cast<int*>(node->user_data)));
    int count = 1;
    for (int i = 0; i < input.dims->size; ++i) count *= input.dims->data[i];
    std::transform(input.data.f, input.data.f + count, scratch,
                   [](float x) { return std::max(x, 0.0F); });
    std::copy_n(scratch, count - kSkipped,
                context->GetEvalTensor(context, node->outputs->data[0])->data.f);
    return kTfLiteOk;
  };
  return kernel;
}

// CONV_2D by the reference kernel, with `kTenths` tenths added to the last element.
template <int kTenths>
TfLiteRegistration Conv() {
  TfLiteRegistration kernel{};
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    Call call{kTfLiteBuiltinConv2d, *static_cast<TfLiteConvParams*>(node->builtin_data)};
    std::vector<Operand> operands(node->inputs->size);
    for (int i = 0; i < node->inputs->size; ++i) {
      const int index = node->inputs->data[i];
      if (index >= 0) operands[i] = LoadOperand(context->tensors[index]).value();
      call.inputs.push_back(index >= 0 ? &operands[i] : nullptr);
    }
    const TfLiteTensor& output = context->tensors[node->outputs->data[0]];
    call.outputs = {FormatOf(output)};
    Result result = Compute(call).value()[0];
    result.values.back() += kTenths / 10.0;
    StoreResult(result, call.outputs[0], output.data.data);
    return kTfLiteOk;
  };
  return kernel;
}

TEST(KernelRunner, RunsACustomKernelThatSizesItsOutput) {
  KernelRunner runner(
      kTfLiteBuiltinCustom, AddOpRegistration(),
      {CreateTensor({2}, {1, 2}), AsConstant(CreateTensor({2}, {10, 20})), CreateTensor({1})},
      {0, 1}, {2});
  ASSERT_EQ(runner.InitAndPrepare(), kTfLiteOk) << runner.error();
  ASSERT_EQ(runner.Invoke(), kTfLiteOk);
  EXPECT_THAT(runner.Values(2), ElementsAre(11, 22));
}

TEST(KernelRunner, PassesCustomOptionsToInitAndItsResultToFree) {
  static std::string freed;
  TfLiteRegistration kernel = AddOpRegistration();
  kernel.init = [](TfLiteContext*, const char* data, size_t size) -> void* {
    return new std::string(data, size);
  };
  kernel.free = [](TfLiteContext*, void* text) {
    freed = *std::unique_ptr<std::string>(static_cast<std::string*>(text));
  };
  EXPECT_EQ(KernelRunner(kTfLiteBuiltinCustom, kernel, {CreateTensor({1}), CreateTensor({1})},
                         {0, 0}, {1})
                .InitAndPrepare("gain=2"),
            kTfLiteOk);
  EXPECT_EQ(freed, "gain=2");
}

TEST(KernelRunner, ServesAndRecordsMicroBuffers) {
  KernelRunner runner(kTfLiteBuiltinRelu, MicroRelu<0>(),
                      {CreateTensor({3}, {-1, 0, 2}), CreateTensor({3})}, {0}, {1});
  ASSERT_EQ(runner.InitAndPrepare(), kTfLiteOk) << runner.error();
  ASSERT_EQ(runner.Invoke(), kTfLiteOk);
  EXPECT_THAT(runner.Values(1), ElementsAre(0, 0, 2));
  const RecordingAllocator& record = runner.allocator();
  EXPECT_EQ(record.GetRecordedAllocation(AllocationKind::kPersistentBuffers).requested_bytes, 4);
  EXPECT_EQ(record.GetRecordedAllocation(AllocationKind::kScratchBuffers).requested_bytes, 12);
}

TEST(KernelRunner, SaysWhatIsWrong) {
  const auto error_of = [](const KernelTensor& input, int index) {
    KernelRunner runner(kTfLiteBuiltinRelu, MicroRelu<0>(), {input, CreateTensor({3})}, {index},
                        {1});
    EXPECT_EQ(runner.InitAndPrepare(), kTfLiteError);
    EXPECT_EQ(runner.Invoke(), kTfLiteError);
    return runner.error();
  };
  EXPECT_THAT(error_of(CreateTensor({3}, {1, 2}), 0), HasSubstr("do not fit its shape"));
  EXPECT_THAT(error_of(CreateTensor({3}), 7), HasSubstr("7"));

  KernelRunner refused(kTfLiteBuiltinRelu, MicroRelu<0>(),
                       {CreateTensor({1}, {}, kTfLiteInt32), CreateTensor({1})}, {0}, {1});
  EXPECT_EQ(refused.InitAndPrepare(), kTfLiteError);
  EXPECT_THAT(refused.error(), HasSubstr("float32 only"));
}

TEST(KernelRunner, SaysThatInitFailedEvenIfTheKernelDoesNot) {
  TfLiteRegistration kernel = MicroRelu<0>();
  kernel.init = [](TfLiteContext*, const char*, size_t) { return KernelInitFailed(); };
  KernelRunner runner(kTfLiteBuiltinRelu, kernel, {CreateTensor({1}), CreateTensor({1})}, {0}, {1});
  EXPECT_EQ(runner.InitAndPrepare(), kTfLiteError);
  EXPECT_EQ(runner.error(), "init failed");
}

TEST(KernelTensors, QuantizePerTensorPerChannelAndTheBias) {
  const auto codes = [](const KernelTensor& tensor) {
    return ToNumbers(Array{tensor.type, tensor.shape, tensor.bytes});
  };
  const KernelTensor input = CreateQuantizedTensor({3}, {-1, 0, 99}, kTfLiteInt8, 0.5, 3);
  EXPECT_THAT(codes(input), ElementsAre(1, 3, 127));
  const KernelTensor filter =
      CreateSymmetricPerChannelQuantizedTensor({3, 2}, {127, -1, 2, -254, 0, 0});
  EXPECT_THAT(filter.quantization.scales, ElementsAre(1, 2, 1));
  EXPECT_THAT(codes(filter), ElementsAre(127, -1, 1, -127, 0, 0));
  const KernelTensor bias = CreateQuantizedBiasTensor({3, 3, -1}, input, filter);
  EXPECT_THAT(bias.quantization.scales, ElementsAre(0.5, 1, 0.5));
  EXPECT_THAT(codes(bias), ElementsAre(6, 3, -2));
}

// Two 2x2 filters on a 2x3 image: a window's sum plus 1, and its diagonal's difference minus 2.
ConvGolden Golden() {
  return {{1, 2, 3, 1}, {1, 2, 3, 4, 5, 7}, {2, 2, 2, 1},    {1, 1, 1, 1, 1, 0, 0, -1},
          {1, -2},      {1, 1, 2, 2},       {13, -6, 18, -7}};
}

TEST(ConvGoldens, PassARightKernel) {
  EXPECT_TRUE(TestConvFloat(Conv<0>(), Golden()));
  EXPECT_TRUE(TestConvQuantizedPerLayer(Conv<0>(), Golden(), 0.5, 0.5, 0.25));
  EXPECT_TRUE(TestConvQuantizedPerChannel(Conv<0>(), Golden(), {0.5, -3}, {0.25, 5}));
  ConvGolden without_bias = Golden();
  without_bias.bias.clear();
  without_bias.output = {12, -4, 17, -5};
  EXPECT_TRUE(TestConvFloat(Conv<0>(), without_bias));
}

TEST(ConvGoldens, CatchAWrongKernel) {
  EXPECT_THAT(TestConvFloat(Conv<1>(), Golden()).message(), HasSubstr("element 3 is -6.9"));
  EXPECT_FALSE(TestConvQuantizedPerLayer(Conv<2>(), Golden(), 0.5, 0.5, 0.25));
  EXPECT_TRUE(TestConvQuantizedPerChannel(Conv<2>(), Golden(), {0.5, -3}, {0.25, 5}));
  EXPECT_FALSE(TestConvQuantizedPerChannel(Conv<5>(), Golden(), {0.5, -3}, {0.25, 5}));
}

DELCHECK_TEST_KERNEL(MicroReluKernel, kTfLiteBuiltinRelu, MicroRelu<0>());
DELCHECK_TEST_KERNEL(ConvKernel, kTfLiteBuiltinConv2d, Conv<0>(), {"float32", "int8"},
                     Level::kQuick);

TEST(KernelCases, CatchAWrongValueAndAnUnwrittenOne) {
  const KernelReport wrong =
      RunKernelCases(kTfLiteBuiltinConv2d, Conv<1>(), {"float32"}, Level::kQuick);
  EXPECT_THAT(KernelPasses(wrong).message(), HasSubstr("CONV_2D/float32/"));
  const KernelReport unwritten = RunKernelCases(kTfLiteBuiltinRelu, MicroRelu<1>());
  EXPECT_EQ(unwritten.passed, 0);
  EXPECT_THAT(KernelPasses(unwritten).message(), HasSubstr("memory.output-unwritten"));
}

TEST(KernelCases, DecliningEveryCaseIsNoPass) {
  const KernelReport report = RunKernelCases(kTfLiteBuiltinRelu, MicroRelu<0>(), {"int8"});
  EXPECT_THAT(report.failures, IsEmpty());
  EXPECT_THAT(KernelPasses(report).message(), HasSubstr("float32 only"));
}

}  // namespace
}  // namespace delcheck
