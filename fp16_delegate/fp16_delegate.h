// The fake that reads float16 constants itself, as GPU delegates do.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "simple_delegate/fake_options.h"
#include "simple_delegate/simple_delegate.h"

namespace delcheck {

// Claims ADD nodes with their float16 constants, in at most `num_delegated_subsets` partitions,
// largest first.
class FP16Delegate : public SimpleDelegate {
 public:
  explicit FP16Delegate(int num_delegated_subsets, bool fail_node_prepare = false,
                        bool fail_node_invoke = false);
  // Claims the operators of `config` instead of ADD, if it names any.
  FP16Delegate(FakeConfig config, int num_delegated_subsets);

 private:
  absl::StatusOr<std::vector<int>> SelectNodes(TfLiteContext* context,
                                               const std::vector<int>& supported) const override;

  int num_delegated_subsets_;
};

// `fake:fp16`, in this process. Takes the options of `fake:simple`, and `num_delegated_subsets`
// (default: no limit), `fail_node_prepare` and `fail_node_invoke`.
absl::StatusOr<DelegatePtr> CreateFp16Delegate(const FakeOptions& options);

}  // namespace delcheck
