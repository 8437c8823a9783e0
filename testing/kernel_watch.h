// Puts a CPU kernel under the watcher that `delcheck run` keeps on a delegate's kernels.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "harness/watch/watcher.h"

namespace delcheck {

class KernelWatch {
 public:
  // `strict` is the interpreter's option.
  explicit KernelWatch(bool strict);

  // For the interpreter that holds the kernel, which must end before this does.
  Allocator& allocator() { return watcher_.allocator(); }

  // A persistent or scratch buffer, with its end watched as an output's is.
  void* AllocateBuffer(size_t bytes, size_t alignment);

  // Calls a `prepare` or an `invoke`. The result is an error if there is a finding.
  TfLiteStatus Call(TfLiteStatus (*callback)(TfLiteContext*, TfLiteNode*), DelegateCall::Kind kind,
                    TfLiteContext* context, int subgraph, TfLiteNode* node);

  // What the latest call did wrong.
  const std::optional<Finding>& finding() const { return finding_; }

 private:
  bool Counts(const Finding& finding, const DelegateCall& call) const;
  std::optional<Finding> FindOverrunBuffer() const;

  const bool strict_;
  Observer nobody_;
  Observation observation_;
  Watcher watcher_;
  std::vector<std::pair<Block, size_t>> buffers_;  // With their sizes.
  std::optional<Finding> finding_;
};

}  // namespace delcheck
