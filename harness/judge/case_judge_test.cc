#include "harness/judge/case_judge.h"

#include <vector>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

// Two NEG nodes in a row give a wrong result, and `unwritten` was left as it was.
Rule RuleFor(int unwritten, const std::vector<int>& claimed) {
  Tensor tensor;
  tensor.shape = {1};
  const std::vector<Node> nodes = {{kTfLiteBuiltinNeg, {0}, {1}}, {kTfLiteBuiltinNeg, {1}, {2}}};
  Case test_case{{}, {{Graph{"main", {tensor, tensor, tensor}, nodes, {0}, {2}}}}};
  test_case.input_sets = {{MakeArray(kTfLiteFloat32, {1}, {3})}};
  test_case.steps = PlainSteps(test_case.model, test_case.input_sets);

  Observation seen;
  seen.steps.resize(test_case.steps.size());
  seen.steps.front().claims = {{kSubjectSlot, 0, claimed}};
  seen.steps.back().delegated = true;
  seen.steps.back().outputs = {MakeArray(kTfLiteFloat32, {1}, {7})};
  seen.unwritten_output = Finding{Rule::kOutputUnwritten, "unwritten"};
  seen.unwritten_output->tensor = unwritten;
  return JudgeCase(test_case, seen, {}).findings.at(0).rule;
}

TEST(CaseJudgeTest, AnUnwrittenTensorExplainsAWrongResultIfTheHostReadsIt) {
  EXPECT_EQ(RuleFor(/*unwritten=*/2, /*claimed=*/{0, 1}), Rule::kOutputUnwritten);
  EXPECT_EQ(RuleFor(/*unwritten=*/1, /*claimed=*/{0}), Rule::kOutputUnwritten);
}

TEST(CaseJudgeTest, ADelegateMayKeepATensorToItselfBetweenItsPartitions) {
  EXPECT_EQ(RuleFor(/*unwritten=*/1, /*claimed=*/{0, 1}), Rule::kWrongValue);
}

}  // namespace
}  // namespace delcheck
