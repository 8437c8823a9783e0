// Checks any memory plan, ours or a delegate's own. testing/plan_matchers.h wraps it for tests.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "interpreter_shim/memory/strategies.h"

namespace delcheck {

struct PlanFault {
  enum class Kind {
    kWrongCount,  // There is not one offset for each record.
    kMisaligned,
    kPastTheEnd,
    kOverlap,
  };

  Kind kind = Kind::kOverlap;
  std::string message;  // Names the tensors, their bytes and their nodes.
};

struct PlanCheck {
  // Not every overlapping pair: a tensor that runs into another is reported once and set aside.
  std::vector<PlanFault> faults;
  size_t total_size = 0;
  size_t lower_bound = 0;  // With each size rounded up to the alignment.

  bool valid() const { return faults.empty(); }
};

// Takes O(n log n). Messages use `names`, one for each record, or else "tensor 0", "tensor 1", ...
PlanCheck CheckPlan(const std::vector<UsageRecord>& records, const OffsetAssignment& plan,
                    size_t alignment = 1, const std::vector<std::string>& names = {});

// 0 for a size at or below the bound.
double PercentAboveBound(size_t total_size, size_t lower_bound);

// The size of a valid plan beside the bound, or the first few faults, one a line.
std::string Describe(const PlanCheck& check);

}  // namespace delcheck
