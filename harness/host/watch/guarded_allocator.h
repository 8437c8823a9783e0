// Gives each block pages of its own, and closes them when the block is released. So an overrun or
// a stale pointer faults at once, at an address that says what it pointed to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>

#include "harness/host/watch/page_pool.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/runtime/allocator.h"

namespace delcheck {

// Where a guard page cannot stand, memory is filled with pointers into these unmapped ranges.
inline constexpr uint64_t kSpareRowTrap = 0x3DEC'0000'0000;
inline constexpr uint64_t kDecoyTrap = 0x3DEE'0000'0000;
inline constexpr uint64_t kTrapBytes = uint64_t{1} << 32;

class GuardedAllocator : public Allocator {
 public:
  explicit GuardedAllocator(bool poisons_dims) : poisons_dims_(poisons_dims) {}
  GuardedAllocator(const GuardedAllocator&) = delete;
  GuardedAllocator& operator=(const GuardedAllocator&) = delete;
  ~GuardedAllocator() override;

  void* Allocate(size_t bytes, size_t alignment, const BlockUse& use) override;
  void* ReuseDecoy(int subgraph) override;
  void Seal(void* block) override;
  void Release(void* block) override;
  void ReleaseMalloced(void* block, size_t bytes, const BlockUse& use) override;

  // From now on released blocks stay open, which saves two system calls for each.
  void StopRetiring() { retires_ = false; }

  // Null unless a live block starts here.
  Pages* Find(const void* block) const;

  // Whether the rows just after the last tensor were written to.
  bool WrotePastTensors(const TfLiteContext& context) const;

 private:
  const bool poisons_dims_;
  bool retires_ = true;
  PagePool& pool_ = PagePool::OfThisProcess();
  std::map<const void*, Pages*> live_;
  std::deque<Pages*> retired_;
  std::deque<MallocPtr<void>> poisoned_;
};

}  // namespace delcheck
