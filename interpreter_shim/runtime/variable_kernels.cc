// VAR_HANDLE, READ_VARIABLE and ASSIGN_VARIABLE.
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/runtime/cpu_kernel.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

TfLiteStatus CheckOperands(Subgraph& graph, const TfLiteNode& node, int inputs, int outputs) {
  const auto exists = [&](int tensor) { return graph.tensors().contains(tensor); };
  if (node.inputs->size != inputs || node.outputs->size != outputs ||
      !absl::c_all_of(View(node.inputs), exists) || !absl::c_all_of(View(node.outputs), exists)) {
    return graph.host().Fail(
        absl::StrCat("it needs ", inputs, " inputs and ", outputs, " outputs"));
  }
  const TfLiteTensor& handle = graph.tensors()[(inputs > 0 ? node.inputs : node.outputs)->data[0]];
  const bool is_handle = (handle.type == kTfLiteResource || handle.type == kTfLiteInt32) &&
                         ElementCount(ToVector(handle.dims)) == 1;
  return is_handle ? kTfLiteOk : graph.host().Fail("its first operand is not one resource handle");
}

std::optional<int32_t> VariableOf(Subgraph& graph, const TfLiteNode& node) {
  const TfLiteTensor& handle = graph.tensors()[node.inputs->data[0]];
  int32_t id = 0;
  if (handle.data.raw == nullptr || handle.bytes < sizeof(id)) return std::nullopt;
  std::memcpy(&id, handle.data.raw, sizeof(id));
  return id;
}

TfLiteTensor& OutputOf(Subgraph& graph, const TfLiteNode& node) {
  return graph.tensors()[node.outputs->data[0]];
}

class VarHandleKernel : public CpuKernel {
 public:
  explicit VarHandleKernel(int32_t id) : id_(id) {}

  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    DELCHECK_RETURN_IF_FAILED(CheckOperands(graph, node, 0, 1));
    TfLiteTensor& handle = OutputOf(graph, node);
    graph.tensors().SetAllocationType(handle, kTfLiteArenaRwPersistent);
    handle.bytes = sizeof(id_);
    return kTfLiteOk;
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    void* handle = OutputOf(graph, node).data.data;
    if (handle == nullptr) return graph.host().Fail("its output has no memory");
    std::memcpy(handle, &id_, sizeof(id_));
    return kTfLiteOk;
  }

 private:
  int32_t id_;
};

class ReadVariableKernel : public CpuKernel {
 public:
  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    DELCHECK_RETURN_IF_FAILED(CheckOperands(graph, node, 1, 1));
    // The format cannot tell a scalar from an unknown shape.
    TfLiteTensor& output = OutputOf(graph, node);
    if (View(output.dims).empty()) graph.tensors().SetAllocationType(output, kTfLiteDynamic);
    return kTfLiteOk;
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    Host& host = graph.host();
    const std::optional<int32_t> id = VariableOf(graph, node);
    const auto found = id ? host.resources.values.find(*id) : host.resources.values.end();
    if (found == host.resources.values.end()) return host.Fail("the variable was never assigned");
    const Array& value = found->second;
    TfLiteTensor& output = OutputOf(graph, node);
    if (output.allocation_type == kTfLiteDynamic) {
      DELCHECK_RETURN_IF_FAILED(graph.tensors().Resize(output, MakeIntArray(value.shape)));
    }
    const bool writable = output.allocation_type != kTfLiteMmapRo &&
                          (output.data.raw != nullptr || output.bytes == 0);
    if (!writable || output.type != value.type || output.bytes != value.bytes.size()) {
      return host.Fail(absl::StrCat("the variable holds ", TypeName(value.type), " ",
                                    ShapeText(value.shape), ", which does not fit the output"));
    }
    absl::c_copy(value.bytes, output.data.uint8);
    return host.Report(host.budget.Spend(output.bytes));
  }
};

class AssignVariableKernel : public CpuKernel {
 public:
  TfLiteStatus Prepare(Subgraph& graph, TfLiteNode& node) override {
    return CheckOperands(graph, node, 2, 0);
  }

  TfLiteStatus Invoke(Subgraph& graph, TfLiteNode& node) override {
    const std::optional<int32_t> id = VariableOf(graph, node);
    Host& host = graph.host();
    if (!id) return host.Fail("the resource handle is empty");
    const TfLiteTensor& value = graph.tensors()[node.inputs->data[1]];
    Array& variable = host.resources.values[*id];
    DELCHECK_RETURN_IF_FAILED(host.Report(host.budget.Hold(&variable, value.bytes)));
    variable = ContentsOf(value);
    return host.Report(host.budget.Spend(value.bytes));
  }
};

}  // namespace

std::unique_ptr<CpuKernel> MakeVariableKernel(const Node& node, Host& host) {
  if (node.op == kTfLiteBuiltinReadVariable) return std::make_unique<ReadVariableKernel>();
  if (node.op == kTfLiteBuiltinAssignVariable) return std::make_unique<AssignVariableKernel>();
  if (node.op != kTfLiteBuiltinVarHandle) return nullptr;
  std::vector<std::string> container_and_name = node.options.strings();
  container_and_name.resize(2);
  auto& ids = host.resources.ids;
  const auto next_id = static_cast<int32_t>(ids.size());
  return std::make_unique<VarHandleKernel>(ids.emplace(container_and_name, next_id).first->second);
}

}  // namespace delcheck
