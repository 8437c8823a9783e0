// Splits an execution plan into groups of claimed and of unclaimed nodes, exactly as TFLite does.
//
// TFLite forms one group after another. The first node in the plan that can run decides the
// group's kind, and the plan is then swept again and again for runnable nodes of that kind. We keep
// the runnable nodes of each kind in an ordered set, so a sweep jumps from one to the next: the
// same order, in O(n log n) where sweeping takes O(n^2).
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "interpreter_shim/model/control_edges.h"

namespace delcheck {

struct PlanNode {
  int index = 0;                 // In the node table. Groups name their nodes by it.
  absl::Span<const int> inputs;  // -1 is skipped, in both lists.
  absl::Span<const int> outputs;
  bool claimed = false;
  bool has_side_effect = false;
};

enum class Grouping {
  kGreedy,     // A node may move ahead of earlier nodes of the other kind.
  kKeepOrder,  // A group ends at the first node that cannot join it.
  kSingly,     // Each node is a group.
};

struct PartitionProblem {
  std::vector<PlanNode> plan;
  int tensor_count = 0;
  std::vector<int> graph_outputs;
  // Between plan positions. Without a list, the nodes with side effects keep their order.
  std::optional<ControlEdges> control_edges;
  Grouping grouping = Grouping::kGreedy;
};

struct NodeGroup {
  bool claimed = false;
  std::vector<int> nodes;    // In an order in which they can run.
  std::vector<int> inputs;   // Read and not produced here, constants included. Ascending.
  std::vector<int> outputs;  // Read by a later group, or outputs of the graph. Ascending.
};

// Fails for a tensor or an edge end out of range, and where some node can never run.
absl::StatusOr<std::vector<NodeGroup>> PartitionPlan(const PartitionProblem& problem);

}  // namespace delcheck
