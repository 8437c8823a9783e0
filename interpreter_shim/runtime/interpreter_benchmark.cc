// The life of an interpreter for a one-node model, which a run goes through for every case.
#include "benchmark/benchmark.h"
#include "interpreter_shim/interpreter.h"

namespace delcheck {
namespace {

void CreateRunAndDestroy(benchmark::State& state) {
  Model model;
  Graph& graph = model.graphs.emplace_back();
  graph.tensors.resize(2);
  for (Tensor& tensor : graph.tensors) tensor.shape = {4};
  graph.nodes = {{kTfLiteBuiltinAdd, {0, 0}, {1}}};
  graph.inputs = {0};
  graph.outputs = {1};
  const Array input = MakeArray(kTfLiteFloat32, {4}, {1, 2, 3, 4});
  RuntimeOptions options;
  options.strict = state.range(0) != 0;

  while (state.KeepRunning()) {
    const auto interpreter = Interpreter::Create(model, options).value();
    if (interpreter->AllocateTensors() != kTfLiteOk || !interpreter->WriteTensor(0, input).ok() ||
        interpreter->Invoke() != kTfLiteOk) {
      state.SkipWithError(interpreter->last_error().c_str());
    }
    benchmark::DoNotOptimize(interpreter->ReadTensor(1));
  }
}

BENCHMARK(CreateRunAndDestroy)->ArgName("strict")->Arg(0)->Arg(1)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace delcheck

BENCHMARK_MAIN();
