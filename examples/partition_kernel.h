#pragma once

#include "interpreter_shim/abi/context.h"

namespace example {

// The kernel that stands in for a partition: a group of claimed nodes that can run as one. It takes
// the delegate's `data_` for a thread pool, or null.
TfLiteRegistration PartitionKernel();

}  // namespace example
