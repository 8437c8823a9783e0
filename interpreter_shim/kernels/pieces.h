// Computing a call whose large inputs are still stored. As doubles, weights take up to 32 times
// their bytes, so a product gets some of its channels at a time, and a lookup only the rows it
// reads.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Elements. A larger tensor stays stored.
inline constexpr int64_t kMostDecodedAtOnce = 1 << 18;

bool HasStoredInput(const Call& call);

// The input that is never decoded whole, or -1.
int InputInPieces(const Call& call);

// As Compute. `on_decoded` may change each part before the kernel reads it, on several threads.
absl::StatusOr<std::vector<Result>> ComputeInPieces(const Call& call,
                                                    absl::FunctionRef<void(Operand&)> on_decoded);

}  // namespace delcheck
