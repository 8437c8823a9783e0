// The stages of a model's check, each in a file of its own.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/model/dataset.h"
#include "harness/model/raw_run.h"
#include "harness/report/report.h"

namespace delcheck {

// The first stage: each claimed node alone, on the inputs that it receives in the model. One
// judgement for each of `claimed`, which ascend.
std::map<int, NodeVerdict> JudgeNodes(const TracedGraph& traced, const std::vector<int>& claimed,
                                      const ModelBench& bench);

// The second stage: a few connected nodes at a time, with the tensors between them hidden, so that
// the delegate may fuse them.
// `partitions` holds the nodes that passed alone, each with its partition. Windows of the same
// operators, options and shapes are tried once: `forms` has those of the model so far.
std::vector<NodeVerdict> JudgeWindows(const TracedGraph& traced,
                                      const std::map<int, int>& partitions, const ModelBench& bench,
                                      std::set<std::string>& forms);

struct WholeVerdict {
  NodeVerdict verdict;
  std::string summary;  // For people.
  std::vector<OutputResult> outputs;
};

// The last stage: the whole graph, for what no part of it shows. A crash or a refusal is traced
// to a node by cutting the graph short.
// `raw` is a run of `traced.Whole()`.
WholeVerdict JudgeWhole(const TracedGraph& traced, const RawRun& raw, const ModelBench& bench);

// The same for a sequence of runs, with each node held to its bounds in each. It names the first
// run that goes wrong.
WholeVerdict JudgeSequence(const TracedGraph& traced, const Sequence& sequence,
                           const ModelBench& bench);

struct DatasetScan {
  DatasetResult result;
  int worst = 0;  // The sample.
  // For each node that left its bounds, or -1 for a run that failed: the samples with which it did.
  std::map<int, Sequence> suspects;
  std::optional<Gap> gap;
};

// Runs every sample. Fails if the reference kernels refuse one.
absl::StatusOr<DatasetScan> ScanDataset(const TracedGraph& traced, const Dataset& dataset,
                                        const ModelBench& bench);

// Why the delegate left nodes on the CPU: in its own words, and by experiment.
// A reason for each of `declined`, which may be empty. `log` is of the whole graph's run. Variants
// are offered once for each kind of node.
std::map<int, std::string> ExplainDeclined(const TracedGraph& traced,
                                           const std::vector<int>& declined, const std::string& log,
                                           const ModelBench& bench);

// The first line of `log` that speaks of each node, as in "node #12" or "op 12".
std::map<int, std::string> LinesByNode(const std::string& log);

}  // namespace delcheck
