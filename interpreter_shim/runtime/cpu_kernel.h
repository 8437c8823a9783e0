// The kernels that run the nodes which no delegate has claimed.
#pragma once

#include <memory>

#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

class Subgraph;
struct Host;

// One object per node. It reads operands and options from the TfLiteNode at each call, because
// delegates edit those. A failure is reported to the host, which adds the node's name.
class CpuKernel {
 public:
  virtual ~CpuKernel() = default;
  virtual TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) = 0;
  virtual TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) = 0;
};

// Each returns null for an operator that is not of its family.
std::unique_ptr<CpuKernel> MakeReferenceKernel(const Node& node);
std::unique_ptr<CpuKernel> MakeControlFlowKernel(TfLiteBuiltinOperator op);
std::unique_ptr<CpuKernel> MakeVariableKernel(const Node& node, Host& host);
std::unique_ptr<CpuKernel> MakeHashtableKernel(TfLiteBuiltinOperator op);

}  // namespace delcheck
