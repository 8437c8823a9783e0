// Kernels' view of tensors and nodes that live behind the C interface.
#pragma once

#include "absl/status/statusor.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/abi/tensor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// A single zero point beside several scales stands for all channels. Block-wise weights have their
// scales in another tensor of `context`, and stay plain codes without that.
TensorFormat FormatOf(const TfLiteTensor& tensor, const TfLiteContext* context = nullptr);

// The tensor's present values, densified if it is sparse. Constant means MmapRo or PersistentRo.
absl::StatusOr<Operand> LoadOperand(const TfLiteTensor& tensor,
                                    const TfLiteContext* context = nullptr);

// The same, but a large one stays stored in the tensor's memory.
absl::StatusOr<Operand> LoadLazily(const TfLiteTensor& tensor, const TfLiteContext* context);

}  // namespace delcheck
