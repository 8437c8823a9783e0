#include "simple_delegate/graph_partition_helper.h"

#include <algorithm>
#include <utility>

#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/model/operator_names.h"

namespace delcheck {
namespace {

std::string NameOf(const TfLiteRegistration& registration) {
  return registration.custom_name != nullptr ? registration.custom_name
                                             : OperatorName(registration.builtin_code);
}

}  // namespace

GraphPartitionHelper::GraphPartitionHelper(TfLiteContext* context,
                                           IsNodeSupportedFn is_node_supported)
    : context_(context), is_node_supported_(std::move(is_node_supported)) {}

GraphPartitionHelper::GraphPartitionHelper(TfLiteContext* context,
                                           const std::vector<int>& supported_nodes)
    : context_(context), listed_(supported_nodes.begin(), supported_nodes.end()) {}

bool GraphPartitionHelper::IsNodeSupported(int index, TfLiteNode* node,
                                           TfLiteRegistration* registration, std::string* reason) {
  if (is_node_supported_) return is_node_supported_(context_, node, registration, reason);
  return listed_.count(index) > 0;
}

TfLiteStatus GraphPartitionHelper::FindSupportedNodes(
    std::set<std::string>* unsupported_nodes_info) {
  TfLiteIntArray* plan = nullptr;
  if (const auto status = context_->GetExecutionPlan(context_, &plan); status != kTfLiteOk) {
    return status;
  }
  // The predicate may ask for the plan too, which frees this array.
  plan_ = ToVector(plan);
  for (const int index : plan_) {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* registration = nullptr;
    const auto status = context_->GetNodeAndRegistration(context_, index, &node, &registration);
    if (status != kTfLiteOk) return status;
    std::string reason;
    if (IsNodeSupported(index, node, registration, &reason)) {
      supported_.push_back(index);
    } else if (unsupported_nodes_info != nullptr) {
      unsupported_nodes_info->insert(NameOf(*registration) + (reason.empty() ? "" : ": " + reason));
    }
  }
  return kTfLiteOk;
}

TfLiteStatus GraphPartitionHelper::Partition(std::set<std::string>* unsupported_nodes_info) {
  supported_.clear();
  subsets_.clear();
  if (const auto status = FindSupportedNodes(unsupported_nodes_info); status != kTfLiteOk) {
    return status;
  }
  TfLiteDelegateParams* previews = nullptr;
  int count = 0;
  const auto status = context_->PreviewDelegatePartitioning(
      context_, MakeIntArray(supported_).get(), &previews, &count);
  if (status != kTfLiteOk) return status;
  for (int i = 0; i < count; ++i) {
    subsets_.push_back({ToVector(previews[i].nodes_to_replace), ToVector(previews[i].input_tensors),
                        ToVector(previews[i].output_tensors)});
  }
  std::stable_sort(subsets_.begin(), subsets_.end(), [](const Subset& a, const Subset& b) {
    return a.nodes.size() > b.nodes.size();
  });
  return kTfLiteOk;
}

std::vector<GraphPartitionHelper::Subset> GraphPartitionHelper::GetFirstNLargestPartitions(
    int n, int min_nodes_per_partition) const {
  std::vector<Subset> chosen;
  for (int i = 0; i < std::min(n, num_partitions()); ++i) {
    if (static_cast<int>(subsets_[i].nodes.size()) < min_nodes_per_partition) break;
    chosen.push_back(subsets_[i]);
  }
  return chosen;
}

std::vector<int> GraphPartitionHelper::GetNodesOfFirstNLargestPartitions(
    int n, int min_nodes_per_partition) {
  std::vector<int> nodes;
  for (const Subset& subset : GetFirstNLargestPartitions(n, min_nodes_per_partition)) {
    nodes.insert(nodes.end(), subset.nodes.begin(), subset.nodes.end());
  }
  return nodes;
}

}  // namespace delcheck
