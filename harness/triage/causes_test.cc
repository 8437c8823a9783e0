#include "harness/triage/causes.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "gmock/gmock.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

class CausesTest : public ::testing::Test {
 protected:
  void Pass(const std::string& op, const std::string& fields) {
    results_.push_back(
        {{absl::StrJoin({std::string("numeric"), op, type_, fields}, "/"), op}, Outcome::kPassed});
  }

  // Forty ordinary cases.
  void PassMany(const std::string& op) {
    for (int i = 2; i < 42; ++i) Pass(op, absl::StrCat("in=1x", i, ",w=2x", i, ":const"));
  }

  void Fail(const std::string& op, const std::string& fields,
            Finding finding = {Rule::kWrongValue}) {
    Pass(op, fields);
    results_.back().outcome = Outcome::kFailed;
    results_.back().findings = {std::move(finding)};
  }

  std::vector<Cause> Group() const {
    std::vector<Failure> failures;
    for (size_t i = 0; i < results_.size(); ++i) {
      for (const Finding& finding : results_[i].findings) failures.push_back({i, &finding});
    }
    Evidence evidence(results_);
    return GroupByCause(failures, results_, evidence);
  }

  std::string type_ = "float32";  // Of the cases that are added.
  std::vector<CaseResult> results_;
};

TEST_F(CausesTest, OneConditionIsOneCauseAcrossOperatorsAndSuites) {
  for (const char* op : {"CONV_2D", "MAX_POOL_2D"}) {
    PassMany(op);
    Fail(op, "in=1x3,stride_w=2");
    Fail(op, "in=1x4,stride_w=2", {Rule::kPrecisionLoss});
  }
  results_.push_back({{"partitioning/chain/int8/ADD+CONV_2D,chain", "CONV_2D"},
                      Outcome::kFailed,
                      {{Rule::kWrongValue}}});
  const std::vector<Cause> causes = Group();
  ASSERT_THAT(causes, SizeIs(1));
  EXPECT_THAT(causes[0].failures, SizeIs(5));
  EXPECT_TRUE(causes[0].spans_operators);
  EXPECT_THAT(causes[0].operators, ElementsAre("CONV_2D", "MAX_POOL_2D"));
}

TEST_F(CausesTest, TwoConditionsAreTwoCausesEvenInOneOperator) {
  PassMany("CONV_2D");
  for (const char* size : {"3", "4", "5"})
    Fail("CONV_2D", absl::StrCat("in=1x", size, ",w=2x", size, ":fp16"));
  for (const char* size : {"6", "7"})
    Fail("CONV_2D", absl::StrCat("in=1x", size, ",w=2x", size, ":const,pad=same"));
  const std::vector<Cause> causes = Group();
  ASSERT_THAT(causes, SizeIs(2));
  EXPECT_THAT(causes[0].failures, SizeIs(3));
  EXPECT_FALSE(causes[0].spans_operators);
}

TEST_F(CausesTest, RefusalsAreToldApartByWhatTheDelegateSaid) {
  const auto refusal = [](const char* log) {
    Finding finding{Rule::kFailedAfterClaim};
    finding.log = log;
    return finding;
  };
  Fail("MEAN", "in=1x3", refusal("too many dimensions in MEAN node 3"));
  Fail("MEAN", "in=1x4", refusal("INFO: hello\ntoo many dimensions in MEAN node 12"));
  Fail("MEAN", "in=1x5", refusal("no axes"));
  EXPECT_THAT(Group(), SizeIs(2));
}

TEST_F(CausesTest, OperatorsThatFailInOneTypeShareACauseAndThoseInDifferentTypesDoNot) {
  const std::vector<std::string> ops = {"SUM", "TRANSPOSE_CONV", "TRANSPOSE"};
  const auto causes = [&](const std::vector<std::string>& types) {
    results_.clear();
    for (size_t i = 0; i < ops.size(); ++i) {
      type_ = "float32";
      PassMany(ops[i]);
      type_ = types[i];
      for (const char* fields : {"in=1x3", "in=1x4"})
        Fail(ops[i], fields, {Rule::kFailedAfterClaim});
    }
    return Group().size();
  };
  EXPECT_EQ(causes({"int8", "int8", "int8"}), 1);
  EXPECT_EQ(causes({"int8", "dynamic-range", "float16"}), 3);
}

TEST_F(CausesTest, OneCaseInManyTypesIsNoEvidenceOfACondition) {
  PassMany("ADD");
  for (int i = 2; i < 22; ++i) Pass("ADD", absl::StrCat("in=1x", i, ",b=1x", i, ":const"));
  for (const char* type : {"float32", "float16", "int8", "uint8", "int16", "int32", "int64"}) {
    type_ = type;
    Fail("ADD", "in=1x3,b=1x3:const");
  }
  Graph reduced;
  reduced.nodes = {{kTfLiteBuiltinAdd}};
  reduced.tensors.resize(2);
  reduced.tensors[0].name = "in_0";
  reduced.tensors[1].name = "b_1";
  for (Tensor& tensor : reduced.tensors) tensor.shape = {1, 1};
  EXPECT_EQ(TraitsText(Evidence(results_).Condition(Group().at(0).examples, &reduced, {})), "");
}

TEST_F(CausesTest, ARuleThatNamesItsCauseIsOneFindingEverywhere) {
  Fail("ADD", "a=1x3", {Rule::kStalePlanPointer});
  Fail("PAD", "in=scalar", {Rule::kStalePlanPointer});
  EXPECT_THAT(Group(), SizeIs(1));
}

TEST_F(CausesTest, AConditionLeavesOutWhatTheReductionTookAway) {
  PassMany("CONV_2D");
  Pass("CONV_2D", "in=1x9,stride_w=2");
  Fail("CONV_2D", "in=1x9,pad=same,stride_w=2,act=relu");
  auto params = PlainOptions(kTfLiteBuiltinConv2d).As<TfLiteConvParams>();
  params.padding = kTfLitePaddingSame;
  params.stride_width = 2;
  Graph reduced;
  reduced.nodes = {{kTfLiteBuiltinConv2d, {}, {}, params}};

  Evidence evidence(results_);
  const std::vector<CaseTraits> examples = Group().at(0).examples;
  const auto without = [&](auto field, auto plain) {
    TfLiteConvParams other = params;
    other.*field = plain;
    Graph variant = reduced;
    variant.nodes.front().options = other;
    return variant;
  };
  const Graph valid = without(&TfLiteConvParams::padding, kTfLitePaddingValid);
  const Graph dense = without(&TfLiteConvParams::stride_width, 1);
  EXPECT_EQ(TraitsText(evidence.Condition(examples, &reduced, {valid, dense})),
            "pad=same and stride_w=2");
  // Nothing has shown that the stride matters.
  EXPECT_EQ(TraitsText(evidence.Condition(examples, &reduced, {valid})), "pad=same");
  EXPECT_EQ(TraitsText(evidence.Condition(examples, nullptr, {})), "");

  EXPECT_EQ(evidence.Nearest(examples[0], {}), "numeric/CONV_2D/float32/in=1x9,stride_w=2");
  EXPECT_THAT(evidence.Nearest(examples[0], {{"stride_w=2", TraitKind::kSetting}}),
              ::testing::Not(::testing::HasSubstr("stride_w=2")));
}

TEST_F(CausesTest, AComplaintThatVariesByItselfIsOneCause) {
  Random random(1);
  for (int i = 0; i < 40; ++i) {
    Finding finding{Rule::kFailedAfterClaim};
    finding.log = "the driver refused job ";
    for (int k = 0; k < 5; ++k) finding.log += static_cast<char>(random.Int('a', 'z'));
    Fail("MEAN", absl::StrCat("in=1x", i), finding);
  }
  EXPECT_THAT(Group(), SizeIs(1));
}

}  // namespace
}  // namespace delcheck
