// Lays tensors out in one arena, so that no two that are live at the same time share a byte.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace delcheck {

// A tensor is live from node `first` to node `last`, both included; first <= last.
struct UsageRecord {
  size_t size = 0;
  int first = 0;
  int last = 0;
};

enum class MemoryStrategy {
  kNaive,         // No reuse.
  kEquality,      // Reuses a free object of exactly the same size.
  kGreedy,        // Reuses the free object that fits best, and grows it if need be.
  kMinCostFlow,   // Chains tensors so that objects grow least. Cubic time at worst.
  kGreedyBySize,  // Largest first, each into the tightest gap.
  kBest,          // Searches until it reaches the lower bound or has spent a fixed budget.
};

inline constexpr std::array<MemoryStrategy, 6> kMemoryStrategies = {
    MemoryStrategy::kNaive,       MemoryStrategy::kEquality,     MemoryStrategy::kGreedy,
    MemoryStrategy::kMinCostFlow, MemoryStrategy::kGreedyBySize, MemoryStrategy::kBest};

// "naive", "equality", "greedy", "mincostflow", "greedy_by_size" and "best".
std::string StrategyName(MemoryStrategy strategy);

// Ignores letter case, hyphens and underscores.
std::optional<MemoryStrategy> ParseStrategyName(const std::string& name);

struct OffsetAssignment {
  std::vector<size_t> offsets;  // One for each record.
  size_t total_size = 0;
};

inline size_t AlignUp(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

// Sizes are rounded up to `alignment`, so every offset and the total are multiples of it. The
// sum of all the sizes must be below 2^62. The same records always give the same result.
OffsetAssignment AssignOffsetsToTensors(const std::vector<UsageRecord>& records,
                                        MemoryStrategy strategy, size_t alignment = 1);

// The most bytes that are live at once, each size rounded up. No assignment needs fewer.
size_t LowerBound(const std::vector<UsageRecord>& records, size_t alignment = 1);

}  // namespace delcheck
