#include "fp16_delegate/fp16_delegate.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status_macros.h"
#include "fp16_delegate/fp16_graph_partition_helper.h"
#include "simple_delegate/host.h"

namespace delcheck {
namespace {

FakeConfig WithFailures(FakeConfig config, bool fail_prepare, bool fail_invoke) {
  if (fail_prepare) config.options |= SimpleDelegateOptions::kFailOnPrepare;
  if (fail_invoke) config.options |= SimpleDelegateOptions::kFailOnInvoke;
  return config;
}

FakeConfig WithDefaultOperator(FakeConfig config) {
  if (config.ops.empty()) config.ops = {kTfLiteBuiltinAdd};
  return config;
}

// Removes `key` from `options`, and returns its last value.
template <typename T>
absl::StatusOr<T> Take(FakeOptions& options, const std::string& key, T value,
                       absl::StatusOr<T> (*parse)(const std::string&)) {
  FakeOptions others;
  for (const auto& [name, text] : options) {
    if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(name), key)) {
      others.emplace_back(name, text);
      continue;
    }
    const absl::StatusOr<T> parsed = parse(text);
    DELCHECK_RETURN_IF_ERROR(fake::BlameOption(name, text, parsed.status()));
    value = *parsed;
  }
  options = std::move(others);
  return value;
}

}  // namespace

FP16Delegate::FP16Delegate(int num_delegated_subsets, bool fail_node_prepare, bool fail_node_invoke)
    : FP16Delegate(WithFailures({}, fail_node_prepare, fail_node_invoke), num_delegated_subsets) {}

FP16Delegate::FP16Delegate(FakeConfig config, int num_delegated_subsets)
    : SimpleDelegate(Configured(), WithDefaultOperator(std::move(config))),
      num_delegated_subsets_(num_delegated_subsets) {}

absl::StatusOr<std::vector<int>> FP16Delegate::SelectNodes(
    TfLiteContext* context, const std::vector<int>& supported) const {
  FP16GraphPartitionHelper helper(context, supported);
  DELCHECK_RETURN_IF_ERROR(fake::CheckHostCall(helper.Partition(), "Previewing the partitions"));
  return helper.GetNodesOfFirstNLargestPartitions(num_delegated_subsets_,
                                                  config().min_ops_per_subset);
}

absl::StatusOr<DelegatePtr> CreateFp16Delegate(const FakeOptions& options) {
  FakeOptions rest = options;
  DELCHECK_ASSIGN_OR_RETURN(const int subsets, Take(rest, "num_delegated_subsets",
                                                    GraphPartitionHelper::kAll, fake::ParseCount));
  DELCHECK_ASSIGN_OR_RETURN(const bool fail_prepare,
                            Take(rest, "fail_node_prepare", false, fake::ParseSwitch));
  DELCHECK_ASSIGN_OR_RETURN(const bool fail_invoke,
                            Take(rest, "fail_node_invoke", false, fake::ParseSwitch));
  DELCHECK_ASSIGN_OR_RETURN(FakeConfig config, ParseFakeOptions(rest));
  return fake::ToDelegatePtr(std::make_unique<FP16Delegate>(
      WithFailures(std::move(config), fail_prepare, fail_invoke), subsets));
}

}  // namespace delcheck
