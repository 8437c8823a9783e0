#include "graphs/operator_case.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "graphs/catalog.h"
#include "graphs/combinations.h"
#include "gtest/gtest.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/model/operator_names.h"
#include "interpreter_shim/model/validate.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

OperatorCase Dense(TfLiteType type, Source weights, TfLiteFusedActivation activation) {
  return {
      kTfLiteBuiltinFullyConnected,
      TfLiteFullyConnectedParams{activation},
      {Input("in", type, {4, 8}),
       Input("weights", type, {3, 8}).From(weights).Scaled(Scaling::PerChannel(0)),
       Constant("bias", type == kTfLiteInt8 ? kTfLiteInt32 : type, {3}).Scaled(Scaling::Bias(1))},
      {{type}}};
}

Graph GraphOf(const OperatorCase& definition) {
  return BuildSample(definition, 1).value().model.graphs[0];
}

TEST(CaseName, ShowsWhatIsNotADefault) {
  OperatorCase mean = {kTfLiteBuiltinMean,
                       TfLiteReducerParams{true},
                       {Input("in", kTfLiteInt8, {2, 3}), Ints("axes", {0, -1})},
                       {{kTfLiteInt8, Scaling::LikeInput(0)}}};
  EXPECT_EQ(CaseName(mean), "MEAN/int8/in=2x3,axes=0_-1,keep_dims=1,out=same");
  mean.inputs[0].data = Data::Uniform(-9, 9);
  const std::string wide = CaseName(mean);
  mean.inputs[0].data.highest = 8;
  EXPECT_NE(CaseName(mean), wide);
}

TEST(BuildSample, DependsOnTheSeedAlone) {
  const OperatorCase dense = Dense(kTfLiteInt8, Source::kConstant, kTfLiteActNone);
  ASSERT_OK_AND_ASSIGN(const Sample sample, BuildSample(dense, 1));
  ASSERT_THAT(sample.input_sets, SizeIs(2));
  EXPECT_TRUE(sample.input_sets == BuildSample(dense, 1)->input_sets);
  EXPECT_FALSE(sample.input_sets == BuildSample(dense, 2)->input_sets);
}

TEST(BuildSample, ScalesTheBiasAsTheProducts) {
  const Graph graph = GraphOf(Dense(kTfLiteInt8, Source::kConstant, kTfLiteActNone));
  const float input = graph.tensors[0].quantization.scales[0];
  const std::vector<float>& weights = graph.tensors[1].quantization.scales;
  EXPECT_GT(weights[0], 8 * weights[2]);
  EXPECT_THAT(graph.tensors[2].quantization.scales,
              ElementsAre(input * weights[0], input * weights[1], input * weights[2]));
}

TEST(BuildSample, LeavesCodesBeyondAClamp) {
  const Quantization output =
      GraphOf(Dense(kTfLiteInt8, Source::kConstant, kTfLiteActRelu6)).tensors[3].quantization;
  EXPECT_GT(output.zero_points[0], -118);
  EXPECT_LT(6 / output.scales[0] + static_cast<float>(output.zero_points[0]), 117);
  EXPECT_LT(output.scales[0], 6.0 / 128);
}

TEST(BuildSample, UnpacksFp16AndSparseConstants) {
  const Graph halved = GraphOf(Dense(kTfLiteFloat32, Source::kFp16, kTfLiteActNone));
  EXPECT_EQ(halved.nodes[0].op, kTfLiteBuiltinDequantize);
  EXPECT_EQ(halved.nodes[0].version, 3);
  EXPECT_EQ(GraphOf(Dense(kTfLiteFloat32, Source::kSparse, kTfLiteActNone)).nodes[0].op,
            kTfLiteBuiltinDensify);
  EXPECT_EQ(GraphOf(Dense(kTfLiteFloat32, Source::kSparseDirect, kTfLiteActNone)).nodes[0].version,
            8);
}

TEST(GraphBuilder, KeepsTheFirstError) {
  GraphBuilder builder(Random(1), 1);
  const int a = builder.AddTensor(Input("a", kTfLiteFloat32, {2}));
  const int b = builder.AddTensor(Input("b", kTfLiteFloat32, {3}));
  const std::vector<int> sum = builder.AddNode(kTfLiteBuiltinAdd, {}, {a, b}, {{}});
  const std::vector<int> negated = builder.AddNode(kTfLiteBuiltinNeg, {}, sum, {{}});
  EXPECT_THAT(ErrorOf(std::move(builder).Finish(negated)), HasSubstr("ADD: shapes 2 and 3"));
}

TEST(Combinations, StartOrdinaryAndCrossEveryPair) {
  std::vector<std::pair<int, int>> rows;
  for (Choice choose : Combinations(CaseList(kTfLiteBuiltinAdd, Level::kStandard), 2, 60, 99)) {
    rows.push_back({choose.Of({1, 2, 3}), choose.Of({4, 5, 6})});
  }
  ASSERT_THAT(rows, SizeIs(60));
  EXPECT_EQ(rows[0], std::make_pair(1, 4));
  EXPECT_THAT((std::set<std::pair<int, int>>(rows.begin(), rows.end())), SizeIs(9));
}

std::set<std::string> TypesAt(TfLiteBuiltinOperator op, Level level) {
  std::set<std::string> types;
  for (const NamedCase& named : CasesOf(op, level)) types.insert(TypeLabel(named.definition));
  return types;
}

// The probe learns from the quick level what a delegate claims.
TEST(Catalog, HasEveryOperatorAndTypeAtTheQuickLevel) {
  for (const TfLiteBuiltinOperator op : OperatorsWithCases()) {
    EXPECT_EQ(TypesAt(op, Level::kQuick), TypesAt(op, Level::kDeep)) << OperatorName(op);
  }
}

TEST(Catalog, GivesEveryKernelValidCasesWithPlainNames) {
  // These are checked in users' models only, as the manual says.
  const std::set<std::string> of_models = {"COMPLEX_ABS", "HASHTABLE_LOOKUP", "IMAG", "REAL",
                                           "RFFT2D"};
  for (const Kernel& kernel : AllKernels()) {
    const std::vector<NamedCase> cases = CasesOf(kernel.op, Level::kStandard);
    EXPECT_EQ(cases.empty(), of_models.count(OperatorName(kernel.op)) > 0)
        << OperatorName(kernel.op);
    for (const auto& [name, definition] : cases) {
      EXPECT_EQ(name.find_first_of(" *?[]#"), std::string::npos) << name;
      EXPECT_EQ(std::count(name.begin(), name.end(), '/'), 2) << name;
      if (definition.level != Level::kQuick) continue;
      ASSERT_OK_AND_ASSIGN(const Sample sample, BuildSample(definition, 1));
      EXPECT_OK(ValidateModel(sample.model)) << name;
    }
  }
}

}  // namespace
}  // namespace delcheck
