#include "harness/report/bench_compare.h"

#include <vector>

#include "gmock/gmock.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Numbers = std::vector<double>;

// Each round's fastest run, in milliseconds.
BenchSide SideOf(const Numbers& fastest) {
  BenchSide side{Outcome::kPassed};
  for (const double each : fastest) side.rounds.push_back({0.1, 0.002, 1.1e-3 * each, 1e-3 * each});
  return side;
}

BenchReport ReportOf(const Numbers& delegate, const Numbers& cpu = {5, 5, 5}) {
  BenchReport report;
  report.workloads = {{"model/a", "digest", SideOf(delegate), SideOf(cpu)}};
  return report;
}

Comparison Against(const BenchReport& earlier, BenchReport report) {
  CompareBenches(earlier, "old.json", report);
  return report.comparison.value_or(Comparison());
}

TEST(BenchCompareTest, InterpolatesQuantiles) {
  EXPECT_EQ(Quantile({4, 1, 3, 2}, 0), 1);
  EXPECT_EQ(Quantile({4, 1, 3, 2}, 0.25), 1.75);
  EXPECT_EQ(Quantile({4, 1, 3, 2}, 0.5), 2.5);
  EXPECT_EQ(Quantile({4, 1, 3, 2}, 1), 4);
  EXPECT_EQ(Quantile({7}, 0.5), 7);
}

TEST(BenchCompareTest, FlagsThirtyPercentThroughDisturbedRounds) {
  const BenchReport fast = ReportOf({1, 2.4, 1.03, 1.6, 3});
  const BenchReport slow = ReportOf({1.3, 1.32, 4, 1.9, 1.5});
  EXPECT_THAT(Against(fast, slow).worse, ElementsAre(HasSubstr("from 1 ms to 1.3 ms (+30%")));
  EXPECT_THAT(Against(slow, fast).worse, IsEmpty());
  EXPECT_THAT(Against(slow, fast).better, ElementsAre(HasSubstr("latency")));
}

TEST(BenchCompareTest, StaysQuietWithinTheNoise) {
  const BenchReport steady = ReportOf({1, 1, 1});
  EXPECT_THAT(Against(steady, ReportOf({3, 2.5, 1.02, 2.8, 2.2})).worse, IsEmpty());
  EXPECT_THAT(Against(steady, ReportOf({1.1, 1.1, 1.1})).worse, IsEmpty());
  // No other round came near the best one, so that may have been luck.
  EXPECT_THAT(Against(ReportOf({1, 1.3, 1.3}), ReportOf({1.3, 1.3, 1.3})).worse, IsEmpty());
  EXPECT_THAT(Against(ReportOf({1e-3, 1e-3, 1e-3}), ReportOf({2e-3, 2e-3, 2e-3})).worse, IsEmpty());
}

TEST(BenchCompareTest, DoesNotBlameTheDelegateForASlowerMachine) {
  const BenchReport earlier = ReportOf({1, 1, 1});
  BenchReport report = ReportOf({1.4, 1.4, 1.4}, {7, 7, 7});
  EXPECT_THAT(CompareBenches(earlier, "", report), ElementsAre("model/a"));
  EXPECT_FALSE(report.Failed());
  EXPECT_THAT(Against(earlier, report).settings, ElementsAre(HasSubstr("40% slower too")));
  EXPECT_EQ(Against(earlier, ReportOf({1.82, 1.82, 1.82}, {7, 7, 7})).worse.size(), 1);
  report.peer_is_cpu = false;  // Another delegate may have got slower itself.
  EXPECT_EQ(Against(earlier, report).worse.size(), 1);
}

TEST(BenchCompareTest, FlagsSlowerCompilationSlowUsualRunsAndLostClaims) {
  const BenchReport earlier = ReportOf({1, 1, 1});
  BenchReport report = earlier;
  BenchSide& side = report.workloads[0].delegate;
  for (BenchRound& round : side.rounds) round.compile_seconds *= 1.3;
  EXPECT_THAT(Against(earlier, report).worse, ElementsAre(HasSubstr("compile time")));
  side = earlier.workloads[0].delegate;
  for (BenchRound& round : side.rounds) round.median_seconds *= 2;
  EXPECT_THAT(Against(earlier, report).worse, ElementsAre(HasSubstr("usual latency")));
  side = {Outcome::kDeclined};
  EXPECT_THAT(Against(earlier, report).worse, ElementsAre(HasSubstr("no longer claimed")));
}

TEST(BenchCompareTest, NamesOrRefusesWhatCannotBeCompared) {
  const BenchReport earlier = ReportOf({1, 1, 1});
  BenchReport report = ReportOf({9, 9, 9});
  report.workloads[0].digest = "another";
  CompareBenches(earlier, "", report);
  EXPECT_FALSE(report.Failed());
  EXPECT_TRUE(report.WhyIncomplete());
  EXPECT_THAT(Against(earlier, report).settings, ElementsAre(HasSubstr("inputs differ")));

  EXPECT_TRUE(CheckComparable(earlier, {}, {}).ok());
  EXPECT_THAT(ErrorOf(CheckComparable(earlier, {{}, "litert"}, {})), HasSubstr("host"));
  EXPECT_THAT(ErrorOf(CheckComparable(earlier, {}, {"", "", {{"", "", "Z80"}}})), HasSubstr("Z80"));
}

}  // namespace
}  // namespace delcheck
