// Relatives of one node that differ in one property, to find the one that a delegate objects to.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/traced_graph.h"

namespace delcheck {

struct NodeVariant {
  std::string change;      // Follows "it is claimed": "as float32", "with batch 1".
  Case test_case;          // Valid, but its values need not make sense.
  bool is_in_all = false;  // The later variants have this change too.
};

// A size or a whole-numbered option, for which the delegate may have a limit.
struct NodeSize {
  std::string name;  // "kernel height", "stride_w".
  int value = 0;
  std::function<std::optional<Case>(int)> with;  // Absent if the operator does not take that value.
};

// Each is built anew, so a node with very large operands has none.
bool HasVariants(const Graph& graph, const Node& node);

std::vector<NodeSize> SizesOf(const TracedGraph& traced, int node);

std::vector<NodeVariant> VariantsOf(const TracedGraph& traced, int node);

}  // namespace delcheck
