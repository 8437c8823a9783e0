// Stands in for a vendor's compiler: packing_compiler IN OUT [HABIT].
//
// It packs a graph of ADD, SUB and RELU into one custom operator, which packed_plugin.cc runs, and
// leaves any other as it is. Like real compilers, it reorders the graph's inputs and outputs.
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <string>

#include "base/files.h"
#include "interpreter_shim/model/tflite_file.h"

namespace delcheck {
namespace {

bool CanPack(const Model& model) {
  const Graph& graph = model.graphs.front();
  std::set<int> ports(graph.inputs.begin(), graph.inputs.end());
  ports.insert(graph.outputs.begin(), graph.outputs.end());
  const auto is_known = [](const Node& node) {
    return node.op == kTfLiteBuiltinAdd || node.op == kTfLiteBuiltinSub ||
           node.op == kTfLiteBuiltinRelu;
  };
  return model.graphs.size() == 1 && ports.size() == graph.inputs.size() + graph.outputs.size() &&
         std::all_of(graph.nodes.begin(), graph.nodes.end(), is_known);
}

Model Pack(Model model, const std::string& habit) {
  Graph& source = model.graphs.front();
  for (Node& node : source.nodes) {
    if (habit == "swaps-operands") std::reverse(node.inputs.begin(), node.inputs.end());
  }
  Node packed{kTfLiteBuiltinCustom};
  packed.custom_name = habit == "targets-other-chip" ? "other-graph" : "packed-graph";
  packed.custom_options = SerializeModel(model);

  Graph graph;
  const auto keep = [&](const std::vector<int>& tensors, std::vector<int>& operands) {
    for (const int tensor : tensors) {
      operands.push_back(static_cast<int>(graph.tensors.size()));
      graph.tensors.push_back(source.tensors[tensor]);
    }
    return std::vector<int>(operands.rbegin(), operands.rend());
  };
  graph.outputs = keep(source.outputs, packed.outputs);
  graph.inputs = keep(source.inputs, packed.inputs);
  graph.nodes = {packed};
  return {{graph}};
}

absl::Status Compile(const std::string& in, std::string out, const std::string& habit) {
  if (habit == "fails") return absl::InternalError("no licence for " + in);
  if (habit == "writes-junk") return WriteFile(out, std::string("junk"));
  if (habit == "needs-folder" && !std::filesystem::is_directory(out)) {
    return absl::NotFoundError("no such folder");
  }
  if (habit == "needs-folder" || habit == "makes-folder") out += "/model_packed.tflite";
  const absl::StatusOr<Model> model = ReadModel(in);
  if (!model.ok()) return model.status();
  return WriteFile(out, SerializeModel(CanPack(*model) ? Pack(*model, habit) : *model));
}

}  // namespace
}  // namespace delcheck

int main(int count, char** arguments) {
  const absl::Status status =
      count < 3 ? absl::InvalidArgumentError("usage: packing_compiler IN OUT [HABIT]")
                : delcheck::Compile(arguments[1], arguments[2], count > 3 ? arguments[3] : "");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
