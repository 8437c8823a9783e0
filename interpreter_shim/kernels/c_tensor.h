// Kernels' view of tensors and nodes that live behind the C interface.
#pragma once

#include "absl/status/statusor.h"
#include "interpreter_shim/abi/tensor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// A single zero point beside several scales stands for all channels.
TensorFormat FormatOf(const TfLiteTensor& tensor);

// The tensor's present values, densified if it is sparse. Constant means MmapRo or PersistentRo.
absl::StatusOr<Operand> LoadOperand(const TfLiteTensor& tensor);

}  // namespace delcheck
