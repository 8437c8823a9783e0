// What the watcher adds to a case of one node, with a delegate that does next to nothing.
#include "benchmark/benchmark.h"
#include "harness/host/watch/scripted_delegate_test_util.h"

namespace delcheck {
namespace {

void RunCase(benchmark::State& state) {
  Case test_case = OneNodeCase(kTfLiteFloat32, 105);
  test_case.strict = state.range(0) != 0;
  while (state.KeepRunning()) benchmark::DoNotOptimize(RunScript(test_case, Compute));
}

BENCHMARK(RunCase)->ArgName("watched")->Arg(0)->Arg(1)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace delcheck

BENCHMARK_MAIN();
