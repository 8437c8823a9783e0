#include "harness/host/watch/guarded_allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "interpreter_shim/abi/tensor_parts.h"
#include "interpreter_shim/runtime/decoy.h"

namespace delcheck {
namespace {

using Kind = BlockUse::Kind;

// How many released blocks of each sort are held before the oldest is reused.
constexpr size_t kHeldBlocks = 256;

// As many as a kernel may add without moving the table.
constexpr size_t kSpareRowBytes = 16 * sizeof(TfLiteTensor);

// Negative as an array's size, and far from any plausible value as data.
constexpr int kPoison = 0xDB;

// Also leaves room for a canary before the block.
constexpr size_t kMaxAlignment = 64;

// Of a primary graph. Every case needs one, and making it takes three system calls.
std::atomic<Pages*> spare_decoy = nullptr;

void FillWithPointers(uint64_t trap, char* from, const char* to) {
  for (; from + sizeof(trap) <= to; from += sizeof(trap)) std::memcpy(from, &trap, sizeof(trap));
}

size_t RoomFor(size_t bytes, Kind kind) {
  if (kind == Kind::kTensorTable) return bytes + kSpareRowBytes;
  if (kind == Kind::kDecoy) return 2 * PageBytes();
  return bytes + kTensorSlackBytes + 2 * kMaxAlignment;
}

char* Place(const Pages& pages, size_t bytes, size_t alignment, Kind kind) {
  if (kind == Kind::kDecoy) return pages.begin + PageBytes() - kDecoyIndexOffsets[0];
  if (kind == Kind::kTensorTable) {
    // Against the guard before it, for tensors[-1]. Spare rows lie between it and the other.
    FillWithPointers(kSpareRowTrap, pages.begin + bytes - std::min(bytes, kSpareRowBytes),
                     pages.begin + bytes + kSpareRowBytes);
    return pages.begin;
  }
  const size_t room = bytes + kTensorSlackBytes;
  return pages.end - (room + alignment - 1) / alignment * alignment;
}

// Only the index is served. What lies before it is closed, and what lies after it is read-only and
// points nowhere. Each index is the low half of its word, so that word is a trap too.
void SealDecoy(Pages& pages) {
  char* boundary = pages.begin + PageBytes();
  int32_t index = 0;
  std::memcpy(&index, boundary, sizeof(index));
  FillWithPointers(kDecoyTrap, boundary, pages.block + pages.bytes);
  for (const size_t offset : kDecoyIndexOffsets) {
    std::memcpy(pages.block + offset, &index, sizeof(index));
  }
  pages.Protect(PROT_NONE, pages.begin, boundary);
  pages.Protect(PROT_READ, boundary, pages.end);
}

}  // namespace

GuardedAllocator::~GuardedAllocator() {
  for (Pages* pages : retired_) pool_.Return(pages);
}

void* GuardedAllocator::Allocate(size_t bytes, size_t alignment, const BlockUse& use) {
  Pages* pages = pool_.Take(RoomFor(bytes, use.kind));
  if (pages == nullptr) return Allocator::Allocate(bytes, alignment, use);
  pages->use = use;
  pages->block = Place(*pages, bytes, alignment, use.kind);
  pages->bytes = bytes;
  // A delegate that reads past a constant must not act on what an earlier case left there.
  if (use.kind == Kind::kConstant) {
    std::memset(pages->block + bytes, kPoison, pages->end - pages->block - bytes);
  }
  pages->is_retired = false;
  pages->is_output = false;
  live_[pages->block] = pages;
  return pages->block;
}

void* GuardedAllocator::ReuseDecoy(int subgraph) {
  Pages* pages = subgraph == 0 ? spare_decoy.exchange(nullptr) : nullptr;
  if (pages == nullptr) return nullptr;
  live_[pages->block] = pages;
  return pages->block;
}

void GuardedAllocator::Seal(void* block) {
  Pages* pages = Find(block);
  if (pages == nullptr) return;
  pages->use.kind == Kind::kDecoy ? SealDecoy(*pages) : pages->Protect(PROT_READ);
}

void GuardedAllocator::Release(void* block) {
  Pages* pages = Find(block);
  if (pages == nullptr) return Allocator::Release(block);
  live_.erase(block);
  Pages* none = nullptr;
  if (!retires_ && pages->use.kind == Kind::kDecoy && pages->use.subgraph == 0 &&
      spare_decoy.compare_exchange_strong(none, pages))
    return;
  pages->is_retired = true;
  if (!retires_) return pool_.Return(pages);
  pages->Protect(PROT_NONE);
  retired_.push_back(pages);
  if (retired_.size() <= kHeldBlocks) return;
  pool_.Return(retired_.front());
  retired_.pop_front();
}

void GuardedAllocator::ReleaseMalloced(void* block, size_t bytes, const BlockUse& use) {
  if (poisons_dims_ || use.kind != Kind::kDims) std::memset(block, kPoison, bytes);
  poisoned_.emplace_back(block);
  if (poisoned_.size() > kHeldBlocks) poisoned_.pop_front();
}

Pages* GuardedAllocator::Find(const void* block) const {
  const auto found = live_.find(block);
  return found == live_.end() ? nullptr : found->second;
}

bool GuardedAllocator::WrotePastTensors(const TfLiteContext& context) const {
  if (Find(context.tensors) == nullptr) return false;
  const auto* spare = reinterpret_cast<const char*>(context.tensors + context.tensors_size);
  for (size_t offset = 0; offset < kSpareRowBytes; offset += sizeof(kSpareRowTrap)) {
    if (std::memcmp(spare + offset, &kSpareRowTrap, sizeof(kSpareRowTrap)) != 0) return true;
  }
  return false;
}

}  // namespace delcheck
