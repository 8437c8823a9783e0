// Holds a baseline against the results of a run, and brings it up to date with them.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "harness/report/baseline.h"
#include "harness/report/report.h"

namespace delcheck {

// What a run did not look at. An entry is never blamed for that.
struct Coverage {
  Level level = Level::kStandard;
  std::vector<std::string> left_out;  // Cases that were planned, and dropped by a filter or shard.
  bool all_suites = true;
  bool all_operators = true;
  bool warnings_count = false;  // They fail the run, and so get entries too.
  // The ids of the numeric suite at any level, for the claims that were recorded at another.
  std::function<std::vector<std::string>(Level)> ids_at;
  std::set<std::string> edges;  // The cases at the last size that is claimed.
};

// Fills the report's stale entries, lost claims and grown errors, and a shard's entry tallies.
void ReviewBaseline(const Baseline& baseline, const std::vector<CaseResult>& results,
                    const Coverage& coverage, Report& report);

struct BaselineUpdate {
  std::string text;
  int added = 0;
  int changed = 0;
  int removed = 0;
};

// A baseline that the same results pass. Lines that need no change stay as they are, byte for byte.
BaselineUpdate UpdateBaseline(const Baseline& baseline, const std::vector<CaseResult>& results,
                              const Coverage& coverage);

}  // namespace delcheck
