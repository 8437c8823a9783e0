// The shapes of small graphs, whatever their operators.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphs/graph_builder.h"
#include "graphs/layers.h"

namespace delcheck {

// What to build a graph from.
struct GraphParts {
  TfLiteType type = kTfLiteFloat32;
  Shape shape;                       // NHWC.
  std::vector<const Layer*> layers;  // Used in turn, starting again when they run out.
  const Layer* join = nullptr;       // Where two branches meet. ADD if null.
};

class Sketch;

struct Topology {
  const char* name;
  int layers;  // How many it takes from the parts.
  int nodes;   // With the joins, and without nodes that unpack constants.
  int needs;   // The traits that its layers must have.
  std::vector<int> (*draw)(Sketch& sketch);  // Returns the graph's outputs.
};

// "single" and "pair" take any layers.
const std::vector<Topology>& AllTopologies();
const Topology& TopologyNamed(const std::string& name);

struct BuiltGraph {
  Sample sample;
  std::vector<int> results;  // The output of each of the topology's nodes, in order.
};

absl::StatusOr<BuiltGraph> Draw(const Topology& topology, const GraphParts& parts, Random random,
                                int input_sets);

}  // namespace delcheck
