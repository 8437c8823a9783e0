#include "interpreter_shim/memory/recording_allocator.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "interpreter_shim/memory/strategies.h"

namespace delcheck {
namespace {

// No arena is this large. Sums stop here, so that an absurd request cannot wrap them round.
constexpr size_t kUnreachableBytes = std::numeric_limits<size_t>::max() / 4 + 1;

size_t CappedSum(size_t a, size_t b) {
  return std::min(std::min(a, kUnreachableBytes) + std::min(b, kUnreachableBytes),
                  kUnreachableBytes);
}

size_t BytesBeforeAlignment(const void* address) {
  const auto value = reinterpret_cast<uintptr_t>(address);
  return AlignUp(value, kDefaultTensorAlignment) - value;
}

}  // namespace

RecordingAllocator::RecordingAllocator(void* arena, size_t bytes)
    : arena_(static_cast<uint8_t*>(arena)),
      arena_bytes_(bytes),
      skipped_bytes_(BytesBeforeAlignment(arena)) {}

void* RecordingAllocator::Allocate(AllocationKind kind, size_t bytes, size_t alignment,
                                   size_t count) {
  const size_t grown = AlignUp(CappedSum(tail_bytes_, bytes), alignment);
  RecordedAllocation& record = record_[static_cast<size_t>(kind)];
  record.count += count;
  record.requested_bytes = CappedSum(record.requested_bytes, bytes);
  record.used_bytes += grown - tail_bytes_;
  tail_bytes_ = grown;
  if (!fits()) return nullptr;

  // The tail ends at an aligned address, so its padding does not depend on the arena's size.
  const size_t usable = arena_bytes_ - skipped_bytes_;
  return arena_ + skipped_bytes_ + (usable - usable % kDefaultTensorAlignment) - tail_bytes_;
}

uint8_t* RecordingAllocator::ReserveHead(size_t bytes) {
  head_bytes_ = std::max(head_bytes_, bytes);
  return fits() ? arena_ + skipped_bytes_ : nullptr;
}

size_t RecordingAllocator::needed_bytes() const {
  return skipped_bytes_ + AlignUp(CappedSum(head_bytes_, tail_bytes_), kDefaultTensorAlignment);
}

bool RecordingAllocator::fits() const { return needed_bytes() <= arena_bytes_; }

absl::Status RecordingAllocator::status() const {
  if (fits()) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the arena is too small: %d bytes are needed, and it has %d", needed_bytes(), arena_bytes_));
}

RecordedAllocation RecordingAllocator::GetRecordedAllocation(AllocationKind kind) const {
  return record_[static_cast<size_t>(kind)];
}

std::string RecordingAllocator::PrintAllocations() const {
  constexpr std::array<const char*, kKindCount> kNames = {
      "eval tensors",       "nodes and registrations", "persistent tensors", "their quantization",
      "persistent buffers", "scratch buffers",         "variables"};
  std::string table;
  const auto add_line = [&](const char* name, auto... columns) {
    absl::StrAppendFormat(&table, "%-24s%8s%14s%14s\n", name, absl::StrCat(columns)...);
  };
  add_line("kind", "count", "requested", "used");
  for (size_t kind = 0; kind < kKindCount; ++kind) {
    const RecordedAllocation& record = record_[kind];
    add_line(kNames[kind], record.count, record.requested_bytes, record.used_bytes);
  }
  add_line("planned tensors", "", "", head_bytes_);
  add_line("arena needed", "", "", needed_bytes());
  return table;
}

}  // namespace delcheck
