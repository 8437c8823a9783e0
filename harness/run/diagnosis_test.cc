#include "harness/run/diagnosis.h"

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

}  // namespace
}  // namespace delcheck
