// Random cases until the time is up.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"
#include "harness/report/report.h"

namespace delcheck {

// `seconds` are for the cases: probing comes before, and reduction after.
//
// Runs fuzz/SEED/0, fuzz/SEED/1, ... and reports as CheckDelegate does. So that memory does not
// grow with the time, the summary counts every case, but a finding lists only its first ones.
//
// A baseline entry covers a case if it matches the case's id, the id of the numeric case that it
// varies, or "fuzz/SEED/N/OPERATOR/type" for the operator at fault. Where no one node is, each
// operator of the graph gives a name, with "graph" for the type. No entry is found stale.
absl::StatusOr<Report> Fuzz(const RunConfig& config, double seconds);

}  // namespace delcheck
