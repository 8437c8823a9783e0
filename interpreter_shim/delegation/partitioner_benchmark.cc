// A chain with every other node claimed has as many groups as nodes, which costs a sweeping
// partitioner quadratic time. Ten times the nodes should take at most 15 times as long.
#include <numeric>
#include <vector>

#include "benchmark/benchmark.h"
#include "interpreter_shim/delegation/partitioner.h"

namespace delcheck {
namespace {

void PartitionAlternatingClaims(benchmark::State& state) {
  const int count = static_cast<int>(state.range(0));
  std::vector<int> tensors(count + 1);
  std::iota(tensors.begin(), tensors.end(), 0);
  PartitionProblem problem;
  problem.tensor_count = count + 1;
  problem.graph_outputs = {count};
  for (int i = 0; i < count; ++i)
    problem.plan.push_back({i, {&tensors[i], 1}, {&tensors[i + 1], 1}, i % 2 == 0});
  while (state.KeepRunning()) benchmark::DoNotOptimize(PartitionPlan(problem));
}

BENCHMARK(PartitionAlternatingClaims)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace delcheck

BENCHMARK_MAIN();
