// How lifetimes and greedy by size grow with the depth of a network. The `ratio` counter is the
// CPU time for 100,000 tensors over that for 10,000.
#include <algorithm>
#include <ctime>
#include <limits>
#include <vector>

#include "base/random.h"
#include "benchmark/benchmark.h"
#include "interpreter_shim/memory/lifetimes.h"
#include "interpreter_shim/memory/strategies.h"

namespace delcheck {
namespace {

struct Network {
  Model model;
  std::vector<ScratchRequest> scratch;
};

// A chain with skip connections of up to 16 layers, and scratch at every fourth node.
Network DeepNetwork(int tensors) {
  Random random(1);
  Network network;
  Graph& graph = network.model.graphs.emplace_back();
  for (int i = 0; i < tensors; ++i) {
    graph.tensors.emplace_back().shape = {random.Int(1, 64), 256};
    if (i == 0) continue;
    graph.nodes.push_back({kTfLiteBuiltinAdd, {i - 1, std::max(0, i - random.Int(1, 16))}, {i}});
    if (i % 4 == 0) network.scratch.push_back({0, i - 1, 4096});
  }
  graph.inputs = {0};
  graph.outputs = {tensors - 1};
  return network;
}

double SecondsToPlan(const Network& network) {
  const std::clock_t start = std::clock();
  const auto buffers = FindLifetimes(network.model, network.scratch).value();
  benchmark::DoNotOptimize(AssignOffsetsToTensors(
      UsageRecords(buffers), MemoryStrategy::kGreedyBySize, kDefaultTensorAlignment));
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// The sizes take turns and each keeps its best time, so that a busy machine slows both alike.
void TenTimesTheTensors(benchmark::State& state) {
  const Network small = DeepNetwork(10'000);
  const Network large = DeepNetwork(100'000);
  double small_seconds = std::numeric_limits<double>::infinity();
  double large_seconds = small_seconds;
  while (state.KeepRunning()) {
    small_seconds = std::min(small_seconds, SecondsToPlan(small));
    large_seconds = std::min(large_seconds, SecondsToPlan(large));
  }
  state.counters["ms_10k"] = 1e3 * small_seconds;
  state.counters["ms_100k"] = 1e3 * large_seconds;
  state.counters["ratio"] = large_seconds / small_seconds;
}
BENCHMARK(TenTimesTheTensors)->Iterations(20)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace delcheck

BENCHMARK_MAIN();
