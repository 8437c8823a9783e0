// A partition helper for delegates that read float16 weights themselves.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "simple_delegate/graph_partition_helper.h"

namespace delcheck {

// A float16 model keeps each weight behind a DEQUANTIZE. This helper looks through those nodes:
// they never count as supported, and the predicate sees their readers with the float16 constants
// as inputs.
class FP16GraphPartitionHelper : public GraphPartitionHelper {
 public:
  using GraphPartitionHelper::GraphPartitionHelper;

  // Also points the chosen nodes at the float16 constants, in the host's own records; the host
  // reverses that when it undoes the delegation. The DEQUANTIZE nodes stay on the CPU, where other
  // nodes may need them, unless all else is chosen. Call it before any node is replaced.
  std::vector<int> GetNodesOfFirstNLargestPartitions(int n = kAll,
                                                     int min_nodes_per_partition = 0) override;

 protected:
  bool IsNodeSupported(int index, TfLiteNode* node, TfLiteRegistration* registration,
                       std::string* reason) override;

 private:
  void PointAtConstants(TfLiteIntArray& inputs) const;

  std::set<int> dequantize_nodes_;
  std::map<int, int> constant_behind_;  // From the output of such a node to its input.
  // By node. Unlike the node's record, this array stays where it is.
  std::map<int, TfLiteIntArray*> inputs_of_;
};

}  // namespace delcheck
