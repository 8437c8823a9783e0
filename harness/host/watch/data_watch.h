// What one `invoke` does to the data of tensors: their state is noted before it, and compared
// after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "harness/cases/finding.h"
#include "harness/host/watch/guarded_allocator.h"
#include "interpreter_shim/model/array.h"
#include "interpreter_shim/runtime/observer.h"

namespace delcheck {

class DataWatch {
 public:
  // Copies the inputs, marks the outputs, and puts canaries around both. `outdated` are the tensors
  // inside the partition that had memory before they were claimed.
  DataWatch(const DelegateCall& invoke, const GuardedAllocator& allocator,
            const std::vector<int>& outdated);

  // Once the call has returned.
  std::vector<Finding> Finish();

  // An output that still holds more of the marker than chance explains.
  std::optional<Finding> FindUnwrittenOutput() const;

 private:
  struct Span {
    int tensor;
    uint8_t* data;
    size_t bytes;
  };

  struct Copy {
    int tensor;
    const uint8_t* data;
    Bytes contents;
  };

  void WatchInput(int index);
  void WatchOutput(int index);
  void Fence(int index, bool is_output, const GuardedAllocator& allocator);
  void LendOutdatedMemory(int index);
  bool IsInput(const uint8_t* data) const;

  const TfLiteContext& context_;
  const int subgraph_;
  std::vector<Copy> inputs_;
  std::vector<Span> outputs_;
  std::vector<Span> canaries_;
  std::vector<Copy> outdated_;
};

}  // namespace delcheck
