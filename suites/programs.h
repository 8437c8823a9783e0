// What the suites share that make their graphs from programs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graphs/blocks/library.h"
#include "suites/suite_builder.h"

namespace delcheck {

// The operators that a delegate claims in one type, the most common first.
struct ClaimedOperators {
  TfLiteType type = kTfLiteFloat32;
  OperatorList ops;
  size_t rank = 0;                 // Of the type, among those that are claimed.
  bool needs_round_sizes = false;  // For some of them, at least.

  bool is_quantized() const { return type != kTfLiteFloat32; }
};

// For each type that has any, in the order float32, int8, uint8, int16.
std::vector<ClaimedOperators> ClaimedOperatorsOf(const Profile& profile);

// Whether most real models have it, so that it is worth the cases that cost most.
bool IsCommon(TfLiteBuiltinOperator op);

// Applies the delegate and runs it that often, with the first two input sets in no regular order.
std::vector<Step> ManyRuns(size_t runs);

// Its name is the type, the first few of `ops`, and `label`. Of up to `drafts` programs it takes
// the one that needs the fewest nodes to make operands fit.
PlannedGraph ProgramGraph(const SuiteRequest& request, TfLiteType type, const OperatorList& ops,
                          const std::string& label, std::function<Program(Random&)> write,
                          int input_sets = 1, int drafts = 1);

}  // namespace delcheck
