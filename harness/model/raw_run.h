// What the stages of a model's check share: running parts of it, and what comes of that.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/case_result.h"
#include "harness/judge/checker.h"
#include "harness/model/traced_graph.h"
#include "harness/report/pictures.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// How a model's check gets its cases run.
struct ModelBench {
  Checker& checker;
  // On all workers. One result for each case.
  std::function<std::vector<CaseResult>(const std::vector<PlannedCase>&)> check_all;
  std::function<void(CaseResult&)> excuse;  // Turns a failure that is known into kKnown.
  int jobs = 1;
  // Tells how many of these things are done.
  std::function<void(size_t done, size_t total, const char* things)> progress = [](size_t, size_t,
                                                                                   const char*) {};
  // Runs a case on the real runtime's own kernels. Null if there is none at hand.
  std::function<Observation(const Case&)> on_real_runtime;

  bool OutOfTime() const { return checker.OutOfTime(); }
  bool falls_back() const { return checker.executor().abilities().falls_back; }
  const Arithmetic& arithmetic() const { return checker.acceptance().arithmetic; }
};

// A run whose values nobody has judged.
struct RawRun {
  // The partition of each claimed node of the primary graph, numbered from 0.
  std::map<int, int> partitions;
  bool claims_any = false;                      // In any subgraph.
  bool claims_hold = false;                     // The runtime did not undo the delegation.
  std::optional<std::map<int, Array>> outputs;  // By tensor. Absent if it did not get that far.
  std::vector<Finding> findings;                // Such as a crash, or a step that failed.
  std::optional<Gap> gap;
  Observation observation;
};

// The outputs are those of the last step.
RawRun RunRaw(const Case& test_case, const ModelBench& bench);

// Only offers the graph to the delegate.
RawRun Offer(Case test_case, const ModelBench& bench);

// The result for a node, a window or the whole graph.
struct NodeVerdict {
  CaseResult result;  // A finding's node and tensor are indices in the user's graph.
  Case evidence;      // What shows the findings, if there are any.
  std::optional<double> error_share;  // See NodeResult.
  std::vector<int> window;            // The nodes that fail together, if there are several.
  std::optional<GraphSketch> sketch;  // The blamed nodes and their neighbours.
};

// The first error, or else a failed step, which on extreme data is only a warning.
const Finding* FirstFailure(const std::vector<Finding>& findings);

// Blames `node` for `finding`, which `evidence` shows. `context` starts the message.
NodeVerdict Blame(const TracedGraph& traced, CaseLabel label, int node, Finding finding,
                  const std::string& context, Case evidence);

// Unjudged if the cause is loose bounds, and else not run.
NodeVerdict NotJudged(CaseLabel label, Gap gap);

// "node 3", "nodes 3, 4", and " of subgraph 2" where that is not the primary one.
std::string NodesText(const TracedGraph& traced, const std::vector<int>& nodes);

// Its options as text, which is the same for composites that are alike.
std::string OptionsKey(const Node& node);

// Holds outputs of one node against its bounds, on the traced inputs.
struct Score {
  std::optional<Finding> finding;
  std::optional<double> error_share;  // Absent if no element can be judged.
  bool is_tight = true;               // A plainly wrong result would not have passed.
};
absl::StatusOr<Score> ScoreNode(const TracedGraph& traced, int node,
                                const std::map<int, Array>& outputs, const Arithmetic& arithmetic);

}  // namespace delcheck
