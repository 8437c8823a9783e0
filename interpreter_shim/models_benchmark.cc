// Times the reference kernels on each model folder on the command line, once warm. `values` is one
// run of the interpreter. `bounds` is what `delcheck model` works out for each node of the primary
// graph, on the tensors of that run: it decodes the operands, weights included, and finds the legal
// interval of each output element. scripts/benchmark.py sets both beside LiteRT's reference
// kernels.
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "benchmark/benchmark.h"
#include "interpreter_shim/interpreter.h"
#include "interpreter_shim/kernels/c_tensor.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/registry.h"
#include "interpreter_shim/memory/heap.h"
#include "interpreter_shim/model/npy.h"
#include "interpreter_shim/model/tflite_file.h"
#include "interpreter_shim/model/validate.h"

namespace delcheck {
namespace {

absl::StatusOr<std::unique_ptr<Interpreter>> RunOnce(const std::string& folder, bool keep_tensors) {
  DELCHECK_ASSIGN_OR_RETURN(Model model, ReadModel(folder + "/model.tflite"));
  RuntimeOptions options;
  options.preserve_all_tensors = keep_tensors;
  DELCHECK_ASSIGN_OR_RETURN(auto interpreter, Interpreter::Create(std::move(model), options));
  if (interpreter->AllocateTensors() != kTfLiteOk)
    return absl::UnknownError(interpreter->last_error());
  for (size_t i = 0; i < interpreter->inputs().size(); ++i) {
    DELCHECK_ASSIGN_OR_RETURN(const Array input,
                              ReadNpy(absl::StrCat(folder, "/input_", i, ".npy")));
    DELCHECK_RETURN_IF_ERROR(interpreter->WriteTensor(interpreter->inputs()[i], input));
  }
  if (interpreter->Invoke() != kTfLiteOk) return absl::UnknownError(interpreter->last_error());
  return interpreter;
}

absl::Status BoundNode(Interpreter& interpreter, int graph, const Node& node) {
  const Arithmetic arithmetic;
  std::map<int, Operand> operands;
  Call call{node.op, node.options, {}, {}, &arithmetic};
  for (const int input : node.inputs) {
    if (input >= 0) {
      DELCHECK_ASSIGN_OR_RETURN(operands[input], LoadOperand(*interpreter.tensor(input, graph)));
    }
    call.inputs.push_back(input < 0 ? nullptr : &operands[input]);
  }
  for (const int output : node.outputs)
    call.outputs.push_back(FormatOf(*interpreter.tensor(output, graph)));
  return ComputeBounded(call, Wanted::kExpectation).status();
}

bool BoundEachNode(Interpreter& interpreter, int graph = 0) {
  const std::vector<Node>& nodes = interpreter.model().graphs[graph].nodes;
  return std::all_of(nodes.begin(), nodes.end(), [&](const Node& node) {
    if (node.op == kTfLiteBuiltinStablehloComposite)
      return BoundEachNode(interpreter, SubgraphsCalledBy(node).front());
    return FindKernel(node.op) == nullptr || BoundNode(interpreter, graph, node).ok();
  });
}

void TimeModel(benchmark::State& state, const std::string& folder, bool bounds) {
  const auto interpreter = RunOnce(folder, /*keep_tensors=*/bounds);
  if (!interpreter.ok()) return state.SkipWithError(interpreter.status().ToString().c_str());
  const auto run = [&] {
    return bounds ? BoundEachNode(**interpreter) : (*interpreter)->Invoke() == kTfLiteOk;
  };
  bool ok = run();
  while (ok && state.KeepRunning()) ok = run();
  if (!ok) state.SkipWithError("a kernel failed");
}

}  // namespace
}  // namespace delcheck

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  delcheck::KeepFreedMemory();  // As `delcheck model` does; LiteRT keeps its arena too.
  for (const std::string& folder : std::vector<std::string>(argv + 1, argv + argc)) {
    for (const bool bounds : {false, true}) {
      const std::string name = absl::StrCat(bounds ? "bounds/" : "values/", folder);
      benchmark::RegisterBenchmark(name.c_str(), delcheck::TimeModel, folder, bounds)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
