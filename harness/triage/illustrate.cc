#include "harness/triage/illustrate.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include "harness/judge/compare.h"
#include "harness/judge/oracle.h"
#include "interpreter_shim/model/element_type.h"

namespace delcheck {
namespace {

constexpr size_t kMostNodes = 60;  // A larger drawing explains nothing.
constexpr int kMostBins = 32;

// A later claim replaces an earlier one, as after a restart.
void AssignPartitions(const Observation& observation, size_t steps, GraphSketch& sketch) {
  std::map<size_t, const Claim*> owners;
  for (size_t i = 0; i < std::min(steps, observation.steps.size()); ++i) {
    for (const Claim& claim : observation.steps[i].claims) {
      if (claim.subgraph != 0) continue;
      for (const int node : claim.nodes) owners[node] = &claim;
    }
  }
  std::map<const Claim*, int> numbers;
  for (const auto& [node, claim] : owners) {
    if (node >= sketch.nodes.size()) continue;
    sketch.nodes[node].partition = numbers.emplace(claim, numbers.size()).first->second;
    sketch.nodes[node].other_delegate = claim->slot != kSubjectSlot;
  }
}

struct Bin {
  int64_t wrong = 0;
  int64_t all = 0;

  void Add(bool is_wrong) {
    wrong += is_wrong;
    ++all;
  }
};

// Only a bin with no right element reaches 100.
std::vector<std::vector<int>> Percentages(const std::vector<std::vector<Bin>>& rows) {
  std::vector<std::vector<int>> percentages;
  for (const std::vector<Bin>& row : rows) {
    percentages.emplace_back();
    for (const Bin& bin : row) {
      const auto share = static_cast<int>((100 * bin.wrong + bin.all - 1) / bin.all);
      percentages.back().push_back(bin.wrong < bin.all ? std::min(share, 99) : share);
    }
  }
  return percentages;
}

// The tensor has at least one element.
ErrorMap MapErrors(const Expectation& expected, const std::vector<double>& actual) {
  const Shape& shape = expected.shape;
  const int rank = static_cast<int>(shape.size());
  // Images show height against width.
  const int row_axis = rank == 4 ? 1 : std::max(rank - 2, 0);
  std::vector<std::vector<Bin>> axes;
  for (const int size : shape) axes.emplace_back(std::min(size, kMostBins));
  std::vector<std::vector<Bin>> grid;
  if (rank >= 2) grid.assign(axes[row_axis].size(), axes[row_axis + 1]);

  for (size_t i = 0; i < actual.size(); ++i) {
    const bool wrong = !expected.Accepts(i, actual[i]);
    std::vector<int> bins = Coordinates(shape, static_cast<int64_t>(i));
    for (int axis = 0; axis < rank; ++axis) {
      bins[axis] = static_cast<int>(bins[axis] * axes[axis].size() / shape[axis]);
      axes[axis][bins[axis]].Add(wrong);
    }
    if (rank >= 2) grid[bins[row_axis]][bins[row_axis + 1]].Add(wrong);
  }
  return {shape, Percentages(axes), Percentages(grid), row_axis};
}

}  // namespace

std::optional<GraphSketch> SketchCase(const Case& test_case, const Observation& observation,
                                      const Finding& finding) {
  const Graph& graph = test_case.model.graphs.front();
  if (graph.nodes.size() > kMostNodes) return std::nullopt;
  std::vector<int> nodes(graph.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  GraphSketch sketch = SketchNodes(graph, nodes, finding.tensor);
  sketch.partitions_unknown = observation.steps.empty();
  AssignPartitions(observation, finding.step ? *finding.step + 1 : observation.steps.size(),
                   sketch);
  return sketch;
}

std::optional<ErrorMap> LocateErrors(const Case& test_case, const Observation& observation,
                                     const Arithmetic& arithmetic, const Finding& finding) {
  if (!finding.mismatch || !finding.tensor || !finding.step) return std::nullopt;
  const size_t step = *finding.step;
  if (step >= std::min(test_case.steps.size(), observation.steps.size())) return std::nullopt;
  const std::vector<int>& tensors = test_case.model.graphs.front().outputs;
  const std::vector<Array>& outputs = observation.steps[step].outputs;
  const size_t output =
      std::find(tensors.begin(), tensors.end(), *finding.tensor) - tensors.begin();
  if (output >= std::min(tensors.size(), outputs.size())) return std::nullopt;

  Oracle oracle(test_case.model, arithmetic);
  if (!oracle.Run(test_case.input_sets[test_case.steps[step].input_set]).ok()) return std::nullopt;
  const Expectation* expected = oracle.ExpectationOf(*finding.tensor);
  if (expected == nullptr) return std::nullopt;
  // The judge may have used what a fresh oracle lacks, such as the state of earlier runs or
  // recorded outputs. No map is better than a wrong one.
  const std::optional<Finding> again = Compare(*expected, outputs[output], "");
  if (!again || !again->mismatch || again->mismatch->coordinates != finding.mismatch->coordinates ||
      again->mismatch->wrong_elements != finding.mismatch->wrong_elements) {
    return std::nullopt;
  }
  return MapErrors(*expected, ToNumbers(outputs[output]));
}

}  // namespace delcheck
