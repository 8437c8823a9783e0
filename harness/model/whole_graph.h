// The last stage: the whole graph, for what no part of it shows. A failure is traced to a node by
// cutting the graph short.
#pragma once

#include <cstdint>
#include <string>

#include "harness/model/raw_run.h"

namespace delcheck {

struct WholeVerdict {
  NodeVerdict verdict;
  std::string summary;  // For people.
};

// `raw` is a run of `traced.Whole()`. Outputs beyond the spread of legal rounding are an error
// only if a bound then confirms it at some node, or if the spread is conclusive (see spread.h).
WholeVerdict JudgeWhole(const TracedGraph& traced, const RawRun& raw, uint64_t seed,
                        const ModelBench& bench);

}  // namespace delcheck
