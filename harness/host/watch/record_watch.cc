#include "harness/host/watch/record_watch.h"

#include <set>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "harness/host/watch/graph_change.h"
#include "interpreter_shim/abi/int_array.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/runtime/subgraph.h"

namespace delcheck {
namespace {

Node RecordOf(const NodeTable& nodes, int index) {
  const TfLiteNode& record = nodes.node(index);
  Node node;
  node.op = static_cast<TfLiteBuiltinOperator>(nodes.registration(index).builtin_code);
  node.inputs = ToVector(record.inputs);
  node.outputs = ToVector(record.outputs);
  node.options = Options::FromBuiltinData(node.op, record.builtin_data);
  return node;
}

}  // namespace

RecordWatch::RecordWatch(const DelegateCall& call) : call_(call) {
  constexpr size_t kUsualTensors = 8;
  tensors_.reserve(kUsualTensors);
  if (call.record != nullptr) {
    for (const int index :
         ExistingTensors(*call.context, {call.record->inputs, call.record->outputs})) {
      NoteTensor(index);
    }
    return;
  }
  Subgraph& graph = Subgraph::Of(call.context);
  for (int index = 0; index < graph.tensors().size(); ++index) NoteTensor(index);
  for (const int index : graph.plan()) nodes_.emplace(index, RecordOf(graph.nodes(), index));
}

void RecordWatch::NoteTensor(int index) {
  const TfLiteTensor& tensor = call_.context->tensors[index];
  // A delegate may describe the tensors that it has added as it likes.
  const std::vector<Tensor>& sources = Subgraph::Of(call_.context).source().tensors;
  if (index >= sources.size() || !HasFixedElementSize(tensor.type)) return;
  const Tensor& source = sources[index];
  TensorRecord& record = tensors_.emplace_back(TensorRecord{index, tensor.params, &source});
  if (tensor.type != source.type || !absl::c_equal(View(tensor.dims), source.shape) ||
      !HasJust(source.quantization, tensor))
    record.changed = FormatOf(tensor);
}

std::vector<Finding> RecordWatch::Finish() const {
  if (call_.record == nullptr) return FinishDelegation();
  std::vector<Finding> findings;
  for (const TensorRecord& tensor : tensors_) {
    CheckTensor(tensor, absl::c_linear_search(View(call_.record->outputs), tensor.index), findings);
  }
  return findings;
}

std::vector<Finding> RecordWatch::FinishDelegation() const {
  Subgraph& graph = Subgraph::Of(call_.context);
  std::vector<Finding> findings;
  std::set<int> shared(graph.inputs().begin(), graph.inputs().end());
  shared.insert(graph.outputs().begin(), graph.outputs().end());
  std::set<int> own_outputs;
  for (const int index : graph.plan()) {
    const TfLiteNode& node = graph.nodes().node(index);
    const auto foreign = nodes_.find(index);
    if (foreign == nodes_.end()) {
      own_outputs.insert(View(node.outputs).begin(), View(node.outputs).end());
      continue;
    }
    const Node& before = foreign->second;
    shared.insert(before.inputs.begin(), before.inputs.end());
    shared.insert(before.outputs.begin(), before.outputs.end());
    if (const std::string change = NodeChange(before, node); !change.empty()) {
      findings.push_back(
          {Rule::kEditedForeignNode,
           absl::StrCat(graph.nodes().Label(index), " was not claimed, and now ", change)});
      if (call_.subgraph == 0 && node.delegate == nullptr) findings.back().node = index;
    }
  }
  for (const TensorRecord& tensor : tensors_) {
    if (shared.count(tensor.index) == 0) continue;
    CheckTensor(tensor, own_outputs.count(tensor.index) > 0, findings);
  }
  return findings;
}

void RecordWatch::CheckTensor(const TensorRecord& before, bool may_resize,
                              std::vector<Finding>& findings) const {
  const TfLiteTensor& after = call_.context->tensors[before.index];
  std::string change = FormatChange(before.format(), after);
  if (change.empty() && IsQuantized(before.format()) &&
      (after.params.scale != before.params.scale ||
       after.params.zero_point != before.params.zero_point)) {
    change = "has another scale or zero point in `params`";
  }
  if (change.empty() && !may_resize && !absl::c_equal(View(after.dims), before.format().shape)) {
    change = absl::StrCat("has the shape ", ShapeText(ToVector(after.dims)), " instead of ",
                          ShapeText(before.format().shape));
  }
  if (change.empty()) return;
  findings.push_back(
      AboutTensor(Rule::kEditedTensor, call_.subgraph, before.index, "now " + change));
}

}  // namespace delcheck
