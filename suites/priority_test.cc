#include "suites/priority.h"

#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "suites/profile.h"
#include "suites/suite.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;

std::vector<PlannedCase> PlanOf(const std::vector<std::string>& ids) {
  std::vector<PlannedCase> plan;
  plan.reserve(ids.size());
  for (const std::string& id : ids) plan.push_back({{id}});
  return plan;
}

std::vector<std::string> IdsOf(const std::vector<PlannedCase>& plan) {
  std::vector<std::string> ids;
  ids.reserve(plan.size());
  for (const PlannedCase& planned : plan) ids.push_back(planned.label.id);
  return ids;
}

TEST(Priority, ANewOptionComesBeforeANewShapeAndThatBeforeANewSize) {
  std::vector<PlannedCase> plan =
      PlanOf({"in=2x3", "in=24x5,data=1f", "in=1x3", "in=2x3,act=relu", "in=7x7"});
  PutVariedFirst(2, plan);
  EXPECT_THAT(IdsOf(plan),
              ElementsAre("in=2x3", "in=2x3,act=relu", "in=1x3", "in=24x5,data=1f", "in=7x7"));
}

TEST(Priority, WhatWasProbedComesFirstAndThenEverySuite) {
  const std::vector<PlannedCase> merged =
      MergeByValue({PlanOf({"numeric/a", "numeric/b", "numeric/c", "numeric/d"}),
                    PlanOf({"fallback/a", "fallback/b"})},
                   {{{"numeric/d"}, Outcome::kPassed}, {{"numeric/b"}, Outcome::kPassed}});
  EXPECT_THAT(IdsOf(merged), ElementsAre("numeric/d", "numeric/b", "numeric/a", "fallback/a",
                                         "numeric/c", "fallback/b"));
}

TEST(Priority, NoOperatorAndTypeHasASecondCaseBeforeAllHaveOne) {
  const std::vector<PlannedCase> plan = PlanNumeric(
      {kDefaultSeed, Level::kStandard, {kTfLiteBuiltinConv2d, kTfLiteBuiltinNeg}}, Profile());
  std::set<std::string> all;
  for (const PlannedCase& planned : plan) all.insert(planned.label.op + planned.label.type);
  std::set<std::string> early;
  for (size_t i = 0; i < all.size(); ++i) early.insert(plan[i].label.op + plan[i].label.type);
  EXPECT_EQ(early, all);
}

}  // namespace
}  // namespace delcheck
