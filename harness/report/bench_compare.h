// Whether a delegate has become slower, beyond the noise.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/report/bench_report.h"

namespace delcheck {

inline constexpr int kLeastRounds = 3;

// Refuses an earlier run of another host or another kind of machine.
absl::Status CheckComparable(const BenchReport& earlier, const RunSettings& settings,
                             const Provenance& provenance);

// Fills the report's comparison. Returns the workloads that look slower, which more rounds may
// clear.
std::set<std::string> CompareBenches(const BenchReport& earlier, const std::string& path,
                                     BenchReport& report);

}  // namespace delcheck
