// How the host's records of nodes and tensors differ from what they were.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "harness/cases/finding.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {

// The end of a sentence, such as "has other options". Empty if nothing changed.
std::string NodeChange(const Node& before, const TfLiteNode& after);
// The same, for the type and the quantization.
std::string FormatChange(const TensorFormat& before, const TfLiteTensor& after);

// "tensor 3 " and then `what`.
Finding AboutTensor(Rule rule, int subgraph, int tensor, const std::string& what);

// The entries of a node's arrays that name a tensor.
std::vector<int> ExistingTensors(const TfLiteContext& context,
                                 std::initializer_list<const TfLiteIntArray*> arrays);

// The first way in which an interpreter that has no delegates differs from its model, among those
// that matter to the CPU kernels. Shapes are left out, because an application may resize them.
std::optional<Finding> FindGraphChange(Interpreter& interpreter);

// Whether the tensor has these very scales and zero points. Quick, but false for rare forms.
bool HasJust(const Quantization& quantization, const TfLiteTensor& tensor);

}  // namespace delcheck
