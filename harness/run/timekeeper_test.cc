#include "harness/run/timekeeper.h"

#include <optional>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

// So long that the time which the test itself takes does not matter.
constexpr double kBudget = 1e6;

Case AppliedTimes(int count) { return {{}, {}, {}, std::vector<Step>(count, Step::Apply())}; }

TEST(TimekeeperTest, WithoutABudgetThereIsAlwaysRoom) {
  Timekeeper clock(std::nullopt, std::nullopt);
  clock.RecordAnswer(AppliedTimes(1), /*claimed=*/true, kBudget);
  EXPECT_TRUE(clock.HasRoomForAnyCase(0.1));
  EXPECT_TRUE(clock.HasRoomFor(AppliedTimes(100), 0.1));
}

TEST(TimekeeperTest, ACaseStartsOnlyIfItFitsAndLeavesRoomForOthers) {
  Timekeeper clock(std::nullopt, kBudget);
  clock.RecordAnswer(AppliedTimes(1), /*claimed=*/true, 0.03 * kBudget);
  EXPECT_TRUE(clock.HasRoomForAnyCase(0.04));
  EXPECT_FALSE(clock.HasRoomForAnyCase(0.02));
  EXPECT_TRUE(clock.HasRoomFor(AppliedTimes(3), 1));
  EXPECT_FALSE(clock.HasRoomFor(AppliedTimes(3), 0.08));
  EXPECT_FALSE(clock.HasRoomFor(AppliedTimes(4), 1));
}

TEST(TimekeeperTest, ShortPatienceFollowsThePaceButNeverPassesTheUsersTimeout) {
  Timekeeper clock(/*timeout_seconds=*/30, std::nullopt);
  clock.RecordAnswer(AppliedTimes(1), /*claimed=*/true, 1);
  EXPECT_EQ(clock.TimeoutSeconds(AppliedTimes(1), Patience::kFull), 30);
  EXPECT_EQ(clock.TimeoutSeconds(AppliedTimes(1), Patience::kShort), 10);
  EXPECT_EQ(clock.TimeoutSeconds(AppliedTimes(5), Patience::kShort), 30);
}

}  // namespace
}  // namespace delcheck
