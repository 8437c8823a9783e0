#include "interpreter_shim/memory/greedy_by_size.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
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
      : records_(by_first), spans_(by_first.size()) {
    while (leaves_ < by_first.size()) leaves_ *= 2;
    latest_.assign(2 * leaves_, std::numeric_limits<int64_t>::min());
  }

  void Place(size_t tensor, size_t offset) {
    const UsageRecord& record = records_[tensor];
    spans_[tensor] = {offset, offset + record.size};
    for (size_t node = leaves_ + tensor; node > 0 && latest_[node] < record.last; node /= 2) {
      latest_[node] = record.last;
    }
  }

  // In order of offset; valid until the next call. Climbing from the tensor's own leaf skips
  // most subtrees at a glance.
  const std::vector<Span>& LiveWith(size_t tensor) {
    found_.clear();
    for (size_t node = leaves_ + tensor, width = 1; node > 1; node /= 2, width *= 2) {
      Collect(node ^ 1, width, records_[tensor]);
    }
    std::sort(found_.begin(), found_.end(),
              [](const Span& a, const Span& b) { return a.begin < b.begin; });
    return found_;
  }

 private:
  // `width` leaves lie below `node`.
  void Collect(size_t node, size_t width, const UsageRecord& record) {
    const size_t leftmost = node * width - leaves_;
    if (latest_[node] < record.first || records_[leftmost].first > record.last) return;
    if (width == 1) {
      found_.push_back(spans_[leftmost]);
      return;
    }
    Collect(2 * node, width / 2, record);
    Collect(2 * node + 1, width / 2, record);
  }

  const std::vector<UsageRecord>& records_;
  std::vector<Span> spans_;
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

// The numbers 0 to count - 1, with equals left in order.
template <typename Less>
std::vector<size_t> SortedIndices(size_t count, Less less) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  std::stable_sort(indices.begin(), indices.end(), less);
  return indices;
}

}  // namespace

OffsetAssignment PlaceLargestFirst(const std::vector<UsageRecord>& records,
                                   const std::vector<std::optional<size_t>>& pinned,
                                   size_t alignment) {
  const std::vector<size_t> original = SortedIndices(
      records.size(), [&](size_t a, size_t b) { return records[a].first < records[b].first; });
  std::vector<UsageRecord> by_first;
  by_first.reserve(records.size());
  for (const size_t index : original) by_first.push_back(records[index]);

  OffsetAssignment result;
  result.offsets.resize(records.size());
  PlacedTensors placed(by_first);
  const auto place = [&](size_t tensor, size_t offset) {
    placed.Place(tensor, offset);
    result.offsets[original[tensor]] = offset;
    result.total_size = std::max(result.total_size, offset + by_first[tensor].size);
  };

  for (size_t tensor = 0; tensor < pinned.size(); ++tensor) {
    if (const auto& offset = pinned[original[tensor]]) place(tensor, *offset);
  }
  const auto larger = [&](size_t a, size_t b) { return by_first[a].size > by_first[b].size; };
  for (const size_t tensor : SortedIndices(records.size(), larger)) {
    if (!pinned.empty() && pinned[original[tensor]]) continue;
    place(tensor, TightestGap(placed.LiveWith(tensor), by_first[tensor].size, alignment));
  }
  return result;
}

}  // namespace delcheck
