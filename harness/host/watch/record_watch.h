// What one call into a delegate does to the host's records of nodes and tensors.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/cases/finding.h"
#include "interpreter_shim/model/model.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

class RecordWatch {
 public:
  // Before the delegate's Prepare, or a kernel's `prepare` or `invoke`.
  explicit RecordWatch(const DelegateCall& call);

  // Once the call has succeeded. A delegate may edit the nodes that it claims and the tensors that
  // only they use, and resize its outputs.
  std::vector<Finding> Finish() const;

 private:
  struct TensorRecord {
    int index;
    TfLiteQuantizationParams params;
    const TensorFormat* in_model;
    std::optional<TensorFormat> changed;  // A copy before every call would be slow.

    const TensorFormat& format() const { return changed ? *changed : *in_model; }
  };

  void NoteTensor(int index);
  void CheckTensor(const TensorRecord& before, bool may_resize,
                   std::vector<Finding>& findings) const;
  std::vector<Finding> FinishDelegation() const;

  const DelegateCall call_;
  std::vector<TensorRecord> tensors_;
  std::map<int, Node> nodes_;  // Those of the plan.
};

}  // namespace delcheck
