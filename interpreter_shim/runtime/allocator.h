// The first seam: where the bytes that a delegate can see come from.
#pragma once

#include <cstddef>
#include <memory>

namespace delcheck {

// What a block is for, so that a fault in it can be named.
struct BlockUse {
  enum class Kind {
    kArena,           // Many tensors, laid out by a memory plan.
    kTensorData,      // One tensor, where each has a block of its own.
    kConstant,        // Never written after Seal.
    kDynamicData,     // From malloc.
    kDims,            // From malloc.
    kTensorTable,     // context->tensors
    kNodeTable,       // What GetNodeAndRegistration points into.
    kPlanCopy,        // What GetExecutionPlan hands out.
    kPreview,         // What PreviewDelegatePartitioning hands out.
    kDelegateParams,  // What a delegate kernel's `init` gets.
    kDecoy,           // context->impl_
    kNodeArray,       // A node's inputs, outputs, intermediates or temporaries. From malloc.
  };

  Kind kind = Kind::kArena;
  int subgraph = 0;
  int index = -1;  // The tensor or node, where the block belongs to one.
};

// The base class uses the heap.
class Allocator {
 public:
  virtual ~Allocator() = default;

  // Uninitialized. The 16 bytes after tensor data are readable. Null if there is no room.
  virtual void* Allocate(size_t bytes, size_t alignment, const BlockUse& use);

  // A decoy that an earlier interpreter had for this subgraph, still sealed, or null.
  virtual void* ReuseDecoy(int /*subgraph*/) { return nullptr; }

  // A constant has been filled, and is only read from now on.
  virtual void Seal(void* block);

  virtual void Release(void* block);

  // Frees a block that came from malloc, because a delegate may have made it or may free it.
  virtual void ReleaseMalloced(void* block, size_t bytes, const BlockUse& use);
};

struct BlockReleaser {
  Allocator* allocator = nullptr;
  void operator()(char* block) const { allocator->Release(block); }
};

using Block = std::unique_ptr<char, BlockReleaser>;

// Null if there is no room.
Block AllocateBlock(Allocator& allocator, size_t bytes, size_t alignment, const BlockUse& use);

}  // namespace delcheck
