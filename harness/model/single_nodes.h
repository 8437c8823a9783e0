// The first stage: each claimed node alone, on the inputs that it receives in the model.
#pragma once

#include <map>
#include <vector>

#include "harness/model/trial.h"

namespace delcheck {

// One judgement for each of `claimed`, which ascend.
std::map<int, Judgement> JudgeNodes(const TracedGraph& traced, const std::vector<int>& claimed,
                                    Runner& runner);

}  // namespace delcheck
