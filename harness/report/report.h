// The outcome of a run, as data. report.json holds all of it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/case_result.h"
#include "harness/cases/delegate_spec.h"
#include "harness/cases/finding.h"
#include "harness/report/pictures.h"
#include "harness/report/provenance.h"

namespace delcheck {

// What happened when a finding's case ran again, alone, in a fresh worker.
enum class Confirmation { kNotTried, kConfirmed, kNeedsEarlierCases, kIntermittent };

// One finding that stands for all the cases which share its cause.
struct ReportedFinding {
  Finding finding = {};
  CaseLabel label;                 // Of the case that `finding` describes. Empty for the whole run.
  std::vector<std::string> cases;  // The ids of them all.
  Confirmation confirmation = Confirmation::kNotTried;
  std::optional<bool> shows_on_second_host;  // Absent unless it ran there.
  std::string reproducer;                    // A folder, relative to the report. May be empty.
  std::string reason;                        // The baseline's, for a known finding.

  // What sets its cases apart from those that pass: "stride_w=2 and pad=same". May be empty.
  std::string only_with;
  std::string passing_neighbour;  // The id of the most similar case that passes. May be empty.
  // Every operator that its cases are about, where there are several. `label.op` is then empty.
  std::vector<std::string> operators;
  std::string replay;  // The command that runs the reproducer again. May be empty.
  // For a user's model or case: whether the reproducer has any of its weights or inputs.
  std::optional<bool> holds_user_data;

  std::optional<GraphSketch> graph;
  std::optional<ErrorMap> error_map;

  bool is_of_users_model() const {
    return holds_user_data.has_value() && label.origin != Origin::kCaseFolder;
  }
};

// One node of a user's model.
struct NodeResult {
  int index = 0;
  std::string op;
  std::optional<int> partition;  // From 0. Absent on the CPU.
  Outcome outcome = Outcome::kNotRun;
  // Why it was declined or not checked: the delegate's own log line, or our reason.
  std::string reason;
  // Its worst error, as a share of its bound: above 1 is wrong. Absent where it was not judged.
  std::optional<double> error_share;
};

// One output of a whole graph. Distances are root mean squares, in real numbers.
struct OutputResult {
  int index = 0;
  int tensor = 0;
  double error = 0;
  double limit = 0;  // What legal rounding explains. May be infinite.
  std::optional<double> cosine;
  std::optional<bool> same_top;  // For a vector of scores.
};

// One output over the samples of a dataset.
struct DatasetOutput {
  int index = 0;
  int tensor = 0;
  std::vector<double> errors;  // By sample. Root mean squares, in real numbers.
  std::optional<double> least_cosine;
  std::optional<int> same_top;  // For a vector of scores: in how many samples.
};

struct DatasetResult {
  std::string path;
  std::vector<std::string> samples;  // Those that gave outputs.
  std::string worst;                 // The nodes' results are for this one.
  std::vector<DatasetOutput> outputs;
};

// One graph of a user's model.
struct ModelResult {
  std::string file;
  std::vector<NodeResult> nodes;
  int subgraph = 0;
  std::string title;  // Its signature or its name.
  std::string whole;  // How it fared as a whole, in words. Empty if nothing was claimed.
  std::vector<OutputResult> outputs;
  std::string decomposes;  // The composite, if it is a decomposition.
  std::string steps;       // How it fared under --steps.
  std::optional<DatasetResult> dataset;

  // A decoder has hundreds of decompositions, and only these are worth showing.
  bool IsNotable() const;
};

// How one line of a baseline fared. It holds while at least `needed` of the cases that it matches
// fail, or for a claim, are claimed.
struct EntryTally {
  int line = 0;
  std::string entry;  // Its rule and pattern.
  bool is_claim = false;
  int64_t needed = 0;
  int64_t matched = 0;  // With those that a filter, the shard or the budget left out.
  int64_t reached = 0;
  int64_t hits = 0;
  std::string lost_case;  // One that is no longer claimed, if the line records which were.
};

// How a run differs from an earlier one, a sentence for each change.
struct Comparison {
  std::string against;  // The earlier report's file.
  std::vector<std::string> worse;
  std::vector<std::string> better;
  std::vector<std::string> settings;  // Those that differ, which may explain the rest.
};

// The cases that went unchecked for one reason.
struct ReportedGap {
  Gap gap;  // With the first one's example.
  int64_t count = 0;
  Outcome outcome = Outcome::kNotRun;
  std::string reason;              // The baseline's, if that accepts them.
  std::vector<std::string> cases;  // The first ids.
  // What they are about: "ADD/int8", a suite, or the id of a user's case.
  std::vector<std::string> subjects;
};

// Where the delegate's claims of one operator and type end.
struct ClaimLimits {
  std::vector<std::string> sizes;     // Exact: "kernel height above 5".
  std::vector<std::string> inferred;  // What declined cases have and claimed ones lack.
  int64_t unexplained = 0;            // Declined cases that have none of those.
};

// What was asked for.
struct RunSettings {
  DelegateSpec delegate;
  std::string host;
  std::string precision;
  std::vector<std::string> allow;
  std::string level;
  uint64_t seed = 0;
  std::vector<std::string> ops;        // Each of them must be claimed.
  std::vector<std::string> selection;  // The other flags that decide, as "--suite numeric".
  int shard = 1;
  int shards = 1;
  bool warnings_are_errors = false;

  // All but which shard it is, as "--seed 1". Runs whose lines differ are not one run.
  std::vector<std::string> Lines() const;
};

struct Report {
  RunSettings settings;
  // Digests of the libraries that the workers loaded, and of the user's files, by their paths.
  std::map<std::string, std::string> contents;
  double seconds = 0;
  bool partial = false;  // The run was interrupted.

  Tally summary;
  std::map<std::string, Tally> suites;
  std::map<std::string, std::map<std::string, Tally>> operators;  // By name, then by type label.

  std::vector<ReportedFinding> findings;  // Errors first, then the most frequent.
  std::vector<ReportedFinding> known_findings;
  std::vector<ReportedGap> gaps;
  std::vector<std::string> notes;  // What is worth knowing, and changes no verdict.
  std::vector<ModelResult> models;

  // Where the baseline no longer holds, a sentence for each line. Any of them fails the run.
  std::vector<std::string> stale_entries;
  std::vector<std::string> lost_claims;
  std::vector<std::string> grown_errors;
  // Kept by a shard, since some lines can only be judged when all shards are merged.
  std::vector<EntryTally> entry_tallies;
  std::string baseline_update;  // What --update-baseline did, if it wrote the file.

  std::optional<Comparison> comparison;

  Provenance provenance;
  std::map<std::string, std::map<std::string, ClaimLimits>> limits;  // As `operators`.
  // Whether each case that limits follow from was claimed. Only a shard keeps them, for the merge.
  std::map<std::string, bool> offers;

  // `reason` is the baseline's, if that accepts the result's gap.
  void Count(const CaseResult& result, const std::string& reason = "");
  void AddGap(const ReportedGap& more);
  bool BaselineHolds() const;
  // No error was found. A run that is not complete is no pass all the same.
  bool FoundNoError() const;
  // What could have been checked and was not, if anything.
  std::optional<std::string> WhyIncomplete() const;
  bool Passed() const { return FoundNoError() && !WhyIncomplete(); }
};

}  // namespace delcheck
