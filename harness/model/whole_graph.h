// The last stage: the whole graph, for what no part of it shows. A crash or a refusal is traced
// to a node by cutting the graph short.
#pragma once

#include <string>
#include <vector>

#include "harness/model/raw_run.h"
#include "harness/report/report.h"

namespace delcheck {

struct WholeVerdict {
  NodeVerdict verdict;
  std::string summary;  // For people.
  std::vector<OutputResult> outputs;
};

// `raw` is a run of `traced.Whole()`.
WholeVerdict JudgeWhole(const TracedGraph& traced, const RawRun& raw, const ModelBench& bench);

}  // namespace delcheck
