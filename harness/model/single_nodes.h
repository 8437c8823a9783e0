// The first stage: each claimed node alone, on the inputs that it receives in the model.
#pragma once

#include <map>
#include <vector>

#include "harness/model/raw_run.h"

namespace delcheck {

// One judgement for each of `claimed`, which ascend.
std::map<int, NodeVerdict> JudgeNodes(const TracedGraph& traced, const std::vector<int>& claimed,
                                      const ModelBench& bench);

}  // namespace delcheck
