#include "interpreter_shim/memory/strategies.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "interpreter_shim/memory/placement.h"
#include "interpreter_shim/memory/plan_check.h"
#include "interpreter_shim/memory/shared_objects.h"
#include "testing/plan_matchers.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Records = std::vector<UsageRecord>;
using Sizes = std::vector<size_t>;

// These two sets of records, and the assignments that are expected of them, are the figures of the
// tests of TFLite's GPU memory planner, which the strategies of the same names must reproduce.
Records Chain() { return {{16, 0, 1}, {8, 1, 2}, {64, 2, 3}, {32, 3, 4}, {8, 4, 5}}; }

Records Complex() {
  return {{32, 0, 1}, {32, 1, 4}, {8, 2, 5}, {16, 3, 5}, {8, 4, 5},
          {64, 5, 7}, {8, 6, 8},  {8, 7, 8}, {16, 8, 9}};
}

Records RandomRecords(Random& random, int count, int nodes, int smallest, int largest) {
  Records records;
  for (int i = 0; i < count; ++i) {
    const int first = random.Int(0, nodes);
    const auto size = static_cast<size_t>(random.Int(smallest, largest));
    records.push_back({size, first, first + random.Int(0, nodes / 2)});
  }
  return records;
}

bool LiveTogether(const UsageRecord& a, const UsageRecord& b) {
  return a.first <= b.last && b.first <= a.last;
}

bool AnyPairOverlaps(const Records& records, const Sizes& offsets) {
  for (size_t a = 0; a < records.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const size_t end = std::min(offsets[a] + records[a].size, offsets[b] + records[b].size);
      if (LiveTogether(records[a], records[b]) && std::max(offsets[a], offsets[b]) < end) {
        return true;
      }
    }
  }
  return false;
}

// Drops the tensors in every order, each onto those before it.
size_t LeastHeightByExhaustion(const Records& records, Sizes& tops, size_t height, size_t least) {
  if (height >= least) return least;
  if (std::count(tops.begin(), tops.end(), 0) == 0) return height;
  for (size_t next = 0; next < records.size(); ++next) {
    if (tops[next] != 0) continue;
    size_t floor = 0;
    for (size_t other = 0; other < records.size(); ++other) {
      if (LiveTogether(records[next], records[other])) floor = std::max(floor, tops[other]);
    }
    tops[next] = floor + records[next].size;
    least = LeastHeightByExhaustion(records, tops, std::max(height, tops[next]), least);
    tops[next] = 0;
  }
  return least;
}

size_t LeastHeight(const Records& records) {
  Sizes tops(records.size());
  return LeastHeightByExhaustion(records, tops, 0, SIZE_MAX);
}

// Tries every donor, or none, for each tensor from `heir` on.
size_t GreatestSaving(const Records& records, size_t heir, unsigned taken) {
  if (heir == records.size()) return 0;
  size_t best = GreatestSaving(records, heir + 1, taken);
  for (size_t donor = 0; donor < records.size(); ++donor) {
    if ((taken >> donor & 1) != 0 || records[donor].last >= records[heir].first) continue;
    best = std::max(best, std::min(records[donor].size, records[heir].size) +
                              GreatestSaving(records, heir + 1, taken | 1U << donor));
  }
  return best;
}

void ExpectObjects(const Records& records, MemoryStrategy strategy, const Sizes& ids,
                   const Sizes& sizes) {
  ASSERT_OK_AND_ASSIGN(const auto objects, AssignObjectsToTensors(records, strategy));
  EXPECT_EQ(objects.object_ids, ids) << StrategyName(strategy);
  EXPECT_EQ(objects.object_sizes, sizes) << StrategyName(strategy);
}

TEST(SharedObjectsTest, NoRecordsGiveNothingAndOneGivesOneObject) {
  for (const auto strategy : {MemoryStrategy::kNaive, MemoryStrategy::kEquality,
                              MemoryStrategy::kGreedy, MemoryStrategy::kMinCostFlow}) {
    ExpectObjects({}, strategy, {}, {});
    ExpectObjects({{16, 0, 1}}, strategy, {0}, {16});
  }
}

TEST(SharedObjectsTest, Chain) {
  ExpectObjects(Chain(), MemoryStrategy::kNaive, {0, 1, 2, 3, 4}, {16, 8, 64, 32, 8});
  ExpectObjects(Chain(), MemoryStrategy::kEquality, {0, 1, 2, 3, 1}, {16, 8, 64, 32});
  ExpectObjects(Chain(), MemoryStrategy::kGreedy, {0, 1, 0, 1, 0}, {64, 32});
  ExpectObjects(Chain(), MemoryStrategy::kMinCostFlow, {0, 1, 0, 1, 0}, {64, 32});
}

TEST(SharedObjectsTest, Complex) {
  ExpectObjects(Complex(), MemoryStrategy::kEquality, {0, 1, 2, 3, 4, 5, 4, 2, 3},
                {32, 32, 8, 16, 8, 64});
  ExpectObjects(Complex(), MemoryStrategy::kGreedy, {0, 1, 0, 2, 3, 1, 3, 2, 0}, {32, 64, 16, 8});
  // Eight assignments are equally cheap.
  const OffsetAssignment flow = AssignOffsetsToTensors(Complex(), MemoryStrategy::kMinCostFlow);
  EXPECT_THAT(flow, IsValidPlanFor(Complex()));
  EXPECT_EQ(flow.total_size, 112);
}

TEST(SharedObjectsTest, OnlyEqualShapesShare) {
  const std::vector<ShapeUsageRecord> records = {
      {{1, 1, 2, 8}, 0, 1},  {{1, 1, 2, 8}, 1, 2},  {{1, 1, 1, 16}, 2, 4},
      {{1, 1, 2, 8}, 3, 5},  {{1, 1, 8, 2}, 4, 5},  {{1, 1, 2, 8}, 5, 7},
      {{1, 16, 1, 1}, 6, 8}, {{16, 1, 1, 1}, 7, 8}, {{1, 1, 1, 16}, 8, 9}};
  ASSERT_OK_AND_ASSIGN(const auto equal,
                       AssignObjectsToTensors(records, MemoryStrategy::kEquality));
  EXPECT_THAT(equal.object_ids, ElementsAre(0, 1, 2, 1, 3, 0, 4, 5, 2));
  EXPECT_EQ(equal.object_sizes[3], Shape({1, 1, 8, 2}));
  ASSERT_OK_AND_ASSIGN(const auto naive, AssignObjectsToTensors(records, MemoryStrategy::kNaive));
  EXPECT_THAT(naive.object_ids, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(ErrorOf(AssignObjectsToTensors(records, MemoryStrategy::kGreedy)),
              HasSubstr("greedy needs sizes in bytes"));
}

TEST(SharedObjectsTest, OffsetStrategiesAreRefused) {
  EXPECT_THAT(ErrorOf(AssignObjectsToTensors(Chain(), MemoryStrategy::kBest)),
              HasSubstr("best assigns offsets"));
}

TEST(SharedObjectsTest, ObjectsAreLaidEndToEnd) {
  const OffsetAssignment plan =
      ObjectsToOffsets({{2, 0, 2, 1, 3, 3, 1, 5}, {16, 8, 32, 32, 4, 16}});
  EXPECT_THAT(plan.offsets, ElementsAre(24, 0, 24, 16, 56, 56, 16, 92));
  EXPECT_EQ(plan.total_size, 108);
}

TEST(SharedObjectsTest, MinCostFlowFindsTheCheapestChains) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const Records records = RandomRecords(random, 7, 6, 1, 20);
    ASSERT_OK_AND_ASSIGN(const auto objects,
                         AssignObjectsToTensors(records, MemoryStrategy::kMinCostFlow));
    Sizes order(records.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](size_t a, size_t b) { return records[a].first < records[b].first; });
    Sizes held(objects.object_sizes.size());
    size_t saving = 0;
    for (const size_t tensor : order) {
      saving += std::min(held[objects.object_ids[tensor]], records[tensor].size);
      held[objects.object_ids[tensor]] = records[tensor].size;
    }
    ASSERT_EQ(saving, GreatestSaving(records, 0, 0)) << "trial " << trial;
  }
}

TEST(StrategiesTest, NoRecordsGiveNothingAndOneGivesOffsetZero) {
  for (const MemoryStrategy strategy : kMemoryStrategies) {
    EXPECT_THAT(AssignOffsetsToTensors({}, strategy).offsets, IsEmpty());
    const OffsetAssignment one = AssignOffsetsToTensors({{16, 0, 1}}, strategy);
    EXPECT_THAT(one.offsets, ElementsAre(0));
    EXPECT_EQ(one.total_size, 16);
  }
}

TEST(StrategiesTest, GreedyBySize) {
  const OffsetAssignment chain = AssignOffsetsToTensors(Chain(), MemoryStrategy::kGreedyBySize);
  EXPECT_THAT(chain.offsets, ElementsAre(0, 64, 0, 64, 0));
  EXPECT_EQ(chain.total_size, 96);
  const OffsetAssignment complex = AssignOffsetsToTensors(Complex(), MemoryStrategy::kGreedyBySize);
  EXPECT_THAT(complex.offsets, ElementsAre(0, 32, 80, 64, 88, 0, 64, 72, 0));
  EXPECT_EQ(complex.total_size, 96);
}

TEST(StrategiesTest, GreedyBySizeTakesTheTightestAlignedGapBetweenPinnedTensors) {
  const Records records = {{8, 0, 0}, {4, 0, 0}, {8, 0, 0}, {8, 0, 0}};
  EXPECT_THAT(PlaceLargestFirst(records, {std::nullopt, 32, 48, std::nullopt}, 8).offsets,
              ElementsAre(40, 32, 48, 0));
}

TEST(StrategiesTest, NamesParseBack) {
  for (const MemoryStrategy strategy : kMemoryStrategies) {
    EXPECT_EQ(ParseStrategyName(StrategyName(strategy)), strategy);
  }
  EXPECT_EQ(ParseStrategyName("Greedy-By-Size"), MemoryStrategy::kGreedyBySize);
  EXPECT_EQ(ParseStrategyName("first_fit"), std::nullopt);
}

TEST(StrategiesTest, NoneOverlapsLiveTensorsAndBestIsSmallest) {
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const Records records = RandomRecords(random, random.Int(1, 30), 20, 0, 100);
    const auto alignment = random.Pick<size_t>({1, 4, 64});
    const size_t best =
        AssignOffsetsToTensors(records, MemoryStrategy::kBest, alignment).total_size;
    ASSERT_GE(best, LowerBound(records, alignment));
    for (const MemoryStrategy strategy : kMemoryStrategies) {
      SCOPED_TRACE(testing::Message() << StrategyName(strategy) << ", trial " << trial);
      const OffsetAssignment plan = AssignOffsetsToTensors(records, strategy, alignment);
      ASSERT_FALSE(AnyPairOverlaps(records, plan.offsets));
      ASSERT_THAT(plan, IsValidPlanFor(records, alignment));
      ASSERT_LE(best, plan.total_size);
    }
  }
}

TEST(BestTest, EqualsExhaustiveSearch) {
  Random random(3);
  int searched = 0;
  while (searched < 100) {
    const Records records = RandomRecords(random, 7, 6, 1, 9);
    const size_t greedy = AssignOffsetsToTensors(records, MemoryStrategy::kGreedyBySize).total_size;
    if (greedy == LowerBound(records)) continue;
    ++searched;
    const OffsetAssignment best = AssignOffsetsToTensors(records, MemoryStrategy::kBest);
    ASSERT_THAT(best, IsValidPlanFor(records));
    ASSERT_EQ(best.total_size, LeastHeight(records)) << "input " << searched;
  }
}

TEST(BestTest, FindsTheOptimumWhereTheBoundCannotBeReached) {
  const Records records = {{2, 0, 0}, {2, 0, 1}, {1, 1, 2}, {1, 1, 3},
                           {1, 2, 2}, {1, 2, 3}, {2, 3, 4}, {2, 4, 4}};
  EXPECT_EQ(LowerBound(records), 4);
  EXPECT_EQ(LeastHeight(records), 5);
  EXPECT_EQ(AssignOffsetsToTensors(records, MemoryStrategy::kBest).total_size, 5);
}

TEST(BestTest, GivesTheSamePlanEveryTime) {
  Random random(4);
  const Records records = RandomRecords(random, 40, 30, 1, 1000);
  const OffsetAssignment plan = AssignOffsetsToTensors(records, MemoryStrategy::kBest);
  EXPECT_LT(plan.total_size,
            AssignOffsetsToTensors(records, MemoryStrategy::kGreedyBySize).total_size);
  EXPECT_EQ(AssignOffsetsToTensors(records, MemoryStrategy::kBest).offsets, plan.offsets);
}

TEST(PlanCheckTest, NamesEachKindOfFault) {
  const Records records = {{16, 0, 1}, {8, 1, 2}};
  EXPECT_EQ(Describe(CheckPlan(records, {{0, 16}, 30})),
            "valid: 30 bytes, 25.0% above the lower bound of 24");
  EXPECT_EQ(Describe(CheckPlan(records, {{0, 15}, 24})),
            "not valid:\n  tensor 1 (8 bytes at offset 15, live from 1 through 2) overlaps "
            "tensor 0 (16 bytes at offset 0, live from 0 through 1)");
  EXPECT_THAT(Describe(CheckPlan(records, {{0, 20}, 32}, 8)), HasSubstr("is not aligned to 8"));
  EXPECT_THAT(Describe(CheckPlan(records, {{0, 16}, 23})), HasSubstr("ends past the arena"));
  EXPECT_THAT(Describe(CheckPlan(records, {{0, SIZE_MAX}, 24})), HasSubstr("ends past the arena"));
  EXPECT_THAT(Describe(CheckPlan(records, {{0}, 24})), HasSubstr("1 offsets for 2 tensors"));
}

TEST(PlanCheckTest, AgreesWithComparingEveryPair) {
  Random random(5);
  int valid = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Records records = RandomRecords(random, 6, 6, 0, 6);
    OffsetAssignment plan{Sizes(records.size()), 30};
    for (size_t& offset : plan.offsets) offset = random.Int(0, 24);
    const bool is_valid = CheckPlan(records, plan).valid();
    ASSERT_EQ(is_valid, !AnyPairOverlaps(records, plan.offsets)) << "trial " << trial;
    valid += is_valid ? 1 : 0;
  }
  EXPECT_THAT(valid, testing::AllOf(testing::Gt(200), testing::Lt(1800)));
}

TEST(PlanMatcherTest, MatchesAndExplains) {
  const Records records = {{16, 0, 1}, {8, 1, 2}};
  const OffsetAssignment loose{{0, 22}, 30};
  EXPECT_THAT(loose, IsTightPlanFor(records, 25));
  EXPECT_THAT(loose, Not(IsTightPlanFor(records, 24)));
  EXPECT_THAT(loose, Not(IsValidPlanFor(records, 4)));
  testing::StringMatchResultListener explanation;
  EXPECT_FALSE(testing::ExplainMatchResult(IsValidPlanFor(records), OffsetAssignment{{0, 8}, 24},
                                           &explanation));
  EXPECT_THAT(explanation.str(), HasSubstr("overlaps tensor 0"));
}

}  // namespace
}  // namespace delcheck
