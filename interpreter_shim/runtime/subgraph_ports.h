// Passing tensors between a control-flow node and the subgraphs that it calls.
#pragma once

#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {

// Some tensors of one subgraph, in operand order. -1 stands for one that nobody reads.
struct Ports {
  Subgraph& graph;
  absl::Span<const int> indices;

  static Ports InputsOf(Subgraph& graph) { return {graph, graph.inputs()}; }
  static Ports OutputsOf(Subgraph& graph) { return {graph, graph.outputs()}; }

  int size() const { return static_cast<int>(indices.size()); }

  // Null for -1. Preparing or running the subgraph may move the tensor.
  TfLiteTensor* operator[](int i) const {
    return graph.tensors().contains(indices[i]) ? &graph.tensors()[indices[i]] : nullptr;
  }
};

// Resizes the callee's inputs as an application would, which undoes a static delegate.
TfLiteStatus ShapeInputsLike(const Ports& from, Subgraph& callee);

// Resizes a node's outputs as a kernel would.
TfLiteStatus ShapeOutputsLike(const Ports& from, const Ports& outputs);

void MakeDynamic(const Ports& outputs);

// Takes the tensors out of the arena, so that they can point into the caller's memory.
void MarkBorrowed(const Ports& ports);

// Points each borrowed tensor of `to` at the data of its counterpart, which must be as large.
TfLiteStatus Lend(const Ports& from, const Ports& to);

// Shapes and allocates the callee for these arguments, and lets it read them where they are.
TfLiteStatus PassArguments(const Ports& from, Subgraph& callee);

// The shapes must fit already, unless the target is Dynamic. Sources and targets may overlap.
TfLiteStatus CopyValues(const Ports& from, const Ports& to);

TfLiteStatus RunCallee(Subgraph& callee);

// Gives back the callee's memory, which also leaves it to be prepared again at the next call.
void DismissCallee(Subgraph& callee);

}  // namespace delcheck
