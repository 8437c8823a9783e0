#include "harness/schedule/timekeeper.h"

#include <optional>
#include <vector>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

// So long that the time which the test itself takes does not matter.
constexpr double kBudget = 1e6;

Case AppliedTimes(int count) { return {{}, {}, {}, std::vector<Step>(count, Step::Apply())}; }

void Answer(Timekeeper& clock, double seconds) {
  Observation observation{{{kTfLiteOk, "", {{kSubjectSlot, 0, {0}}}}}};
  observation.seconds = seconds;
  clock.Learn(AppliedTimes(1), observation);
}

TEST(TimekeeperTest, WithoutABudgetThereIsAlwaysRoom) {
  Timekeeper clock(std::nullopt, std::nullopt);
  Answer(clock, kBudget);
  EXPECT_FALSE(clock.HaltAt(0.1));
  EXPECT_TRUE(clock.HasRoomFor(AppliedTimes(100), 0.1));
}

TEST(TimekeeperTest, ACaseStartsOnlyIfItFitsAndLeavesRoomForOthers) {
  Timekeeper clock(std::nullopt, kBudget);
  Answer(clock, 0.03 * kBudget);
  EXPECT_FALSE(clock.HaltAt(0.04));
  EXPECT_TRUE(clock.HaltAt(0.02));
  EXPECT_TRUE(clock.HasRoomFor(AppliedTimes(3), 1));
  EXPECT_FALSE(clock.HasRoomFor(AppliedTimes(3), 0.08));
  EXPECT_FALSE(clock.HasRoomFor(AppliedTimes(4), 1));
}

TEST(TimekeeperTest, ShortPatienceFollowsThePaceButNeverPassesTheUsersTimeout) {
  Timekeeper clock(/*timeout_seconds=*/30, std::nullopt);
  Answer(clock, 1);
  EXPECT_EQ(clock.DeadlineFor(AppliedTimes(1), Patience::kFull).timeout_seconds, 30);
  EXPECT_EQ(clock.DeadlineFor(AppliedTimes(1), Patience::kShort).timeout_seconds, 10);
  EXPECT_EQ(clock.DeadlineFor(AppliedTimes(5), Patience::kShort).timeout_seconds, 30);
}

}  // namespace
}  // namespace delcheck
