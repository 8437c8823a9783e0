// Graphs that nobody wrote down: random ones made of layers, and random variations of the
// operators' own cases.
#pragma once

#include "absl/status/statusor.h"
#include "base/random.h"
#include "graphs/operator_case.h"
#include "graphs/topologies.h"

namespace delcheck {

// Up to six of the parts' layers, with random operands, sizes and options. Half of the graphs
// keep the parts' shape, for hardware that takes no other.
absl::StatusOr<BuiltGraph> DrawRandomGraph(const GraphParts& parts, Random& random, int input_sets);

// Whether every node of the primary graph is still valid once the inputs' height or width changes.
bool IsResizable(const Model& model);

// `original` with one of its sizes changed wherever it occurs, or with the options of `sibling`,
// or both. The result may be invalid.
OperatorCase Vary(const OperatorCase& original, const OperatorCase& sibling, Random& random);

// Cuts the graph, exposes or taps what is computed inside it, and renumbers it, each by chance.
void MoveBoundaries(BuiltGraph& built, Random& random);

}  // namespace delcheck
