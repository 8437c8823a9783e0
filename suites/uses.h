// What an application does with a network, besides running it once.
#pragma once

#include "suites/suite_builder.h"

namespace delcheck {

// Adds each input set that the graph takes of these: another shape of the same size, one axis of
// size 1 in one input, or longer by one or twice as long in all inputs that share it. The first set
// comes again at the end.
void AddResizes(BuiltGraph& built, Random& random);

// The first run gets a signal that has barely begun.
void AddQuietStart(BuiltGraph& built, Random& random);

// The first output becomes one row, as a classifier reads it.
void Flatten(BuiltGraph& built, Random& random);

}  // namespace delcheck
