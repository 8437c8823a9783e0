// Puts a CPU kernel under the watcher that `delcheck run` keeps on a delegate's kernels.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "harness/host/watch/watcher.h"

namespace delcheck {

// It is also the allocator of the interpreter that holds the kernel, which must end before it does.
class KernelWatch : public Allocator {
 public:
  // `strict` is the interpreter's option.
  explicit KernelWatch(bool strict);

  void* Allocate(size_t bytes, size_t alignment, const BlockUse& use) override;
  void Seal(void* block) override { watcher_.allocator().Seal(block); }
  void Release(void* block) override { watcher_.allocator().Release(block); }
  void ReleaseMalloced(void* block, size_t bytes, const BlockUse& use) override {
    watcher_.allocator().ReleaseMalloced(block, bytes, use);
  }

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
