#include "interpreter_shim/memory/plan_check.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace delcheck {
namespace {

// Sweeps through time with the live tensors in order of offset. They are apart, so a newcomer
// overlaps one of them only if it overlaps the last that starts below its own end.
std::vector<std::pair<size_t, size_t>> FindOverlaps(const std::vector<UsageRecord>& records,
                                                    const std::vector<size_t>& offsets,
                                                    const std::vector<size_t>& tensors) {
  std::vector<std::tuple<int, bool, size_t>> events;  // The time, whether it ends, the tensor.
  for (const size_t tensor : tensors) {
    events.emplace_back(records[tensor].first, false, tensor);
    events.emplace_back(records[tensor].last, true, tensor);
  }
  std::sort(events.begin(), events.end());

  std::vector<std::pair<size_t, size_t>> overlaps;
  std::map<size_t, size_t> live;
  for (const auto& [time, ends, tensor] : events) {
    const size_t offset = offsets[tensor];
    if (ends) {
      const auto entry = live.find(offset);
      if (entry != live.end() && entry->second == tensor) live.erase(entry);
      continue;
    }
    const auto above = live.lower_bound(offset + records[tensor].size);
    const size_t below = above == live.begin() ? tensor : std::prev(above)->second;
    if (below != tensor && offsets[below] + records[below].size > offset) {
      overlaps.emplace_back(below, tensor);
    } else {
      live.emplace(offset, tensor);
    }
  }
  return overlaps;
}

}  // namespace

PlanCheck CheckPlan(const std::vector<UsageRecord>& records, const OffsetAssignment& plan,
                    size_t alignment, const std::vector<std::string>& names) {
  PlanCheck check{{}, plan.total_size, LowerBound(records, alignment)};
  const auto add = [&](PlanFault::Kind kind, const auto&... words) {
    check.faults.push_back({kind, absl::StrCat(words...)});
  };
  if (plan.offsets.size() != records.size()) {
    add(PlanFault::Kind::kWrongCount, "there are ", plan.offsets.size(), " offsets for ",
        records.size(), " tensors");
    return check;
  }
  const auto describe = [&](size_t tensor) {
    const UsageRecord& record = records[tensor];
    return absl::StrFormat("%s (%d bytes at offset %d, live from %d through %d)",
                           names.empty() ? absl::StrCat("tensor ", tensor) : names[tensor],
                           record.size, plan.offsets[tensor], record.first, record.last);
  };

  std::vector<size_t> inside;
  for (size_t tensor = 0; tensor < records.size(); ++tensor) {
    const size_t offset = plan.offsets[tensor];
    if (records[tensor].size == 0) continue;
    if (offset % alignment != 0) {
      add(PlanFault::Kind::kMisaligned, describe(tensor), " is not aligned to ", alignment);
    }
    if (offset > plan.total_size || records[tensor].size > plan.total_size - offset) {
      add(PlanFault::Kind::kPastTheEnd, describe(tensor), " ends past the arena");
    } else {
      inside.push_back(tensor);
    }
  }
  for (const auto& [earlier, later] : FindOverlaps(records, plan.offsets, inside)) {
    add(PlanFault::Kind::kOverlap, describe(later), " overlaps ", describe(earlier));
  }
  return check;
}

double PercentAboveBound(size_t total_size, size_t lower_bound) {
  if (total_size <= lower_bound) return 0;
  return 100 * static_cast<double>(total_size - lower_bound) /
         static_cast<double>(std::max<size_t>(lower_bound, 1));
}

std::string Describe(const PlanCheck& check) {
  if (check.valid()) {
    return absl::StrFormat("valid: %d bytes, %.1f%% above the lower bound of %d", check.total_size,
                           PercentAboveBound(check.total_size, check.lower_bound),
                           check.lower_bound);
  }
  constexpr size_t kMostFaultsShown = 10;
  const size_t shown = std::min(check.faults.size(), kMostFaultsShown);
  std::string text = "not valid:";
  for (size_t i = 0; i < shown; ++i) absl::StrAppend(&text, "\n  ", check.faults[i].message);
  if (shown < check.faults.size()) {
    absl::StrAppend(&text, "\n  and ", check.faults.size() - shown, " more");
  }
  return text;
}

}  // namespace delcheck
