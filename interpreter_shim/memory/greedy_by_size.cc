
#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "interpreter_shim/memory/placement.h"

namespace delcheck {
namespace {

struct Span {
  size_t begin = 0;
  size_t end = 0;
};

// Finds the placed tensors that are live with a given one. The tensors stand in order of first use,
// in groups. A binary tree over the groups knows the latest use among the placed tensors below each
// node. Groups keep the tree small enough for the cache, and are quick to read in sequence.
class PlacedTensors {
 public:
  explicit PlacedTensors(const std::vector<UsageRecord>& by_first) {
    entries_.reserve(by_first.size());
    size_t oldest = 0;
    for (const UsageRecord& record : by_first) {
      while (oldest < entries_.size() && by_first[oldest].last < record.first) ++oldest;
      entries_.push_back({record, kUnplaced, oldest});
    }
    while (leaves_ * kGroup < by_first.size()) leaves_ *= 2;
    latest_.assign(2 * leaves_, std::numeric_limits<int64_t>::min());
  }

  const UsageRecord& record(size_t tensor) const { return entries_[tensor].record; }
  size_t offset(size_t tensor) const { return entries_[tensor].offset; }
  bool contains(size_t tensor) const { return offset(tensor) != kUnplaced; }

  void Place(size_t tensor, size_t offset) {
    const int last = record(tensor).last;
    entries_[tensor].offset = offset;
    for (size_t node = leaves_ + tensor / kGroup; node > 0 && latest_[node] < last; node /= 2) {
      latest_[node] = last;
    }
  }

  // In order of offset; valid until the next call. The search widens from the tensor's own group,
  // so its cost depends on the tensors nearby and not on the depth of the network.
  const std::vector<Span>& LiveWith(size_t tensor) {
    const Entry& wanted = entries_[tensor];
    found_.clear();
    size_t node = leaves_ + tensor / kGroup;
    Collect(node, 1, wanted);
    for (size_t width = 1; !HoldsAllLiveWith(node, width, wanted); node /= 2, width *= 2) {
      Collect(node ^ 1, width, wanted);
    }
    std::sort(found_.begin(), found_.end(),
              [](const Span& a, const Span& b) { return a.begin < b.begin; });
    return found_;
  }

 private:
  static constexpr size_t kGroup = 32;
  static constexpr size_t kUnplaced = std::numeric_limits<size_t>::max();

  struct Entry {
    UsageRecord record;
    size_t offset = kUnplaced;
    size_t oldest = 0;  // The first tensor that is still live when this one starts.
  };

  // `width` groups lie below `node`.
  size_t FirstBelow(size_t node, size_t width) const { return (node * width - leaves_) * kGroup; }

  bool StartsAfter(size_t tensor, const Entry& wanted) const {
    return tensor >= entries_.size() || record(tensor).first > wanted.record.last;
  }

  bool HoldsAllLiveWith(size_t node, size_t width, const Entry& wanted) const {
    const size_t begin = FirstBelow(node, width);
    return begin <= wanted.oldest && StartsAfter(begin + width * kGroup, wanted);
  }

  void Collect(size_t node, size_t width, const Entry& wanted) {
    const size_t begin = FirstBelow(node, width);
    if (latest_[node] < wanted.record.first) return;
    if (width > 1) {
      if (StartsAfter(begin, wanted)) return;
      Collect(2 * node, width / 2, wanted);
      Collect(2 * node + 1, width / 2, wanted);
      return;
    }
    for (size_t tensor = std::max(begin, wanted.oldest);
         tensor < begin + kGroup && !StartsAfter(tensor, wanted); ++tensor) {
      if (!contains(tensor) || record(tensor).last < wanted.record.first) continue;
      found_.push_back({offset(tensor), offset(tensor) + record(tensor).size});
    }
  }

  std::vector<Entry> entries_;
  size_t leaves_ = 1;
  std::vector<int64_t> latest_;
  std::vector<Span> found_;
};

size_t TightestGap(const std::vector<Span>& taken, size_t size, size_t alignment) {
  std::optional<Span> tightest;
  size_t top = 0;
  for (const Span& span : taken) {
    const bool fits = top + size <= span.begin;
    if (fits && (!tightest || span.begin - top < tightest->end - tightest->begin)) {
      tightest = Span{top, span.begin};
    }
    top = std::max(top, AlignUp(span.end, alignment));
  }
  return tightest ? tightest->begin : top;
}

// The records' positions, in order of `key` and then of position. Sorting the keys themselves
// reads memory in sequence, which matters once the records outgrow the cache.
template <typename Key>
std::vector<size_t> Order(const std::vector<UsageRecord>& records, Key key) {
  std::vector<std::pair<int64_t, size_t>> keyed;
  keyed.reserve(records.size());
  for (const UsageRecord& record : records) keyed.emplace_back(key(record), keyed.size());
  std::stable_sort(keyed.begin(), keyed.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<size_t> order;
  order.reserve(records.size());
  for (const auto& entry : keyed) order.push_back(entry.second);
  return order;
}

}  // namespace

OffsetAssignment PlaceLargestFirst(const std::vector<UsageRecord>& records,
                                   const std::vector<std::optional<size_t>>& pinned,
                                   size_t alignment) {
  const std::vector<size_t> original =
      Order(records, [](const UsageRecord& record) { return record.first; });
  std::vector<UsageRecord> by_first;
  by_first.reserve(records.size());
  for (const size_t index : original) by_first.push_back(records[index]);

  PlacedTensors placed(by_first);
  for (size_t tensor = 0; tensor < pinned.size(); ++tensor) {
    if (const auto& offset = pinned[original[tensor]]) placed.Place(tensor, *offset);
  }
  const auto larger = [](const UsageRecord& record) { return -static_cast<int64_t>(record.size); };
  for (const size_t tensor : Order(by_first, larger)) {
    if (placed.contains(tensor)) continue;
    placed.Place(tensor,
                 TightestGap(placed.LiveWith(tensor), placed.record(tensor).size, alignment));
  }

  OffsetAssignment result;
  result.offsets.resize(records.size());
  for (size_t tensor = 0; tensor < records.size(); ++tensor) {
    result.offsets[original[tensor]] = placed.offset(tensor);
    result.total_size = std::max(result.total_size, placed.offset(tensor) + by_first[tensor].size);
  }
  return result;
}

}  // namespace delcheck
