// Judges a graph that is too deep for worst-case bounds. Where legal rounding could explain a
// plainly wrong output, it cuts the graph by making inner tensors outputs too. No node is taken
// away, so the delegate's partitions stay as deep as they were.

#pragma once

#include <optional>
#include <string>
#include <vector>
#include "harness/cases/case_result.h"
#include "harness/judge/checker.h"
#include "harness/judge/spread.h"

namespace delcheck {

struct DeepVerdict {
  CaseResult result;
  std::optional<Case> cut;         // What shows the finding, if the case itself does not.
  std::vector<Deviation> outputs;  // Of the case itself.
  std::string summary;             // For people.
};

enum class Scrutiny {
  kVerdict,
  kWithLimits,  // Each output gets its limit, even if the verdict does not need that.
  kEveryNode,   // Besides, it is cut at every tensor, however near its outputs are.
};

// For a case whose steps went as they should.
DeepVerdict JudgeDeeply(const Case& test_case, const Observation& observation, Checker& checker,
                        Scrutiny scrutiny = Scrutiny::kVerdict);

// The same case, in which each inner tensor is an output too.
Case WithEveryCut(Case test_case);

// Whether it has more than one node that computes.
bool IsDeep(const Model& model);

}  // namespace delcheck
