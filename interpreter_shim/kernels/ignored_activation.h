// A file may fuse TANH or SIGN_BIT into an operator whose real kernel only knows clamps, and so
// ignores them. The reference does too, and a delegate may do either.
#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// kTfLiteActNone if the call has no such activation.
TfLiteFusedActivation IgnoredActivation(const Call& call);

// Runs the kernel without the activation. The errors then reach the activated values.
absl::Status ComputeIgnoringActivation(const Kernel& kernel, const Call& call,
                                       std::vector<Result>& results);

}  // namespace delcheck
