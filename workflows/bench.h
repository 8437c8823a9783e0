// Compile time, latency and memory, with the outputs checked.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "harness/cases/run_config.h"
#include "harness/report/bench_report.h"

namespace delcheck {

struct BenchRequest {
  std::string against;  // An earlier bench.json, or its folder. May be empty.
  int rounds = 7;
};

// Writes bench.json.
absl::StatusOr<BenchReport> Bench(RunConfig config, const BenchRequest& request);

}  // namespace delcheck
