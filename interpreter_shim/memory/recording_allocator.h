// Serves memory from one buffer that the caller owns, and keeps a record of it by kind.
//
//   | planned tensors and scratch buffers ->        free        <- persistent allocations |
//
// The head is laid out by a memory plan. Models that share the arena share its head, so they run
// one at a time. The tail is never reused.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "interpreter_shim/abi/tensor.h"

namespace delcheck {

enum class AllocationKind {
  kEvalTensors,
  kNodesAndRegistrations,
  kPersistentTensors,
  kTensorQuantization,
  kPersistentBuffers,
  kScratchBuffers,  // Those that no plan lays out.
  kVariables,
};

struct RecordedAllocation {
  size_t count = 0;
  size_t requested_bytes = 0;
  size_t used_bytes = 0;  // With the padding for alignment.
};

// A request that does not fit gets null but is recorded all the same. So after the last request
// the allocator knows how large the arena should have been, and an empty arena measures a model.
class RecordingAllocator {
 public:
  // What TFLite Micro promises for buffers.
  static constexpr size_t kBufferAlignment = 16;

  // The arena must outlive the allocator. Bytes before its first multiple of
  // kDefaultTensorAlignment are not used.
  RecordingAllocator(void* arena, size_t bytes);
  RecordingAllocator(const RecordingAllocator&) = delete;
  RecordingAllocator& operator=(const RecordingAllocator&) = delete;

  // `count` items of `bytes` in all, from the tail. `alignment` divides kDefaultTensorAlignment.
  void* Allocate(AllocationKind kind, size_t bytes, size_t alignment = kBufferAlignment,
                 size_t count = 1);

  void* AllocatePersistentBuffer(size_t bytes) {
    return Allocate(AllocationKind::kPersistentBuffers, bytes);
  }

  // For a kernel that runs without a model, and so without a plan.
  void* AllocateScratchBuffer(size_t bytes) {
    return Allocate(AllocationKind::kScratchBuffers, bytes);
  }

  // Grows the head to at least `bytes`, and returns its start, which never moves.
  uint8_t* ReserveHead(size_t bytes);

  // An error that says how many bytes are needed, once any request has not fitted.
  absl::Status status() const;

  // The smallest arena at this address that serves every request so far.
  size_t needed_bytes() const;
  size_t head_bytes() const { return head_bytes_; }

  RecordedAllocation GetRecordedAllocation(AllocationKind kind) const;

  // The record as a table, with a line for each kind, for the head and for the total.
  std::string PrintAllocations() const;

 private:
  static constexpr size_t kKindCount = static_cast<size_t>(AllocationKind::kVariables) + 1;

  bool fits() const;

  uint8_t* arena_;
  size_t arena_bytes_;
  size_t skipped_bytes_;  // Before the first aligned address.
  size_t head_bytes_ = 0;
  size_t tail_bytes_ = 0;
  std::array<RecordedAllocation, kKindCount> record_{};
};

}  // namespace delcheck
