// Rewrites that put a sample's graph under control flow or behind a variable.
#pragma once

#include "graphs/graph_builder.h"

namespace delcheck {

// Moves a node of the primary graph where no delegate can claim it: into an IF whose branch is a
// validation subgraph, which the runtime never offers to delegates. Node indices do not change.
void KeepOnCpu(Model& model, int node);

// The graph becomes both branches of an IF. A new last input picks each in turn.
void WrapInIf(Sample& sample);

// The graph becomes the body of a WHILE that feeds its first output back to its first input, twice.
// The two need one shape, and the output's producer must accept the input's quantization.
void WrapInWhile(Sample& sample);

// Whoever read `tensor` now reads what a WHILE, which counts to two, has passed on.
void InsertLoopAfter(Sample& sample, int tensor);

// The graph reads, in place of its first input, a resource variable that holds that input's value
// in the run before. CALL_ONCE gives the variable its first value.
void DelayThroughVariable(Sample& sample);

// The last input's readers get a resource variable instead, which then takes a result of that
// input's format, as a streaming model's state does. With `is_reset`, each run first stores the
// input.
void CarryThroughVariable(Sample& sample, bool is_reset);

}  // namespace delcheck
