// GoogleMock matchers for a delegate's own memory planner.
//
//   const OffsetAssignment plan = MyPlanner(records);
//   EXPECT_THAT(plan, IsValidPlanFor(records, /*alignment=*/64));
//   EXPECT_THAT(plan, IsTightPlanFor(records, /*percent=*/5, /*alignment=*/64));
#pragma once

#include <cstddef>
#include <optional>
#include <ostream>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "interpreter_shim/memory/plan_check.h"
#include "interpreter_shim/memory/strategies.h"

namespace delcheck {

inline void PrintTo(const OffsetAssignment& plan, std::ostream* out) {
  *out << plan.total_size << " bytes with offsets " << ::testing::PrintToString(plan.offsets);
}

class PlanMatcher {
 public:
  using is_gtest_matcher = void;

  PlanMatcher(std::vector<UsageRecord> records, size_t alignment, std::optional<double> percent)
      : records_(std::move(records)), alignment_(alignment), percent_(percent) {}

  bool MatchAndExplain(const OffsetAssignment& plan, std::ostream* explanation) const {
    const PlanCheck check = CheckPlan(records_, plan, alignment_);
    if (explanation != nullptr) *explanation << "which is " << Describe(check);
    return check.valid() &&
           (!percent_ || PercentAboveBound(check.total_size, check.lower_bound) <= *percent_);
  }

  void DescribeTo(std::ostream* out) const { DescribePlan(*out << "is "); }
  void DescribeNegationTo(std::ostream* out) const { DescribePlan(*out << "is not "); }

 private:
  void DescribePlan(std::ostream& out) const {
    out << "a valid plan for " << records_.size() << " tensors, aligned to " << alignment_;
    if (percent_) out << " and at most " << *percent_ << "% above the lower bound";
  }

  std::vector<UsageRecord> records_;
  size_t alignment_;
  std::optional<double> percent_;
};

// Every tensor is aligned and inside the arena, and shares no byte with one that is live with it.
inline PlanMatcher IsValidPlanFor(std::vector<UsageRecord> records, size_t alignment = 1) {
  return {std::move(records), alignment, std::nullopt};
}

// Valid, and at most `percent` above the lower bound.
inline PlanMatcher IsTightPlanFor(std::vector<UsageRecord> records, double percent,
                                  size_t alignment = 1) {
  return {std::move(records), alignment, percent};
}

}  // namespace delcheck
