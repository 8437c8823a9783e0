#include "harness/judge/oracle.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

// The model's one input is a float scalar that holds 1.
std::string ErrorOfRun(const Model& model, const BudgetLimits& limits = {}) {
  const Arithmetic arithmetic;
  return ErrorOf(Oracle(model, arithmetic, limits).Run({MakeArray(kTfLiteFloat32, {}, {1})}));
}

// Node i writes tensor i + 1.
Graph GraphOf(const std::vector<Node>& nodes) {
  return {"", std::vector<Tensor>(nodes.size() + 1), nodes, {0}, {static_cast<int>(nodes.size())}};
}

TEST(OracleTest, AResourceHandleIsNoNumber) {
  EXPECT_THAT(
      ErrorOfRun(
          {{GraphOf({{kTfLiteBuiltinVarHandle, {}, {1}}, {kTfLiteBuiltinAdd, {0, 1}, {2}}})}}),
      HasSubstr("handle is read as numbers"));
}

TEST(OracleTest, AnEndlessLoopRunsOutOfWork) {
  const Graph loop = GraphOf({{kTfLiteBuiltinWhile, {0}, {1}, TfLiteWhileParams{1, 2}}});
  EXPECT_THAT(ErrorOfRun({{loop, GraphOf({}), GraphOf({})}}, {/*steps=*/100 * kStepsPerNode}),
              HasSubstr("other work"));
}

TEST(OracleTest, CountsTheResultsThatItKeeps) {
  const Node first = {kTfLiteBuiltinNeg, {0}, {1}};
  BudgetLimits limits;
  limits.held_bytes = 4 * sizeof(double);
  EXPECT_EQ(ErrorOfRun({{GraphOf({first})}}, limits), "");
  EXPECT_THAT(ErrorOfRun({{GraphOf({first, {kTfLiteBuiltinNeg, {1}, {2}}})}}, limits),
              HasSubstr("limit of 32 bytes"));
}

}  // namespace
}  // namespace delcheck
