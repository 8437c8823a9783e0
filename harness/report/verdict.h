// The parts of a verdict that need a whole run, and so must be judged again when shards are merged.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "harness/report/report.h"

namespace delcheck {

// How many hits the entry lacks, even if every case that was not reached would have been one.
int64_t Shortfall(const EntryTally& tally);

// Turns `entry_tallies` into `stale_entries` and `lost_claims`. Only a shard keeps the tallies.
void JudgeEntries(Report& report);

void AddNothingClaimed(const std::string& op, const std::string& message, Report& report);

// A run that checked nothing must not pass: adds claim.nothing, unless it is incomplete.
void RequireClaims(Report& report);

}  // namespace delcheck
