// The second stage: a few connected nodes at a time, with the tensors between them hidden, so that
// the delegate may fuse them.
#pragma once

#include <map>
#include <vector>

#include "harness/model/raw_run.h"

namespace delcheck {

// `partitions` holds the nodes that passed alone, each with its partition. Windows of the same
// operators, options and shapes are tried once.
std::vector<NodeVerdict> JudgeWindows(const TracedGraph& traced,
                                      const std::map<int, int>& partitions,
                                      const ModelBench& bench);

}  // namespace delcheck
