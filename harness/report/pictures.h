// What the page draws of a finding, as data, so that report.json alone can give the same page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "interpreter_shim/model/model.h"

namespace delcheck {

// The primary graph of a case, or a part of a user's model, as it was partitioned.
struct GraphSketch {
  struct Tensor {
    std::string name;
    std::string format;  // "float32 1x5x7x3".
    bool constant = false;
    bool wrong = false;  // The finding is about it.
  };
  struct Node {
    std::string op;
    std::string options;      // "stride_w=2, padding=same".
    std::vector<int> inputs;  // Positions in `tensors`.
    std::vector<int> outputs;
    std::optional<int> partition;  // Absent on the CPU.
    bool other_delegate = false;   // The partition is not of the delegate under test.
    int index = 0;                 // In its graph.
    bool blamed = false;
  };

  std::vector<Tensor> tensors;
  std::vector<Node> nodes;  // In execution order.
  std::vector<int> outputs;
  bool is_excerpt = false;          // Of a user's model.
  bool partitions_unknown = false;  // The delegate did not live to make them.
};

// Where in a tensor the wrong elements lie. Each number is the percentage of its elements that are
// wrong, rounded up. A long axis is cut into equal bins.
struct ErrorMap {
  std::vector<int> shape;
  std::vector<std::vector<int>> along_axes;  // By axis, then by index.
  // Two axes against each other, by row and then by column. Empty below rank 2.
  std::vector<std::vector<int>> grid;
  int row_axis = 0;               // The columns follow the next axis.
  bool before_reduction = false;  // It is of the case as it first failed, not of the reproducer.
};

// `nodes` of a graph, which ascend, all on the CPU.
GraphSketch SketchNodes(const Graph& graph, const std::vector<int>& nodes,
                        std::optional<int> wrong_tensor);

}  // namespace delcheck
