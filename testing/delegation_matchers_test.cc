#include "testing/delegation_matchers.h"

#include <memory>
#include <string>
#include <vector>

#include "testing/delegation_fixtures.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

class DelegationMatchers : public TestDelegate {
 protected:
  // Empty if it matches.
  std::string Mismatch(const InterpreterMatcher& matcher) {
    ::testing::StringMatchResultListener found;
    return ::testing::ExplainMatchResult(matcher, interpreter_.get(), &found) ? "" : found.str();
  }
};

TEST_F(DelegationMatchers, SayWhatTheyFoundInstead) {
  EXPECT_THAT(Mismatch(HasTensorValues(3, {0, 0, 0})), HasSubstr("in which "));
  delegate_ = std::make_unique<SimpleDelegate>(std::vector<int>{1, 2});
  ASSERT_EQ(Apply(*delegate_), kTfLiteOk);
  VerifyInvoke();
  EXPECT_EQ(Mismatch(HasExecutionPlan({3, 0})), "whose plan is { 0, 3 }");
  EXPECT_THAT(Mismatch(HasPartition({1, 2}, {1, 2}, {4})),
              HasSubstr("nodes { 1, 2 } from tensors { 1, 2 } to tensors { 3, 4 }"));
  EXPECT_EQ(Mismatch(HasTensorValues(3, {20, 40, 61})), "in which it is { 20, 40, 60 }");
  EXPECT_EQ(Mismatch(HasTensorValues(3, ::testing::Each(::testing::Ge(20)))), "");
  EXPECT_EQ(Mismatch(HasTensorShape(3, {1, 3})), "in which it is 3");
  EXPECT_EQ(Mismatch(HasTensorShape(99, {3})), "in which it is missing");
}

}  // namespace
}  // namespace delcheck
