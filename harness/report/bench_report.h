// What `bench` measured, as data. bench.json holds all of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/report/report.h"

namespace delcheck {

// Of one instance of the delegate, in a fresh process.
struct BenchRound {
  double compile_seconds = 0;  // To create and apply the delegate, and to allocate.
  double first_run_seconds = 0;
  double median_seconds = 0;  // Of the later runs.
  double fastest_seconds = 0;
  double memory_bytes = 0;  // That the process has gained by the end of the first run.
};

struct BenchSide {
  Outcome outcome = Outcome::kNotRun;
  std::string why;  // Unless it passed or was declined.
  int nodes_on_cpu = 0;
  std::vector<BenchRound> rounds;

  std::vector<double> Values(double BenchRound::* figure) const;
};

struct BenchWorkload {
  std::string id;
  std::string digest;  // Of a user's model. Empty for one of our operators, whose id says all.
  BenchSide delegate;
  BenchSide peer;
};

struct BenchReport {
  RunSettings settings;
  Provenance provenance;
  std::string peer;  // What it is, in words.
  bool peer_is_cpu = true;
  bool cpu_nodes_are_slow = false;  // What a delegate leaves runs on our reference kernels.
  std::vector<BenchWorkload> workloads;
  std::vector<std::string> notes;
  bool partial = false;  // The run was interrupted.
  std::optional<Comparison> comparison;
  bool is_inconclusive = false;  // That comparison lacks the rounds or the workloads.

  // An output was wrong, nothing was claimed, or something got slower.
  bool Failed() const;
  std::optional<std::string> WhyIncomplete() const;
};

// The value that a share of the others lie below. There must be one.
double Quantile(std::vector<double> values, double share);

std::string RenderBenchJson(const BenchReport& report);
absl::StatusOr<BenchReport> ReadBenchReport(const std::string& path);

}  // namespace delcheck
