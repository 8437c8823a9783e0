#include "harness/judge/numeric_judge.h"

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "graphs/operator_case.h"
#include "gtest/gtest.h"
#include "harness/judge/arithmetic_flags.h"
#include "harness/judge/oracle.h"
#include "interpreter_shim/model/element_type.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

absl::StatusOr<Arithmetic> ParseArithmetic(const std::string& precision,
                                           const std::vector<std::string>& allow) {
  Arithmetic arithmetic;
  DELCHECK_ASSIGN_OR_RETURN(arithmetic.precision, ParsePrecision(precision));
  for (const std::string& spec : allow) DELCHECK_RETURN_IF_ERROR(AddAllowance(spec, arithmetic));
  return arithmetic;
}

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

auto HasOnly(Rule rule) { return ElementsAre(Field(&Finding::rule, rule)); }

Array Floats(const std::vector<double>& values) {
  return MakeArray(kTfLiteFloat32, {static_cast<int>(values.size())}, values);
}

// Tensors of one element. The judge takes shapes from the inputs.
Graph GraphOf(const std::vector<TfLiteType>& types, std::vector<Node> nodes,
              std::vector<int> inputs, std::vector<int> outputs) {
  Graph graph = {"", {}, std::move(nodes), std::move(inputs), std::move(outputs)};
  for (const TfLiteType type : types) graph.tensors.push_back({{type, {1}}});
  return graph;
}

constexpr TfLiteType kF = kTfLiteFloat32;

Graph Binary(TfLiteBuiltinOperator op) {
  return GraphOf({kF, kF, kF}, {{op, {0, 1}, {2}}}, {0, 1}, {2});
}

std::vector<Finding> JudgeProduct(const Array& a, const Array& b, const Array& output,
                                  const Arithmetic& arithmetic = {}) {
  const Model model = {{Binary(kTfLiteBuiltinMul)}};
  return NumericJudge(model, arithmetic).Judge({a, b}, {output}).value();
}

TEST(NumericJudge, DescribesTheWorstElement) {
  const std::vector<Finding> findings =
      JudgeProduct(Floats({1, 2, 3}), Floats({4, 5, 6}), Floats({4, 11, 30}));
  ASSERT_THAT(findings, HasOnly(Rule::kWrongValue));
  EXPECT_EQ(findings[0].message,
            "Output 0 is 30 at [2], but the exact result is 18, and these inputs leave no room for "
            "rounding. 2 of 3 elements are wrong.");
  EXPECT_EQ(findings[0].node, 0);
  EXPECT_EQ(findings[0].tensor, 2);
}

TEST(NumericJudge, RejectsNanAndWrongShapes) {
  EXPECT_THAT(JudgeProduct(Floats({1}), Floats({4}), Floats({std::nan("")})),
              HasOnly(Rule::kWrongValue));
  EXPECT_THAT(JudgeProduct(Floats({1}), Floats({4}), Floats({4, 4})), HasOnly(Rule::kWrongShape));
}

TEST(NumericJudge, NamesThePrecisionThatFits) {
  const Array rounded = Floats({RoundToType(kTfLiteFloat16, 0.3)});
  const std::vector<Finding> findings = JudgeProduct(Floats({0.1}), Floats({3}), rounded);
  ASSERT_THAT(findings, HasOnly(Rule::kPrecisionLoss));
  EXPECT_THAT(findings[0].message, HasSubstr("--precision fp16-storage"));
  EXPECT_THAT(JudgeProduct(Floats({0.1}), Floats({3}), rounded, {Precision::kFp16Storage}),
              IsEmpty());
}

TEST(NumericJudge, BlamesFp16OnlyWhereItsBoundCanTell) {
  const Array factors = Floats({300, 2});
  EXPECT_THAT(JudgeProduct(factors, factors, Floats({kInfinity, 4})),
              HasOnly(Rule::kPrecisionLoss));
  EXPECT_THAT(JudgeProduct(factors, factors, Floats({7, 4})), HasOnly(Rule::kWrongValue));
  // Under fp16 any result would do here, so to declare it would check nothing.
  EXPECT_THAT(JudgeProduct(Floats({300}), Floats({300}), Floats({kInfinity})),
              HasOnly(Rule::kWrongValue));
}

// Sums rows of zero-mean numbers with `add`, and returns all that the judge finds.
std::vector<Finding> JudgeSums(int terms, double (*add)(double sum, double term),
                               const Arithmetic& arithmetic = {}) {
  constexpr int kRows = 1500;
  const Sample sample =
      BuildSample(
          {kTfLiteBuiltinSum,
           {},
           {Input("in", kF, {kRows, terms}).Holding(Data::Uniform(-1, 1)), Ints("axes", {1})},
           {{kF}}},
          1)
          .value();
  const std::vector<double> input = ToNumbers(sample.input_sets[0][0]);
  std::vector<double> sums(kRows);
  for (size_t i = 0; i < input.size(); ++i) sums[i / terms] = add(sums[i / terms], input[i]);
  NumericJudge judge(sample.model, arithmetic);
  const std::vector<Finding> findings = judge.Judge(sample.input_sets[0], {Floats(sums)}).value();
  return findings.empty() ? judge.JudgeStatistics() : findings;
}

double AddInFloat32(double sum, double term) { return static_cast<float>(sum + term); }
double AddInFp16(double sum, double term) {
  return RoundToType(kTfLiteFloat16, sum + RoundToType(kTfLiteFloat16, term));
}
double AddTruncating(double sum, double term) {
  const auto nearest = static_cast<float>(sum + term);
  return std::abs(nearest) > std::abs(sum + term) ? std::nextafter(nearest, 0.0F) : nearest;
}
// Terms with 13 bits: too small an error for the worst-case bound of a long sum.
double AddCoarseTerm(double sum, double term) { return sum + std::round(term * 0x1p13) * 0x1p-13; }

TEST(Statistics, PassHonestSums) {
  EXPECT_THAT(JudgeSums(100, AddInFloat32), IsEmpty());
  EXPECT_THAT(JudgeSums(20, AddInFp16, {Precision::kFp16}), IsEmpty());
}

TEST(Statistics, FindTruncationUnlessItIsAllowed) {
  const std::vector<Finding> findings = JudgeSums(100, AddTruncating);
  ASSERT_THAT(findings, HasOnly(Rule::kBias));
  EXPECT_THAT(findings[0].message, HasSubstr("toward zero"));
  EXPECT_THAT(JudgeSums(100, AddTruncating, ParseArithmetic("fp32", {"truncation"}).value()),
              IsEmpty());
  EXPECT_THAT(JudgeSums(100, AddTruncating, ParseArithmetic("fp32", {"SUM:ulps=100"}).value()),
              IsEmpty());
}

TEST(Statistics, FindLossThatEveryElementHides) {
  const std::vector<Finding> findings = JudgeSums(512, AddCoarseTerm);
  ASSERT_THAT(findings, HasOnly(Rule::kPrecisionLoss));
  EXPECT_THAT(findings[0].message, HasSubstr("within its bounds"));
}

TEST(Oracle, AcceptsFusedAndUnfusedNodes) {
  // (1 + 2^-12)^2 - 1 is 2^-11 if the square is rounded, and 2^-24 more if it is not.
  const Model model = {
      {GraphOf({kF, kF, kF, kF},
               {{kTfLiteBuiltinMul, {0, 0}, {2}}, {kTfLiteBuiltinSub, {2, 1}, {3}}}, {0, 1}, {3})}};
  const Arithmetic arithmetic;
  Oracle oracle(model, arithmetic);
  ASSERT_OK(oracle.Run({Floats({1 + 0x1p-12}), Floats({1})}));
  EXPECT_TRUE(oracle.ExpectationOf(3)->Accepts(0, 0x1p-11));
  EXPECT_TRUE(oracle.ExpectationOf(3)->Accepts(0, 0x1p-11 + 0x1p-24));
  EXPECT_FALSE(oracle.ExpectationOf(3)->Accepts(0, 0x1p-11 + 0x1p-21));
}

TEST(Oracle, FollowsBranches) {
  const Node branch = {kTfLiteBuiltinIf, {0, 1, 2}, {3}, TfLiteIfParams{1, 2}};
  const Model model = {{GraphOf({kTfLiteBool, kF, kF, kF}, {branch}, {0, 1, 2}, {3}),
                        Binary(kTfLiteBuiltinAdd), Binary(kTfLiteBuiltinMul)}};
  const Arithmetic arithmetic;
  Oracle oracle(model, arithmetic);
  for (const auto& [condition, result] : {std::pair{1.0, 7}, std::pair{0.0, 12}}) {
    ASSERT_OK(oracle.Run({MakeArray(kTfLiteBool, {1}, {condition}), Floats({3}), Floats({4})}));
    EXPECT_THAT(oracle.ExpectationOf(3)->exact, ElementsAre(result));
  }
}

TEST(Oracle, FollowsALoopUnlessRoundingMayEndIt) {
  // Doubles a number while it is below a limit.
  const Node loop = {kTfLiteBuiltinWhile, {0, 1}, {2, 3}, TfLiteWhileParams{1, 2}};
  const Model model = {
      {GraphOf({kF, kF, kF, kF}, {loop}, {0, 1}, {2}),
       GraphOf({kF, kF, kTfLiteBool}, {{kTfLiteBuiltinLess, {0, 1}, {2}}}, {0, 1}, {2}),
       GraphOf({kF, kF, kF}, {{kTfLiteBuiltinAdd, {0, 0}, {2}}}, {0, 1}, {2, 1})}};
  const Arithmetic arithmetic = {Precision::kFp16};
  Oracle oracle(model, arithmetic);
  ASSERT_OK(oracle.Run({Floats({3}), Floats({20})}));
  EXPECT_THAT(oracle.ExpectationOf(2)->highest, ElementsAre(24));
  ASSERT_OK(oracle.Run({Floats({3}), Floats({24.001})}));
  EXPECT_FALSE(oracle.ExpectationOf(2)->Judgeable(0));
}

TEST(Oracle, InitializesAResourceOnceAndKeepsIt) {
  const Node handle = {kTfLiteBuiltinVarHandle, {}, {0}, TfLiteVarHandleParams{"", "total"}};
  Model model = {
      {GraphOf({kTfLiteResource, kF, kF, kF},
               {{kTfLiteBuiltinCallOnce, {}, {}, TfLiteCallOnceParams{1}},
                handle,
                {kTfLiteBuiltinReadVariable, {0}, {2}},
                {kTfLiteBuiltinAdd, {1, 2}, {3}},
                {kTfLiteBuiltinAssignVariable, {0, 3}}},
               {1}, {3}),
       GraphOf({kTfLiteResource, kF}, {handle, {kTfLiteBuiltinAssignVariable, {0, 1}}}, {}, {})}};
  model.graphs[1].tensors[1].data = std::make_shared<const Bytes>(Floats({100}).bytes);
  const Arithmetic arithmetic;
  Oracle oracle(model, arithmetic);
  for (const double total : {101, 102}) {
    ASSERT_OK(oracle.Run({Floats({1})}));
    EXPECT_THAT(oracle.ExpectationOf(3)->exact, ElementsAre(total));
    oracle.ResetVariables();
  }
  EXPECT_EQ(oracle.ExpectationOf(0), nullptr);
}

TEST(Oracle, CarriesAndResetsVariableTensors) {
  // state = relu(input * weight + state * weight + bias), with the bias as the input.
  Model model = {
      {GraphOf({kF, kF, kF, kF, kF},
               {{kTfLiteBuiltinRnn, {0, 1, 1, 2, 3}, {4}, TfLiteRNNParams{kTfLiteActRelu}}},
               {0, 1, 2}, {4})}};
  model.graphs[0].tensors[3].shape = {1, 1};
  model.graphs[0].tensors[3].is_variable = true;
  const Arithmetic arithmetic;
  Oracle oracle(model, arithmetic);
  const auto step = [&oracle] {
    EXPECT_OK(oracle.Run({MakeArray(kF, {1, 1}, {1}), MakeArray(kF, {1, 1}, {2}), Floats({1})}));
    return oracle.ExpectationOf(4)->exact.at(0);
  };
  EXPECT_EQ(step(), 3);
  EXPECT_EQ(step(), 9);
  oracle.ResetVariables();
  EXPECT_EQ(step(), 3);
}

TEST(ArithmeticFlags, RoundTrip) {
  ASSERT_OK_AND_ASSIGN(const Arithmetic arithmetic,
                       ParseArithmetic("FP16-storage", {" depthwise_conv_2d/INT8:steps=1",
                                                        "Winograd", "*:ulps=2.5,steps=0.25"}));
  EXPECT_EQ(PrecisionName(arithmetic.precision), "fp16-storage");
  EXPECT_THAT(AllowSpecs(arithmetic),
              ElementsAre("winograd", "DEPTHWISE_CONV_2D/int8:steps=1", "*:steps=0.25,ulps=2.5"));
}

TEST(ArithmeticFlags, NameWhatIsWrong) {
  EXPECT_THAT(ErrorOf(ParseArithmetic("half", {})), HasSubstr("unknown precision 'half'"));
  for (const auto& [spec, cause] :
       std::vector<std::pair<std::string, std::string>>{{"fft", "use winograd"},
                                                        {"CONV:steps=1", "no operator 'CONV'"},
                                                        {"ADD/int7:steps=1", "no type 'int7'"},
                                                        {"ADD:bits=1", "steps=N or ulps=N"},
                                                        {"ADD:steps=-1", "positive number"},
                                                        {"ADD:ulps=inf", "positive number"}}) {
    EXPECT_THAT(ErrorOf(ParseArithmetic("fp32", {spec})), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace delcheck
