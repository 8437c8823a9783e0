#include "suites/suite.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "suites/profile.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::StartsWith;

const Profile& Everything() {
  static const Profile profile = FullProfile({});
  return profile;
}

std::set<std::string> Ids(const std::vector<PlannedCase>& plan) {
  std::set<std::string> ids;
  for (const PlannedCase& planned : plan) ids.insert(planned.label.id);
  return ids;
}

// Composites are offered to every delegate, since one may claim them and no operator.
std::vector<PlannedCase> WithoutComposites(std::vector<PlannedCase> plan) {
  const auto is_composite = [](const PlannedCase& planned) {
    return absl::StartsWith(planned.label.id, "networks/composite/");
  };
  plan.erase(std::remove_if(plan.begin(), plan.end(), is_composite), plan.end());
  return plan;
}

TEST(Suites, IdsAreUniqueAndDoNotDependOnTheSeed) {
  for (const Suite& suite : AllSuites()) {
    const std::vector<PlannedCase> plan = suite.plan({/*seed=*/1}, Everything());
    const std::set<std::string> ids = Ids(plan);
    EXPECT_EQ(ids.size(), plan.size()) << suite.name;
    EXPECT_TRUE(ids == Ids(suite.plan({/*seed=*/2}, Everything()))) << suite.name;
    EXPECT_THAT(*ids.begin(), StartsWith(suite.name));
  }
}

TEST(Suites, AHigherLevelHoldsTheLowerOnes) {
  for (const Suite& suite : AllSuites()) {
    const std::set<std::string> standard = Ids(suite.plan({1, Level::kStandard}, Everything()));
    for (const std::string& id : Ids(suite.plan({1, Level::kQuick}, Everything()))) {
      EXPECT_EQ(standard.count(id), 1) << id;
    }
  }
}

TEST(Suites, ADelegateThatKnowsOnlyInt8ConvolutionGetsValidCasesOfEverySuite) {
  Profile profile;
  profile.layer_sets = {{kTfLiteInt8, {1, 4, 4, 3}, {FindLayer(kTfLiteBuiltinConv2d)}}};
  for (const Suite& suite : AllSuites()) {
    if (!suite.needs_profile) continue;
    const std::vector<PlannedCase> plan = WithoutComposites(suite.plan({}, profile));
    EXPECT_GT(plan.size(), 10) << suite.name;
    for (const PlannedCase& planned : plan) {
      EXPECT_THAT(planned.label.id, ::testing::AllOf(HasSubstr("/int8/"), HasSubstr("/CONV_2D")));
      ASSERT_OK_AND_ASSIGN(const Case built, planned.build());
      EXPECT_OK(ValidateCase(built)) << planned.label.id;
    }
  }
}

TEST(Suites, WithNothingToBuildFromTheySaySo) {
  for (const Suite& suite : AllSuites()) {
    if (!suite.needs_profile) continue;
    const std::vector<PlannedCase> plan = suite.plan({}, Profile());
    if (!plan.empty() && WithoutComposites(plan).empty()) continue;
    ASSERT_THAT(plan, SizeIs(1));
    EXPECT_THAT(ErrorOf(plan.front().build()), HasSubstr("claims nothing"));
  }
}

}  // namespace
}  // namespace delcheck
