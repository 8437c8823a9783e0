#include "interpreter_shim/delegation/partitioner.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/invalid_input.h"
#include "base/status_macros.h"

namespace delcheck {
namespace {

constexpr int kNone = -1;

// For each key, the plan positions that wait for it.
using Waiters = std::vector<std::vector<int>>;

ControlEdges ChainSideEffects(const PartitionProblem& problem) {
  ControlEdges chain;
  if (problem.grouping == Grouping::kKeepOrder) return chain;
  int previous = kNone;
  for (int position = 0; position < static_cast<int>(problem.plan.size()); ++position) {
    if (!problem.plan[position].has_side_effect) continue;
    if (previous != kNone) chain.emplace_back(previous, position);
    previous = position;
  }
  return chain;
}

absl::Status CheckRanges(const PartitionProblem& problem, const ControlEdges& edges) {
  const auto are_tensors = [&](absl::Span<const int> tensors) {
    return std::all_of(tensors.begin(), tensors.end(), [&](int tensor) {
      return tensor >= kNone && tensor < problem.tensor_count;
    });
  };
  if (!are_tensors(problem.graph_outputs)) {
    return InvalidInput("an output of the graph does not exist");
  }
  for (const PlanNode& node : problem.plan) {
    if (are_tensors(node.inputs) && are_tensors(node.outputs)) continue;
    return InvalidInput("node ", node.index, " names a tensor that does not exist");
  }
  for (const auto& [from, to] : edges) {
    if (std::min(from, to) >= 0 && std::max(from, to) < static_cast<int>(problem.plan.size()))
      continue;
    return InvalidInput("the control edge ", from, " -> ", to, " leaves the plan of ",
                        problem.plan.size(), " nodes");
  }
  return absl::OkStatus();
}

void SortUnique(std::vector<int>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

class Partitioner {
 public:
  Partitioner(const PartitionProblem& problem, const ControlEdges& edges)
      : problem_(problem),
        plan_(problem.plan),
        obstacles_(plan_.size()),
        readers_(problem.tensor_count),
        successors_(plan_.size()),
        producing_group_(problem.tensor_count, kNone) {
    WaitForInputs();
    for (const auto& [from, to] : edges) {
      successors_[from].push_back(to);
      ++obstacles_[to];
    }
    for (int position = 0; position < static_cast<int>(plan_.size()); ++position) {
      if (obstacles_[position] == 0) RunnableLike(position).insert(position);
    }
  }

  absl::StatusOr<std::vector<NodeGroup>> Run() && {
    for (int first = FirstRunnable(); first != kNone; first = FirstRunnable()) {
      groups_.emplace_back().claimed = plan_[first].claimed;
      for (int position = first; position != kNone; position = NextInGroup(position))
        Place(position);
    }
    for (size_t position = 0; position < plan_.size(); ++position) {
      if (obstacles_[position] == 0) continue;
      return InvalidInput("node ", plan_[position].index,
                          " can never run: its data or control edges form a cycle");
    }
    for (const int output : problem_.graph_outputs) {
      if (output != kNone) Export(output);
    }
    for (NodeGroup& group : groups_) {
      SortUnique(group.inputs);
      SortUnique(group.outputs);
    }
    return std::move(groups_);
  }

 private:
  // A tensor that no node writes is there from the start.
  void WaitForInputs() {
    std::vector<bool> written(problem_.tensor_count);
    for (const PlanNode& node : plan_) {
      for (const int output : node.outputs) {
        if (output != kNone) written[output] = true;
      }
    }
    for (int position = 0; position < static_cast<int>(plan_.size()); ++position) {
      for (const int input : plan_[position].inputs) {
        if (input == kNone || !written[input]) continue;
        readers_[input].push_back(position);
        ++obstacles_[position];
      }
    }
  }

  std::set<int>& RunnableLike(int position) { return runnable_[plan_[position].claimed ? 1 : 0]; }

  int FirstRunnable() const {
    int first = kNone;
    for (const std::set<int>& kind : runnable_) {
      if (!kind.empty() && (first == kNone || *kind.begin() < first)) first = *kind.begin();
    }
    return first;
  }

  // Where the sweep goes from the node that it has just placed.
  int NextInGroup(int position) {
    const std::set<int>& runnable = RunnableLike(position);
    if (runnable.empty() || problem_.grouping == Grouping::kSingly) return kNone;
    const auto later = runnable.upper_bound(position);
    const bool sweep_ends = position + 1 == static_cast<int>(plan_.size());
    if (problem_.grouping == Grouping::kKeepOrder && !sweep_ends) {
      return later != runnable.end() && *later == position + 1 ? *later : kNone;
    }
    return later != runnable.end() ? *later : *runnable.begin();
  }

  void Place(int position) {
    const PlanNode& node = plan_[position];
    const int group = static_cast<int>(groups_.size()) - 1;
    RunnableLike(position).erase(position);
    groups_[group].nodes.push_back(node.index);
    for (const int output : node.outputs) {
      if (output == kNone) continue;
      producing_group_[output] = group;
      Release(readers_[output]);
    }
    for (const int input : node.inputs) {
      if (input == kNone || producing_group_[input] == group) continue;
      groups_[group].inputs.push_back(input);
      Export(input);
    }
    Release(successors_[position]);
  }

  void Release(std::vector<int>& waiters) {
    for (const int waiter : std::exchange(waiters, {})) {
      if (--obstacles_[waiter] == 0) RunnableLike(waiter).insert(waiter);
    }
  }

  void Export(int tensor) {
    const int group = producing_group_[tensor];
    if (group != kNone) groups_[group].outputs.push_back(tensor);
  }

  const PartitionProblem& problem_;
  const std::vector<PlanNode>& plan_;
  std::vector<int> obstacles_;  // By position: missing inputs and unplaced predecessors.
  Waiters readers_;             // By tensor.
  Waiters successors_;          // By position.
  std::vector<int> producing_group_;
  std::array<std::set<int>, 2> runnable_;  // Unclaimed, claimed.
  std::vector<NodeGroup> groups_;
};

}  // namespace

absl::StatusOr<std::vector<NodeGroup>> PartitionPlan(const PartitionProblem& problem) {
  const ControlEdges edges =
      problem.control_edges ? *problem.control_edges : ChainSideEffects(problem);
  DELCHECK_RETURN_IF_ERROR(CheckRanges(problem, edges));
  return Partitioner(problem, edges).Run();
}

}  // namespace delcheck
