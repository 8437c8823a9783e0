// Running a kernel: stored bytes in, real numbers through the kernel, stored bytes out.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Dequantizes dense `data`. With null `data` the operand has a format and no values.
Operand LoadOperand(const TensorFormat& format, const void* data, bool is_constant);

// The same, also for strings. A large tensor stays `stored`, until it is `Decoded`.
Operand LoadLazily(const TensorFormat& format, const Buffer& data, bool is_constant);
Operand Decoded(Operand operand);

// Whether the shim can run the operator: by a kernel, as control flow, or on a resource.
bool HasReference(const Node& node);

// A node's call, but for its inputs.
Call CallOf(const Graph& graph, const Node& node);

// A constant of a model, densified if it is sparse.
absl::StatusOr<Operand> LoadConstant(const Tensor& tensor);

// Checks the operand counts and runs the shape rule; sets the shapes of `call.outputs`. Errors
// start with the operator's name. Unimplemented for an operator or a type that we lack.
absl::Status InferShapes(Call& call);

// Needs the shapes from InferShapes. One result per output, then one per state input.
absl::StatusOr<std::vector<Result>> Compute(const Call& call);

// Clamps, quantizes and rounds into as many bytes as the format takes: at `data`, or new ones.
void StoreResult(const Result& result, const TensorFormat& format, void* data);
Bytes StoredBytes(const Result& result, const TensorFormat& format);

int OperatorVersion(const Call& call);

// The column of the support matrix that a node belongs to: the type of the data that it works on
// ("float32", "int8", "bool", ...), or "dynamic-range" for float data with quantized weights.
// Needs formats only.
std::string TypeLabel(const Call& call);
std::string TypeLabel(const Graph& graph, const Node& node);

}  // namespace delcheck
