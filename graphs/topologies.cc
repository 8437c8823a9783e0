#include "graphs/topologies.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"

namespace delcheck {

// A graph being drawn. Statements, not nested calls, fix the order in which nodes are added.
class Sketch {
 public:
  Sketch(const GraphParts& parts, Random random, int input_sets)
      : parts_(parts), builder_(random, input_sets) {}

  int Tensor(const char* name, Source source = Source::kRuntime) {
    return builder_.AddTensor(Input(name, parts_.type, parts_.shape).From(source));
  }

  int Apply(int input, int second = -1, Source weights = Source::kConstant) {
    const Layer& layer = *parts_.layers[used_++ % parts_.layers.size()];
    return results_.emplace_back(layer.add(layer.op, {builder_, input, second, weights}));
  }

  int Join(int a, int b) {
    const Layer& layer = parts_.join == nullptr ? *FindLayer(kTfLiteBuiltinAdd) : *parts_.join;
    return results_.emplace_back(layer.add(layer.op, {builder_, a, b}));
  }

  absl::StatusOr<BuiltGraph> Finish(const std::vector<int>& outputs) && {
    DELCHECK_ASSIGN_OR_RETURN(Sample sample, std::move(builder_).Finish(outputs));
    return BuiltGraph{std::move(sample), std::move(results_)};
  }

 private:
  const GraphParts& parts_;
  GraphBuilder builder_;
  size_t used_ = 0;
  std::vector<int> results_;
};

namespace {

using Outputs = std::vector<int>;

template <int Length>
Outputs Chain(Sketch& sketch) {
  int tensor = sketch.Tensor("in");
  for (int i = 0; i < Length; ++i) tensor = sketch.Apply(tensor);
  return {tensor};
}

Outputs Diamond(Sketch& sketch) {
  const int top = sketch.Apply(sketch.Tensor("in"));
  const int left = sketch.Apply(top);
  const int right = sketch.Apply(top);
  return {sketch.Join(left, right)};
}

Outputs FanOut(Sketch& sketch) {
  const int stem = sketch.Apply(sketch.Tensor("in"));
  return {sketch.Apply(stem), sketch.Apply(stem), sketch.Apply(stem)};
}

Outputs Residual(Sketch& sketch) {
  const int input = sketch.Tensor("in");
  const int branch = sketch.Apply(sketch.Apply(input));
  return {sketch.Apply(sketch.Join(input, branch))};
}

// Two pieces that share nothing, and still make one partition.
Outputs Islands(Sketch& sketch) {
  const int first = sketch.Tensor("first");
  const int second = sketch.Tensor("second");
  return {sketch.Apply(second), sketch.Apply(first)};
}

Outputs UsedTwice(Sketch& sketch) {
  const int inner = sketch.Apply(sketch.Tensor("in"));
  return {sketch.Join(inner, inner)};
}

// The first node reads no graph input, so a cut after it leaves a partition of constants.
Outputs ConstantBranch(Sketch& sketch) {
  const int folded = sketch.Apply(sketch.Tensor("table", Source::kConstant));
  return {sketch.Join(sketch.Tensor("in"), folded)};
}

// Nothing reads the second node, so a cut before it leaves a partition with no output.
Outputs DeadEnd(Sketch& sketch) {
  const int stem = sketch.Apply(sketch.Tensor("in"));
  sketch.Apply(stem);
  return {sketch.Apply(stem)};
}

Outputs HalfWeights(Sketch& sketch) {
  const int first = sketch.Apply(sketch.Tensor("in"), -1, Source::kFp16);
  return {sketch.Apply(first, -1, Source::kFp16)};
}

// One fp16 constant that two nodes read.
Outputs SharedHalf(Sketch& sketch) {
  const int table = sketch.Tensor("table", Source::kFp16);
  const int first = sketch.Join(sketch.Apply(sketch.Tensor("in")), table);
  return {sketch.Join(first, table)};
}

}  // namespace

const std::vector<Topology>& AllTopologies() {
  constexpr int kSame = Layer::kKeepsShape;
  static const auto* const topologies = new std::vector<Topology>{
      {"single", 1, 1, 0, Chain<1>},
      {"pair", 2, 2, 0, Chain<2>},
      {"chain", 3, 3, kSame, Chain<3>},
      {"diamond", 3, 4, kSame, Diamond},
      {"fan-out", 4, 4, kSame, FanOut},
      {"residual", 3, 4, kSame, Residual},
      {"islands", 2, 2, kSame, Islands},
      {"used-twice", 1, 2, 0, UsedTwice},
      {"constant-branch", 1, 2, kSame, ConstantBranch},
      {"dead-end", 3, 3, kSame, DeadEnd},
      {"fp16-weights", 2, 2, kSame | Layer::kHasWeights, HalfWeights},
      {"fp16-shared", 1, 3, kSame, SharedHalf},
  };
  return *topologies;
}

const Topology& TopologyNamed(const std::string& name) {
  const std::vector<Topology>& all = AllTopologies();
  return *std::find_if(all.begin(), all.end(), [&](const auto& each) { return name == each.name; });
}

absl::StatusOr<BuiltGraph> Draw(const Topology& topology, const GraphParts& parts, Random random,
                                int input_sets) {
  Sketch sketch(parts, random, input_sets);
  const std::vector<int> outputs = topology.draw(sketch);
  return std::move(sketch).Finish(outputs);
}

}  // namespace delcheck
