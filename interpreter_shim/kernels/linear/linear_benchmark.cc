// Times the linear nodes of each .tflite file on the command line. `values` is what the CPU
// fallback runs, `errors` adds the kernels' bounds, and `intervals` is all that the judge needs.
//
//   linear_benchmark models/*/model.tflite
#include <algorithm>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "graphs/random.h"
#include "interpreter_shim/kernels/evaluate.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/kernels/linear/table.h"
#include "interpreter_shim/model/element_type.h"
#include "interpreter_shim/model/tflite_file.h"

namespace delcheck {
namespace {

// A constant's own values, or seeded ones in place of what the model would compute.
Operand OperandOf(const Tensor& tensor, Random& random) {
  if (tensor.is_constant()) return LoadConstant(tensor).value();
  const double limit = IsFloat(tensor.type) ? 1 : 100;
  std::vector<double> numbers(ElementCount(tensor.shape));
  for (double& number : numbers) number = random.Real(-limit, limit);
  return LoadOperand(tensor, MakeArray(tensor.type, tensor.shape, numbers).bytes.data(), false);
}

// The calls point into `operands`.
std::vector<Call> LinearCalls(const Graph& graph, std::deque<Operand>& operands) {
  const std::vector<Kernel> kernels = LinearKernels();
  Random random(1);
  std::vector<Call> calls;
  for (const Node& node : graph.nodes) {
    const auto runs_node = [&](const Kernel& kernel) { return kernel.op == node.op; };
    if (std::none_of(kernels.begin(), kernels.end(), runs_node)) continue;
    Call call = {node.op, node.options, {}, {graph.tensors[node.outputs[0]]}};
    for (const int input : node.inputs) {
      call.inputs.push_back(
          input < 0 ? nullptr : &operands.emplace_back(OperandOf(graph.tensors[input], random)));
    }
    // A node's declared shapes may only be placeholders for dynamic ones.
    if (InferShapes(call).ok()) calls.push_back(call);
  }
  return calls;
}

bool Values(const Call& call) { return Compute(call).ok(); }

bool Errors(Call call) {
  const Arithmetic arithmetic;
  call.arithmetic = &arithmetic;
  return Compute(call).ok();
}

bool Intervals(const Call& call) { return ComputeBounded(call).ok(); }

using Work = std::function<bool(const Call&)>;

void TimeLinearNodes(benchmark::State& state, const std::string& path, const Work& work) {
  const absl::StatusOr<Model> model = ReadModel(path);
  if (!model.ok()) return state.SkipWithError(model.status().ToString().c_str());
  std::deque<Operand> operands;
  const std::vector<Call> calls = LinearCalls(model->graphs[0], operands);
  while (state.KeepRunning()) {
    if (!std::all_of(calls.begin(), calls.end(), work)) state.SkipWithError("a kernel failed");
  }
}

void Register(const std::string& prefix, const std::string& path, const Work& work) {
  benchmark::RegisterBenchmark((prefix + path).c_str(), TimeLinearNodes, path, work)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace delcheck

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
    delcheck::Register("values/", path, delcheck::Values);
    delcheck::Register("errors/", path, delcheck::Errors);
    delcheck::Register("intervals/", path, delcheck::Intervals);
  }
  benchmark::RunSpecifiedBenchmarks();
}
