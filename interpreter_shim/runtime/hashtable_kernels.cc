// HASHTABLE, HASHTABLE_IMPORT, HASHTABLE_FIND and HASHTABLE_SIZE.
#include <cstring>

#include "absl/algorithm/container.h"
#include "base/status_macros.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/movement/table.h"
#include "interpreter_shim/kernels/operands.h"
#include "interpreter_shim/runtime/cpu_kernel.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

class HashtableKernel : public CpuKernel {
 public:
  HashtableKernel(TfLiteBuiltinOperator op, int inputs, int outputs)
      : op_(op), inputs_(inputs), outputs_(outputs) {}

  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    TensorTable& tensors = graph.tensors();
    const auto exists = [&](int tensor) { return tensors.contains(tensor); };
    if (node.inputs->size != inputs_ || node.outputs->size != outputs_ ||
        !absl::c_all_of(View(node.inputs), exists) || !absl::c_all_of(View(node.outputs), exists))
      return graph.host().Fail("it has other operands than it takes");
    if (outputs_ == 0) return kTfLiteOk;
    const Shape shape = op_ == kTfLiteBuiltinHashtableFind
                            ? ToVector(tensors[node.inputs->data[1]].dims)
                            : Shape{1};
    return tensors.Resize(tensors[node.outputs->data[0]], MakeIntArray(shape));
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    return graph.host().Report(Run(graph, node));
  }

 private:
  absl::Status Run(Subgraph& graph, const TfLiteNode& node) const {
    TensorTable& tensors = graph.tensors();
    const auto give = [&](const Operand& value) {
      return tensors.Fill(tensors[node.outputs->data[0]], StoredBytes({value.values}, value));
    };
    if (op_ == kTfLiteBuiltinHashtable) {
      const int id = static_cast<const TfLiteHashtableParams*>(node.builtin_data)->table_id;
      return give({{kTfLiteInt32, {1}}, false, {static_cast<double>(id)}});
    }
    const TfLiteTensor& handle = tensors[node.inputs->data[0]];
    int32_t id = 0;
    DELCHECK_RETURN_IF_ERROR(Require(handle.data.raw != nullptr && handle.bytes >= sizeof(id),
                                     "the resource handle is empty"));
    std::memcpy(&id, handle.data.raw, sizeof(id));
    auto& [keys, values] = graph.host().resources.tables[id];
    if (op_ == kTfLiteBuiltinHashtableSize)
      return give({{kTfLiteInt64, {1}}, false, {static_cast<double>(keys.values.size())}});

    DELCHECK_ASSIGN_OR_RETURN(Operand first, LoadOperand(tensors[node.inputs->data[1]]));
    DELCHECK_ASSIGN_OR_RETURN(Operand second, LoadOperand(tensors[node.inputs->data[2]]));
    if (op_ == kTfLiteBuiltinHashtableFind) {
      DELCHECK_ASSIGN_OR_RETURN(const Operand found, FindInTable(keys, values, first, second));
      return give(found);
    }
    // Only the first import counts.
    if (keys.values.empty())
      std::tie(keys, values) = std::pair(std::move(first), std::move(second));
    return absl::OkStatus();
  }

  const TfLiteBuiltinOperator op_;
  const int inputs_;
  const int outputs_;
};

}  // namespace

std::unique_ptr<CpuKernel> MakeHashtableKernel(TfLiteBuiltinOperator op) {
  if (op == kTfLiteBuiltinHashtable) return std::make_unique<HashtableKernel>(op, 0, 1);
  if (op == kTfLiteBuiltinHashtableImport) return std::make_unique<HashtableKernel>(op, 3, 0);
  if (op == kTfLiteBuiltinHashtableFind) return std::make_unique<HashtableKernel>(op, 3, 1);
  if (op == kTfLiteBuiltinHashtableSize) return std::make_unique<HashtableKernel>(op, 1, 1);
  return nullptr;
}

}  // namespace delcheck
