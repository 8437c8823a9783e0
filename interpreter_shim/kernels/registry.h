#pragma once

#include <vector>

#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Every reference kernel, ordered by operator code. Control flow and resource variables are not
// here: they belong to whoever runs the graph.
const std::vector<Kernel>& AllKernels();

// Null if there is none.
const Kernel* FindKernel(int op);

// The same for a node or a call, which may be of a custom operator that the real runtime has too.
const Kernel* FindCustomKernel(const std::string& name);
template <typename NodeOrCall>
const Kernel* KernelOf(const NodeOrCall& node) {
  return node.op == kTfLiteBuiltinCustom ? FindCustomKernel(node.custom_name) : FindKernel(node.op);
}

}  // namespace delcheck
