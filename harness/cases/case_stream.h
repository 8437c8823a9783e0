// Cases that may depend on how the earlier ones fared. A fixed suite is one round, and the probe
// and the fuzzer are several.
#pragma once

#include <vector>

#include "harness/cases/case.h"
#include "harness/cases/case_result.h"

namespace delcheck {

struct Round {
  std::vector<PlannedCase> cases;  // In order of value.
  bool is_probe = false;           // The suites' cases will follow.
  // No case starts once the run has spent the first share of its budget, or this round the second.
  double share_by_end = 1;
  double own_share = 1;
};

class CaseStream {
 public:
  virtual ~CaseStream() = default;

  // `answers` line up with the previous round's cases. An empty round ends the stream.
  virtual Round Next(const std::vector<CaseResult>& answers) = 0;
};

}  // namespace delcheck
