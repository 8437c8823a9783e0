#pragma once

#include "host.h"

namespace example {

// Whether to claim the node. A claim is a promise: a declined node merely runs on the CPU, but one
// that fails later costs the whole model its delegates.
bool CanRun(const TfLiteContext& context, const Node& node);

}  // namespace example
