// What makes an edited case whole again, and refuses one that a correct delegate could fail too.
#pragma once

#include <optional>
#include <vector>

#include "harness/cases/case.h"

namespace delcheck {

// Drops the input sets that no step uses. False if no application may take these steps.
bool TidyScript(Case& test_case);

// Drops unused tensors, inputs and subgraphs, and the recorded outputs. False unless the reference
// kernels run the model and, for ordinary data, give finite results.
bool TidyModel(Case& test_case);

// Sets the shape of every computed tensor by the kernels' shape rules. Returns the first node of
// the primary graph that does not accept its operands, if there is one.
std::optional<int> InferShapes(Case& test_case);

// Whether a node takes the tensor as an operand.
bool IsRead(const Graph& graph, int tensor);

// Whether the tensor's values, such as axes or sizes, decide the shape of some node's output.
bool DecidesShape(const Graph& graph, int tensor);

// Whether it holds weights or input data, as opposed to axes, sizes and the like.
bool HoldsData(const Graph& graph, int tensor);

// The contents of a constant, or of a graph input in each set. Empty for any other tensor. For a
// sparse constant, these are only the stored elements.
std::vector<Array> ContentsOf(const Case& test_case, int graph, int tensor);
void SetContents(Case& test_case, int graph, int tensor, std::vector<Array> contents);

}  // namespace delcheck
