#include "interpreter_shim/memory/shared_objects.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <utility>

#include "base/invalid_input.h"

namespace delcheck {
namespace {

constexpr size_t kNone = std::numeric_limits<size_t>::max();

// The one walk behind every strategy: tensors take objects in order of first use. The strategy is
// its `pool`, which is told of each object that falls free and asked for one for each tensor.
template <typename Record, typename Pool>
auto Share(const std::vector<Record>& records, Pool pool) {
  std::vector<size_t> order(records.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return records[a].first < records[b].first; });

  ObjectAssignment<decltype(Record::size)> result;
  result.object_ids.resize(records.size());
  using Lease = std::pair<int, size_t>;  // The last node, and the tensor.
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
  for (const size_t tensor : order) {
    const Record& record = records[tensor];
    for (; !leases.empty() && leases.top().first < record.first; leases.pop()) {
      const size_t holder = leases.top().second;
      const size_t object = result.object_ids[holder];
      pool.Put(object, result.object_sizes[object], holder);
    }
    const size_t object = pool.Take(record.size, tensor).value_or(result.object_sizes.size());
    if (object == result.object_sizes.size()) result.object_sizes.push_back(record.size);
    result.object_sizes[object] = std::max(result.object_sizes[object], record.size);
    result.object_ids[tensor] = object;
    leases.emplace(record.last, tensor);
  }
  return result;
}

template <typename Record>
auto OneObjectEach(const std::vector<Record>& records) {
  ObjectAssignment<decltype(Record::size)> result;
  for (const Record& record : records) {
    result.object_ids.push_back(result.object_sizes.size());
    result.object_sizes.push_back(record.size);
  }
  return result;
}

// Offers the object of exactly the same size that was freed last.
template <typename Size>
class EqualSizePool {
 public:
  void Put(size_t object, const Size& size, size_t /*holder*/) { free_[size].push_back(object); }

  std::optional<size_t> Take(const Size& size, size_t /*tensor*/) {
    std::vector<size_t>& objects = free_[size];
    if (objects.empty()) return std::nullopt;
    const size_t object = objects.back();
    objects.pop_back();
    return object;
  }

 private:
  std::map<Size, std::vector<size_t>> free_;
};

// Offers the smallest object that is large enough, or else the largest.
class ClosestSizePool {
 public:
  void Put(size_t object, size_t size, size_t /*holder*/) { free_.emplace(size, object); }

  std::optional<size_t> Take(size_t size, size_t /*tensor*/) {
    if (free_.empty()) return std::nullopt;
    const auto fit = free_.lower_bound({size, 0});
    return free_.extract(fit == free_.end() ? std::prev(fit) : fit).value().second;
  }

 private:
  std::set<std::pair<size_t, size_t>> free_;  // Size and object.
};

// Matches each tensor with at most one donor: an earlier tensor whose object it takes over. That
// saves the smaller of their sizes, so the flow of least cost is the matching that saves most.
// Heirs join one at a time along a shortest augmenting path, which prices keep non-negative.
class DonorMatching {
 public:
  explicit DonorMatching(const std::vector<UsageRecord>& records)
      : records_(records), heir_of_(records.size(), kNone), price_(records.size(), 0) {
    for (size_t heir = 0; heir < records.size(); ++heir) Add(heir);
  }

  void Put(size_t object, size_t /*size*/, size_t holder) {
    if (Saving(holder, heir_of_[holder]) > 0) inheritance_[heir_of_[holder]] = object;
  }

  std::optional<size_t> Take(size_t /*size*/, size_t tensor) const {
    const auto found = inheritance_.find(tensor);
    if (found == inheritance_.end()) return std::nullopt;
    return found->second;
  }

 private:
  // A pair that saves nothing stands for a new object.
  int64_t Saving(size_t donor, size_t heir) const {
    if (records_[donor].last >= records_[heir].first) return 0;
    return static_cast<int64_t>(std::min(records_[donor].size, records_[heir].size));
  }

  int64_t Cost(size_t donor, size_t heir) const { return price_[donor] - Saving(donor, heir); }

  void Add(size_t newcomer) {
    const size_t count = records_.size();
    std::vector<int64_t> distance(count);
    std::vector<size_t> previous(count, kNone);
    std::vector<size_t> open(count);
    std::iota(open.begin(), open.end(), 0);
    for (const size_t donor : open) distance[donor] = Cost(donor, newcomer);

    // Among equals a free donor comes first, since it ends the search.
    const auto nearer = [&](size_t a, size_t b) {
      if (distance[a] != distance[b]) return distance[a] < distance[b];
      return heir_of_[a] == kNone && heir_of_[b] != kNone;
    };
    std::vector<size_t> settled;
    while (true) {
      std::iter_swap(std::min_element(open.begin(), open.end(), nearer), open.end() - 1);
      const size_t via = settled.emplace_back(open.back());
      open.pop_back();
      const size_t heir = heir_of_[via];
      if (heir == kNone) break;
      const int64_t base = distance[via] - Cost(via, heir);
      for (const size_t donor : open) {
        if (base + Cost(donor, heir) >= distance[donor]) continue;
        distance[donor] = base + Cost(donor, heir);
        previous[donor] = via;
      }
    }

    const size_t end = settled.back();
    for (const size_t donor : settled) price_[donor] += distance[end] - distance[donor];
    for (size_t donor = end; donor != kNone; donor = previous[donor]) {
      heir_of_[donor] = previous[donor] == kNone ? newcomer : heir_of_[previous[donor]];
    }
  }

  const std::vector<UsageRecord>& records_;
  std::vector<size_t> heir_of_;
  std::vector<int64_t> price_;
  std::map<size_t, size_t> inheritance_;  // The object that each heir gets.
};

}  // namespace

absl::StatusOr<ObjectAssignment<size_t>> AssignObjectsToTensors(
    const std::vector<UsageRecord>& records, MemoryStrategy strategy) {
  switch (strategy) {
    case MemoryStrategy::kNaive:
      return OneObjectEach(records);
    case MemoryStrategy::kEquality:
      return Share(records, EqualSizePool<size_t>());
    case MemoryStrategy::kGreedy:
      return Share(records, ClosestSizePool());
    case MemoryStrategy::kMinCostFlow:
      return Share(records, DonorMatching(records));
    default:
      return InvalidInput(StrategyName(strategy), " assigns offsets, not shared objects");
  }
}

absl::StatusOr<ObjectAssignment<Shape>> AssignObjectsToTensors(
    const std::vector<ShapeUsageRecord>& records, MemoryStrategy strategy) {
  if (strategy == MemoryStrategy::kNaive) return OneObjectEach(records);
  if (strategy == MemoryStrategy::kEquality) return Share(records, EqualSizePool<Shape>());
  return InvalidInput(StrategyName(strategy), " needs sizes in bytes, not shapes");
}

OffsetAssignment ObjectsToOffsets(const ObjectAssignment<size_t>& objects) {
  OffsetAssignment result;
  std::vector<size_t> starts;
  for (const size_t size : objects.object_sizes) {
    starts.push_back(result.total_size);
    result.total_size += size;
  }
  for (const size_t object : objects.object_ids) result.offsets.push_back(starts[object]);
  return result;
}

}  // namespace delcheck
