// Several reports in, one out.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/report/report.h"

namespace delcheck {

struct StoredReport {
  std::string path;
  Report report;
};

// Fails unless these are all the shards of one run, each once. Sorts them.
absl::Status CheckShards(std::vector<StoredReport>& shards);

// The report of the whole run, from shards that were checked. Reproducers that lie beside their
// report are copied under `out_dir`.
absl::StatusOr<Report> MergeShards(std::vector<StoredReport> shards, const std::string& out_dir);

// What changed since `earlier`: the verdict, the findings, and what is claimed.
Comparison CompareReports(const StoredReport& earlier, const Report& report);

}  // namespace delcheck
