#include "interpreter_shim/memory/strategies.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "interpreter_shim/memory/placement.h"
#include "interpreter_shim/memory/shared_objects.h"

namespace delcheck {
namespace {

std::string Simplified(const std::string& name) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"-", ""}, {"_", ""}}));
}

}  // namespace

std::string StrategyName(MemoryStrategy strategy) {
  constexpr std::array<const char*, kMemoryStrategies.size()> kNames = {
      "naive", "equality", "greedy", "mincostflow", "greedy_by_size", "best"};
  return kNames[static_cast<size_t>(strategy)];
}

std::optional<MemoryStrategy> ParseStrategyName(const std::string& name) {
  for (const MemoryStrategy strategy : kMemoryStrategies) {
    if (Simplified(StrategyName(strategy)) == Simplified(name)) return strategy;
  }
  return std::nullopt;
}

OffsetAssignment AssignOffsetsToTensors(const std::vector<UsageRecord>& records,
                                        MemoryStrategy strategy, size_t alignment) {
  std::vector<UsageRecord> aligned = records;
  for (UsageRecord& record : aligned) record.size = AlignUp(record.size, alignment);
  if (strategy == MemoryStrategy::kBest) return SearchForBestPlan(aligned);
  if (strategy == MemoryStrategy::kGreedyBySize) return PlaceLargestFirst(aligned);
  return ObjectsToOffsets(*AssignObjectsToTensors(aligned, strategy));
}

size_t LowerBound(const std::vector<UsageRecord>& records, size_t alignment) {
  // At equal times a negative change sorts first, so bytes are freed before others are taken.
  std::vector<std::pair<int64_t, int64_t>> changes;
  changes.reserve(2 * records.size());
  for (const UsageRecord& record : records) {
    const auto size = static_cast<int64_t>(AlignUp(record.size, alignment));
    changes.emplace_back(record.first, size);
    changes.emplace_back(int64_t{record.last} + 1, -size);
  }
  std::sort(changes.begin(), changes.end());
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [time, change] : changes) {
    live += change;
    peak = std::max(peak, live);
  }
  return static_cast<size_t>(peak);
}

}  // namespace delcheck
