#include "interpreter_shim/model/options.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/option_table.h"

namespace delcheck {
namespace {

std::string Text(TfLiteBuiltinOperator op, const Options& options) {
  std::string text;
  for (const auto& [name, value] : DescribeOptions(op, options)) {
    text.append(text.empty() ? "" : ",").append(name).append("=").append(value);
  }
  return text;
}

TEST(Options, DescribesWhatIsNotPlain) {
  EXPECT_EQ(
      Text(kTfLiteBuiltinConv2d, TfLiteConvParams{kTfLitePaddingSame, 2, 1, kTfLiteActRelu6, 1, 1}),
      "pad=same,stride_w=2,act=relu6");
  EXPECT_EQ(Text(kTfLiteBuiltinSoftmax, TfLiteSoftmaxParams{0.1F}), "beta=0.1");
  EXPECT_EQ(Text(kTfLiteBuiltinReshape, TfLiteReshapeParams{{2, -1}, 2}), "new_shape=2x-1");
  EXPECT_EQ(Text(kTfLiteBuiltinArgMax, TfLiteArgMaxParams{kTfLiteInt64}), "index=int64");
  EXPECT_EQ(Text(kTfLiteBuiltinVarHandle, TfLiteVarHandleParams{nullptr, "a/b, c=d"}),
            "name=a_b__c_d");
}

TEST(Options, PlainOnesChangeNothing) {
  const auto conv = PlainOptions(kTfLiteBuiltinConv2d).As<TfLiteConvParams>();
  EXPECT_EQ(conv.padding, kTfLitePaddingValid);
  EXPECT_EQ(conv.stride_height, 1);
  EXPECT_EQ(conv.dilation_width_factor, 1);
  EXPECT_EQ(conv.activation, kTfLiteActNone);
  for (int code = 0; code <= kTfLiteBuiltinStablehloCase; ++code) {
    const auto op = static_cast<TfLiteBuiltinOperator>(code);
    ASSERT_LE(LayoutOf(op).struct_size, sizeof(TfLitePoolParams))
        << "the largest that Options holds";
    EXPECT_EQ(Text(op, PlainOptions(op)), "") << OperatorName(op);
  }
}

TEST(Options, OneFieldIsMadePlain) {
  const auto op = kTfLiteBuiltinMaxPool2d;
  const Options pool = TfLitePoolParams{kTfLitePaddingValid, 2, 3, 1, 1, kTfLiteActRelu};
  EXPECT_EQ(Text(op, WithPlainField(op, pool, "stride_h")), "stride_w=2,act=relu");
}

TEST(Options, BuiltinDataIsNullOnlyForOperatorsWithoutAStruct) {
  EXPECT_EQ(MallocPtr<void>(Options().NewBuiltinData(kTfLiteBuiltinRelu)), nullptr);
  EXPECT_EQ(MallocPtr<void>(Options().NewBuiltinData(kTfLiteBuiltinCustom)), nullptr);
  const MallocPtr<TfLiteAddParams> add(
      static_cast<TfLiteAddParams*>(Options().NewBuiltinData(kTfLiteBuiltinAdd)));
  ASSERT_NE(add, nullptr);
  EXPECT_EQ(add->activation, kTfLiteActNone);
  EXPECT_FALSE(add->pot_scale_int16);
}

TEST(Options, OwnsWhatItsPointersPointAt) {
  std::vector<float> boundaries = {1.5, 2.5};
  const TfLiteBucketizeParams source = {2, boundaries.data()};
  const Options options = Options::FromBuiltinData(kTfLiteBuiltinBucketize, &source);
  boundaries[0] = 0;
  EXPECT_NE(options.As<TfLiteBucketizeParams>().boundaries, boundaries.data());
  EXPECT_EQ(Text(kTfLiteBuiltinBucketize, options), "boundaries=1.5x2.5");
}

TEST(OperatorNames, GoBothWays) {
  EXPECT_EQ(OperatorName(kTfLiteBuiltinConv2d), "CONV_2D");
  EXPECT_EQ(OperatorName(kTfLiteBuiltinGelu), "GELU");
  EXPECT_EQ(OperatorName(300), "BUILTIN_300");
  EXPECT_EQ(ParseOperatorName("batch_matmul"), kTfLiteBuiltinBatchMatmul);
  EXPECT_EQ(ParseOperatorName("CONV2D"), std::nullopt);
}

}  // namespace
}  // namespace delcheck
