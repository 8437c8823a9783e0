#include "interpreter_shim/memory/greedy_by_size.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace delcheck {
namespace {

struct Span {
  size_t begin = 0;
  size_t end = 0;
};

// Finds the placed tensors that are live with a given one. It is a binary tree over all tensors
// in order of first use, in which each node knows the latest use among the placed ones below it.
class PlacedTensors {
 public:
  explicit PlacedTensors(const std::vector<UsageRecord>& by_first)
      : records_(by_first), offsets_(by_first.size()), oldest_(by_first.size()) {
    while (leaves_ < by_first.size()) leaves_ *= 2;
    latest_.assign(2 * leaves_, kNonePlaced);
    for (size_t tensor = 0, oldest = 0; tensor < by_first.size(); ++tensor) {
      while (oldest < tensor && by_first[oldest].last < by_first[tensor].first) ++oldest;
      oldest_[tensor] = oldest;
    }
  }

  void Place(size_t tensor, size_t offset) {
    const int last = records_[tensor].last;
    offsets_[tensor] = offset;
    for (size_t node = leaves_ + tensor; node > 0 && latest_[node] < last; node /= 2) {
      latest_[node] = last;
    }
  }

  size_t offset(size_t tensor) const { return offsets_[tensor]; }

  // In order of offset; valid until the next call. The search widens from the tensor's own leaf,
  // so its cost depends on the tensors nearby and not on the depth of the network.
  const std::vector<Span>& LiveWith(size_t tensor) {
    found_.clear();
    for (size_t node = leaves_ + tensor, width = 1; !HoldsAllLiveWith(node, width, tensor);
         node /= 2, width *= 2) {
      Collect(node ^ 1, width, records_[tensor]);
    }
    std::sort(found_.begin(), found_.end(),
              [](const Span& a, const Span& b) { return a.begin < b.begin; });
    return found_;
  }

 private:
  static constexpr int64_t kNonePlaced = std::numeric_limits<int64_t>::min();

  // `width` leaves lie below `node`.
  bool HoldsAllLiveWith(size_t node, size_t width, size_t tensor) const {
    const size_t begin = node * width - leaves_;
    const size_t end = begin + width;
    return begin <= oldest_[tensor] &&
           (end >= records_.size() || records_[end].first > records_[tensor].last);
  }

  void Collect(size_t node, size_t width, const UsageRecord& record) {
    const size_t begin = node * width - leaves_;
    if (latest_[node] < record.first || records_[begin].first > record.last) return;
    if (width == 1) {
      found_.push_back({offsets_[begin], offsets_[begin] + records_[begin].size});
      return;
    }
    Collect(2 * node, width / 2, record);
    Collect(2 * node + 1, width / 2, record);
  }

  const std::vector<UsageRecord>& records_;
  std::vector<size_t> offsets_;
  std::vector<size_t> oldest_;  // The first tensor that is still live when each one starts.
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
    if (!pinned.empty() && pinned[original[tensor]]) continue;
    placed.Place(tensor, TightestGap(placed.LiveWith(tensor), by_first[tensor].size, alignment));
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
