// The outcome of a run, as data. report.json holds all of it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/cases/case_result.h"
#include "harness/cases/delegate_spec.h"
#include "harness/findings/finding.h"

namespace delcheck {

struct Tally {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t declined = 0;
  int64_t known = 0;
  int64_t not_run = 0;

  void Count(Outcome outcome);
  int64_t claimed() const { return passed + failed + known; }
  int64_t cases() const { return claimed() + declined + not_run; }
};

// What happened when a finding's case ran again, alone, in a fresh worker.
enum class Confirmation { kNotTried, kConfirmed, kNeedsEarlierCases, kIntermittent };

// One finding that stands for all the cases which share its cause.
struct ReportedFinding {
  Finding finding;
  CaseLabel label;                 // Of the case that `finding` describes. Empty for the whole run.
  std::vector<std::string> cases;  // The ids of them all.
  Confirmation confirmation = Confirmation::kNotTried;
  std::string reproducer;  // A folder, relative to the report. May be empty.
  std::string reason;      // The baseline's, for a known finding.

  // What sets its cases apart from those that pass: "stride_w=2 and pad=same". May be empty.
  std::string only_with;
  std::string passing_neighbour;  // The id of the most similar case that passes. May be empty.
  // Every operator that its cases are about, where there are several. `label.op` is then empty.
  std::vector<std::string> operators;
  std::string replay;  // The command that runs the reproducer again. May be empty.
};

// What was asked for.
struct RunSettings {
  DelegateSpec delegate;
  std::string host;
  std::string precision;
  std::vector<std::string> allow;
  std::string level;
  uint64_t seed = 0;
};

struct Report {
  RunSettings settings;
  double seconds = 0;
  bool partial = false;  // The run was interrupted.

  Tally summary;
  std::map<std::string, Tally> suites;
  std::map<std::string, std::map<std::string, Tally>> operators;  // By name, then by type label.

  std::vector<ReportedFinding> findings;  // Errors first, then the most frequent.
  std::vector<ReportedFinding> known_findings;
  std::vector<std::string> stale_entries;         // Baseline lines that no longer fail.
  std::map<std::string, int64_t> not_run_causes;  // With how many cases each.

  void Count(const CaseResult& result);
  bool Passed() const;
};

}  // namespace delcheck
