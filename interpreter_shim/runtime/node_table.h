// One subgraph's nodes: the model's own first, then those that delegates have added.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/runtime/cpu_kernel.h"
#include "interpreter_shim/runtime/delegate_calls.h"
#include "interpreter_shim/runtime/moving_table.h"
#include "interpreter_shim/runtime/tensor_table.h"

namespace delcheck {

class NodeTable {
 public:
  NodeTable(Host& host, TfLiteContext& context, int subgraph, const TensorTable& tensors);

  // Finds a kernel for each of the model's nodes, which outlive the table.
  absl::Status Load(const std::vector<Node>& nodes);

  int size() const { return rows_.size(); }
  bool contains(int index) const { return index >= 0 && index < size(); }
  TfLiteNode& node(int index) const { return rows_[index].node; }
  TfLiteRegistration& registration(int index) const { return rows_[index].registration; }

  // "node 3 (CONV_2D)", with the subgraph unless it is the primary one.
  std::string Label(int index) const;

  // Appends a node and calls its kernel's `init`. `params` becomes its `builtin_data`.
  TfLiteStatus AddDelegateNode(const TfLiteRegistration& kernel, TfLiteDelegate* delegate,
                               Block params);

  bool HasOurKernel(int index) const { return private_[index].kernel != nullptr; }
  TfLiteStatus Prepare(int index);
  TfLiteStatus Invoke(int index);

  // Frees what the node owns, and then its kernel. A second call does nothing.
  void Free(int index);
  // The same for the nodes from `first` on, which then leave the table.
  void DropFrom(int first, bool free_kernels);

 private:
  struct Row {
    TfLiteNode node;
    TfLiteRegistration registration;
  };

  // What a delegate cannot see, and so cannot change.
  struct Private {
    std::unique_ptr<CpuKernel> kernel;
    TfLiteDelegate* delegate = nullptr;
    Block params;
    std::unique_ptr<TfLiteOperator> opaque_twin;
  };

  absl::Status LoadNode(const Node& source);
  Row& Append(const std::vector<int>& inputs, const std::vector<int>& outputs,
              const std::vector<int>& intermediates);
  void AddOpaqueTwin(int index);
  bool TouchesResource(const TfLiteNode& node) const;
  DelegateCaller::Target TargetOf(int index) const;
  void FreeRecord(int index);

  Host& host_;
  TfLiteContext& context_;
  int subgraph_;
  const TensorTable& tensors_;
  DelegateCaller caller_;
  MovingTable<Row> rows_;
  std::vector<Private> private_;
};

}  // namespace delcheck
