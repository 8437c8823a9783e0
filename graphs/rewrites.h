// Changes to a sample's primary graph that keep it valid, and that move partition boundaries.
#pragma once

#include <string>
#include <vector>

#include "base/random.h"
#include "graphs/graph_builder.h"

namespace delcheck {

// The operator that cuts a graph. It is exact in every type, it changes the data so that skipping
// it shows, and few delegates claim it. For those that do, see KeepOnCpu.
inline constexpr TfLiteBuiltinOperator kCutOperator = kTfLiteBuiltinReverseV2;

// Adds a tensor that is not constant, and returns its index.
int AppendTensor(Graph& graph, const TensorFormat& format, const std::string& name);
int AppendConstant(Graph& graph, const Array& array, const std::string& name);

bool SameFormat(const TensorFormat& a, const TensorFormat& b);

// Whether the node is DEQUANTIZE or DENSIFY of a constant.
bool UnpacksConstant(const Graph& graph, const Node& node);

// Whether the real runtime has the cutting operator for this tensor.
bool CanCut(const Tensor& tensor);

// Puts `node` right after the producer of its first input, and hands that input's readers over.
void Interpose(Graph& graph, const Node& node);

// Whoever read `tensor`, the graph's outputs included, now reads it through a cutting node.
void CutAfter(Sample& sample, int tensor);

// Adds a last node that reads `tensor`, and makes its result an output.
void TapOnCpu(Sample& sample, int tensor);

// Makes `tensor` an output too.
void Expose(Sample& sample, int tensor);

// Gives the tensors new indices and the outputs a new order.
void Renumber(Sample& sample, Random& random);

// Doubles the graph. The copy has inputs of its own, and shares the constants and what is unpacked
// from them.
void AddTwin(Sample& sample);

// `axis` has `size` in the array, or in every one of the first one's shape, filled with its
// elements.
Array Resized(const Array& array, size_t axis, int size, Random& random);
std::vector<Array> Resized(std::vector<Array> inputs, size_t axis, int size, Random& random);

// Adds the first input set, resized.
void AddResizedInputs(Sample& sample, int axis, int size, Random& random);

// Routes every input through TILE, by a new last input that repeats the width once, twice, ... in
// each set in turn. So the shapes after it are known only in the middle of a run.
void MakeShapesDynamic(Sample& sample);

}  // namespace delcheck
