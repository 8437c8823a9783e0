#include "interpreter_shim/delegation/partitioner.h"

#include <iterator>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "gmock/gmock.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

struct Operands {
  std::vector<int> inputs;
  std::vector<int> outputs;
};

// A problem together with the arrays that it points into.
class Sketch : public PartitionProblem {
 public:
  Sketch(std::vector<Operands> nodes, std::vector<int> outputs, const std::set<int>& claims)
      : nodes_(std::move(nodes)) {
    tensor_count = 100;
    graph_outputs = std::move(outputs);
    for (const Operands& node : nodes_) {
      const int index = static_cast<int>(plan.size());
      plan.push_back({index, node.inputs, node.outputs, claims.count(index) > 0});
    }
  }
  Sketch(const Sketch&) = delete;
  Sketch(Sketch&&) = default;

 private:
  std::vector<Operands> nodes_;
};

// Each group as claimed or unclaimed, then nodes/inputs/outputs.
std::string Groups(const PartitionProblem& problem) {
  const auto groups = PartitionPlan(problem);
  if (!groups.ok()) return ErrorOf(groups);
  return absl::StrJoin(*groups, " ", [](std::string* out, const NodeGroup& group) {
    absl::StrAppend(out, group.claimed ? "C" : "U", absl::StrJoin(group.nodes, ","), "/",
                    absl::StrJoin(group.inputs, ","), "/", absl::StrJoin(group.outputs, ","));
  });
}

TEST(PartitionerTest, NoNodesGiveNoGroups) {
  EXPECT_EQ(Groups(Sketch({}, {}, {})), "");
  EXPECT_EQ(Groups(Sketch({}, {0}, {})), "");
}

TEST(PartitionerTest, OneNode) {
  EXPECT_EQ(Groups(Sketch({{{0}, {1}}}, {1}, {})), "U0/0/1");
  EXPECT_EQ(Groups(Sketch({{{0}, {1}}}, {1}, {0})), "C0/0/1");
  EXPECT_EQ(Groups(Sketch({{{}, {0}}}, {0}, {0})), "C0//0");
}

TEST(PartitionerTest, AChainHidesItsMiddleOnlyWhenItIsWhole) {
  const std::vector<Operands> chain = {{{0}, {1}}, {{1}, {2}}};
  EXPECT_EQ(Groups(Sketch(chain, {2}, {1})), "U0/0/1 C1/1/2");
  EXPECT_EQ(Groups(Sketch(chain, {2}, {0, 1})), "C0,1/0/2");
}

TEST(PartitionerTest, GroupsNameNodesByIndexNotByPosition) {
  Sketch sketch({{{0}, {1}}, {{1}, {2}}}, {2}, {1});
  for (PlanNode& node : sketch.plan) node.index += 17;
  EXPECT_EQ(Groups(sketch), "U17/0/1 C18/1/2");
}

TEST(PartitionerTest, BoundariesAreSortedAndLeaveOutWhatIsOmittedOrUnread) {
  EXPECT_EQ(Groups(Sketch({{{7, -1, 2, 7}, {9, 3, 4, -1}}}, {9, 3, 2}, {0})), "C0/2,7/3,9");
}

TEST(PartitionerTest, ADetourThroughTheCpuSplitsAClaim) {
  EXPECT_EQ(Groups(Sketch({{{0}, {1}}, {{1}, {2}}, {{1, 2}, {3}}}, {3}, {0, 2})),
            "C0/0/1 U1/1/2 C2/1,2/3");
}

TEST(PartitionerTest, NodesOvertakeOnlyWhenGreedy) {
  Sketch fork({{{0}, {1}}, {{1}, {2}}, {{1}, {3}}}, {2, 3}, {0, 2});
  EXPECT_EQ(Groups(fork), "C0,2/0/1,3 U1/1/2");
  fork.grouping = Grouping::kKeepOrder;
  EXPECT_EQ(Groups(fork), "C0/0/1 U1/1/2 C2/1/3");
}

TEST(PartitionerTest, TwoBranchesInEachGrouping) {
  Sketch sketch({{{0}, {1}}, {{1}, {2, 5}}, {{2}, {3}}, {{3}, {4}}, {{5}, {6}}, {{6}, {7}}}, {4, 7},
                {0, 1, 4, 5});
  EXPECT_EQ(Groups(sketch), "C0,1,4,5/0/2,7 U2,3/2/4");
  sketch.grouping = Grouping::kKeepOrder;
  EXPECT_EQ(Groups(sketch), "C0,1/0/2,5 U2,3/2/4 C4,5/5/7");
  sketch.grouping = Grouping::kSingly;
  EXPECT_EQ(Groups(sketch), "C0/0/1 C1/1/2,5 U2/2/3 U3/3/4 C4/5/6 C5/6/7");
}

TEST(PartitionerTest, SideEffectsKeepTheirOrderUnlessEdgesReplaceIt) {
  Sketch sketch({{{0}, {1}}, {{1}, {2}}, {{2}, {3}}, {{1, 3}, {}}, {{1}, {4}}}, {4}, {0, 1, 3, 4});
  for (PlanNode& node : sketch.plan) node.has_side_effect = node.claimed;
  const std::string ordered = "C0,1/0/1,2 U2/2/3 C3,4/1,3/4";
  EXPECT_EQ(Groups(sketch), ordered);
  sketch.control_edges = ControlEdges{};
  EXPECT_EQ(Groups(sketch), "C0,1,4/0/1,2,4 U2/2/3 C3/1,3/");
  sketch.control_edges = ControlEdges{{0, 1}, {1, 3}, {3, 4}};
  EXPECT_EQ(Groups(sketch), ordered);
}

TEST(PartitionerTest, RefusesWhatCannotBeScheduled) {
  Sketch sketch({{{0}, {1}}}, {1}, {0});
  sketch.control_edges = ControlEdges{{0, 1}};
  EXPECT_THAT(Groups(sketch), HasSubstr("control edge 0 -> 1 leaves the plan"));
  sketch.control_edges = ControlEdges{{-1, 0}};
  EXPECT_THAT(Groups(sketch), HasSubstr("control edge -1 -> 0 leaves the plan"));
  sketch.control_edges = ControlEdges{{0, 0}};
  EXPECT_THAT(Groups(sketch), HasSubstr("node 0 can never run"));
  EXPECT_THAT(Groups(Sketch({{{100}, {1}}}, {1}, {})), HasSubstr("node 0 names a tensor"));
}

// Node n writes tensor n + 2. Half of the plans are shuffled, so that sweeps have to wrap around.
Sketch RandomSketch(uint64_t seed) {
  Random random(seed);
  const int count = random.Int(1, 24);
  std::vector<Operands> nodes(count);
  std::set<int> claims;
  for (int n = 0; n < count; ++n) {
    for (int i = random.Int(0, 3); i > 0; --i) nodes[n].inputs.push_back(random.Int(-1, n + 1));
    nodes[n].outputs = {n + 2};
    if (random.Chance(0.6)) claims.insert(n);
  }
  Sketch sketch(nodes, {count + 1, random.Int(0, count + 1)}, claims);
  sketch.grouping = static_cast<Grouping>(random.Int(0, 2));
  if (random.Chance(0.5)) random.Shuffle(sketch.plan);
  sketch.control_edges.emplace();
  for (int i = random.Int(0, 6); i > 0; --i) {
    const int from = random.Int(0, count - 1);
    const int to = random.Int(0, count - 1);
    if (sketch.plan[from].index < sketch.plan[to].index)
      sketch.control_edges->emplace_back(from, to);
  }
  return sketch;
}

constexpr int kSeeds = 1500;

// The nodes that the one at `position` has to wait for.
std::vector<int> Predecessors(const Sketch& sketch, int position) {
  std::vector<int> nodes;
  for (const int input : sketch.plan[position].inputs) {
    if (input >= 2) nodes.push_back(input - 2);
  }
  for (const auto& [from, to] : *sketch.control_edges) {
    if (to == position) nodes.push_back(sketch.plan[from].index);
  }
  return nodes;
}

TEST(PartitionerPropertyTest, EachNodeIsPlacedOnceWithItsKindAndAfterItsPredecessors) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const Sketch sketch = RandomSketch(seed);
    ASSERT_OK_AND_ASSIGN(const std::vector<NodeGroup> groups, PartitionPlan(sketch));
    std::map<int, std::pair<size_t, bool>> turn_and_kind;
    for (const NodeGroup& group : groups) {
      for (const int node : group.nodes) {
        ASSERT_TRUE(
            turn_and_kind.emplace(node, std::pair(turn_and_kind.size(), group.claimed)).second);
      }
    }
    ASSERT_EQ(turn_and_kind.size(), sketch.plan.size());
    for (int position = 0; position < static_cast<int>(sketch.plan.size()); ++position) {
      const auto [turn, claimed] = turn_and_kind.at(sketch.plan[position].index);
      EXPECT_EQ(claimed, sketch.plan[position].claimed);
      for (const int earlier : Predecessors(sketch, position))
        EXPECT_LT(turn_and_kind.at(earlier).first, turn);
    }
  }
}

TEST(PartitionerPropertyTest, BoundariesAreExact) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Sketch sketch = RandomSketch(seed);
    ASSERT_OK_AND_ASSIGN(const std::vector<NodeGroup> groups, PartitionPlan(sketch));
    for (const NodeGroup& group : groups) {
      const auto made_inside = [&](int tensor) {
        return absl::c_linear_search(group.nodes, tensor - 2);
      };
      std::set<int> inputs;
      std::set<int> outputs;
      for (const PlanNode& node : sketch.plan) {
        const bool inside = absl::c_linear_search(group.nodes, node.index);
        for (const int tensor : node.inputs) {
          if (tensor >= 0 && inside != made_inside(tensor))
            (inside ? inputs : outputs).insert(tensor);
        }
      }
      absl::c_copy_if(sketch.graph_outputs, std::inserter(outputs, outputs.end()), made_inside);
      ASSERT_THAT(group.inputs, testing::ElementsAreArray(inputs)) << "seed " << seed;
      ASSERT_THAT(group.outputs, testing::ElementsAreArray(outputs)) << "seed " << seed;
    }
  }
}

// One group, found the slow way: by going over the whole plan until nothing more joins.
std::vector<int> SweepOneGroup(const Sketch& sketch, std::set<int>& placed) {
  std::vector<int> group;
  bool kind = false;
  for (bool grew = true; std::exchange(grew, false);) {
    for (int position = 0; position < static_cast<int>(sketch.plan.size()); ++position) {
      const PlanNode& node = sketch.plan[position];
      const auto is_placed = [&](int index) { return placed.count(index) > 0; };
      const bool joins = !is_placed(node.index) && (group.empty() || node.claimed == kind) &&
                         absl::c_all_of(Predecessors(sketch, position), is_placed);
      if (!joins && grew && sketch.grouping == Grouping::kKeepOrder) return group;
      if (!joins) continue;
      group.push_back(node.index);
      placed.insert(node.index);
      kind = node.claimed;
      grew = true;
      if (sketch.grouping == Grouping::kSingly) return group;
    }
  }
  return group;
}

TEST(PartitionerPropertyTest, GivesTheOrderOfANaiveSweep) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Sketch sketch = RandomSketch(seed);
    ASSERT_OK_AND_ASSIGN(const std::vector<NodeGroup> groups, PartitionPlan(sketch));
    std::set<int> placed;
    for (const NodeGroup& group : groups)
      ASSERT_EQ(group.nodes, SweepOneGroup(sketch, placed)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace delcheck
