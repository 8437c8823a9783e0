// Chooses what a delegate should claim: the largest of the partitions that its nodes would form.
#pragma once

#include <functional>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "interpreter_shim/abi/context.h"

namespace delcheck {

// For use inside a delegate's Prepare.
class GraphPartitionHelper {
 public:
  // May say in its last argument why the node is not supported.
  using IsNodeSupportedFn =
      std::function<bool(TfLiteContext*, TfLiteNode*, TfLiteRegistration*, std::string*)>;

  // A copy of what the host previewed, so it outlives the next preview.
  struct Subset {
    std::vector<int> nodes;
    std::vector<int> inputs;
    std::vector<int> outputs;
  };

  static constexpr int kAll = std::numeric_limits<int>::max();

  GraphPartitionHelper(TfLiteContext* context, IsNodeSupportedFn is_node_supported);
  GraphPartitionHelper(TfLiteContext* context, const std::vector<int>& supported_nodes);
  virtual ~GraphPartitionHelper() = default;

  // Asks about each node of the plan and previews the partitioning. Passes on a failure of the
  // host. Adds "OPERATOR: reason" to `unsupported_nodes_info` for each node that is left out.
  TfLiteStatus Partition(std::set<std::string>* unsupported_nodes_info = nullptr);

  // Largest first; of equal ones, the earlier first.
  std::vector<Subset> GetFirstNLargestPartitions(int n = kAll,
                                                 int min_nodes_per_partition = 0) const;

  // What to pass to ReplaceNodeSubsetsWithDelegateKernels.
  virtual std::vector<int> GetNodesOfFirstNLargestPartitions(int n = kAll,
                                                             int min_nodes_per_partition = 0);

  int num_total_nodes() const { return static_cast<int>(plan_.size()); }
  int num_supported_nodes() const { return static_cast<int>(supported_.size()); }
  int num_partitions() const { return static_cast<int>(subsets_.size()); }

 protected:
  // Called once for each node, in the order of the plan.
  virtual bool IsNodeSupported(int index, TfLiteNode* node, TfLiteRegistration* registration,
                               std::string* reason);

  TfLiteContext* context() const { return context_; }
  const std::vector<int>& plan() const { return plan_; }

 private:
  TfLiteStatus FindSupportedNodes(std::set<std::string>* unsupported_nodes_info);

  TfLiteContext* context_;
  IsNodeSupportedFn is_node_supported_;  // Null if the nodes were given as a list.
  std::set<int> listed_;
  std::vector<int> plan_;
  std::vector<int> supported_;
  std::vector<Subset> subsets_;
};

}  // namespace delcheck
