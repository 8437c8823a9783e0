// The last stage: the whole graph, for what no part of it shows. A failure is traced to a node by
// cutting the graph short.
#pragma once

#include <cstdint>
#include <string>

#include "harness/model/trial.h"

namespace delcheck {

struct WholeJudgement {
  Judgement judgement;
  std::string summary;  // For people.
};

// `trial` is a run of `traced.Whole()`. Outputs beyond the spread of legal rounding are an error
// only if a bound then confirms it at some node, or if the spread is conclusive (see spread.h).
WholeJudgement JudgeWhole(const TracedGraph& traced, const Trial& trial, uint64_t seed,
                          Runner& runner);

}  // namespace delcheck
