#include "harness/judge/diagnosis.h"

#include <functional>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

Case NegThenAbs() {
  const std::vector<Node> nodes = {{kTfLiteBuiltinNeg, {0}, {1}}, {kTfLiteBuiltinAbs, {1}, {2}}};
  Graph graph{"main", std::vector<Tensor>(3), nodes, {0}, {2}};
  for (Tensor& tensor : graph.tensors) {
    tensor.type = kTfLiteFloat32;
    tensor.shape = {2};
  }
  Case test_case;
  test_case.model.graphs = {std::move(graph)};
  test_case.input_sets = {{MakeArray(kTfLiteFloat32, {2}, {1, -2})}};
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);
  return test_case;
}

CaseResult FailedInInvoke(Rule rule) {
  Finding finding{rule};
  finding.step = 2;
  return {{}, Outcome::kFailed, {finding}};
}

TEST(Diagnosis, AWrongValueIsNotBlamedOnANodeThatIsOnlyRefusedAlone) {
  const auto run = [](const Case& variant) {
    const std::vector<Node>& nodes = variant.model.graphs.front().nodes;
    const bool is_neg_alone = nodes.size() == 1 && nodes.front().op == kTfLiteBuiltinNeg;
    return FailedInInvoke(is_neg_alone ? Rule::kFailedAfterClaim : Rule::kWrongValue);
  };
  const CaseResult result = Diagnose(NegThenAbs(), {}, FailedInInvoke(Rule::kWrongValue), run);
  EXPECT_EQ(result.label.op, "ABS");
  EXPECT_EQ(result.findings.front().rule, Rule::kWrongValue);
}

Rule RuleOfACrashThatRecursWhen(const std::function<bool(const Case&)>& recurs) {
  const auto run = [&recurs](const Case& variant) {
    return recurs(variant) ? FailedInInvoke(Rule::kCrash) : CaseResult{{}, Outcome::kPassed};
  };
  return Diagnose(NegThenAbs(), {}, FailedInInvoke(Rule::kCrash), run).findings.front().rule;
}

TEST(Diagnosis, AFailureThatFollowsThePoisonComesOfStaleDims) {
  EXPECT_EQ(RuleOfACrashThatRecursWhen([](const Case& variant) { return variant.poisons_dims; }),
            Rule::kStaleDimsPointer);
}

TEST(Diagnosis, AFailureThatComesAndGoesByItselfDoesNot) {
  for (int period = 2; period <= 8; ++period) {
    int runs = 0;
    EXPECT_EQ(RuleOfACrashThatRecursWhen([&](const Case&) { return ++runs % period == 0; }),
              Rule::kCrash)
        << period;
  }
}

}  // namespace
}  // namespace delcheck
