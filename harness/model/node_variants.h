// Relatives of one node that differ in one property, to find the one that a delegate objects to.
#pragma once

#include <string>
#include <vector>

#include "harness/model/traced_graph.h"

namespace delcheck {

struct NodeVariant {
  std::string change;      // Follows "it is claimed": "as float32", "with batch 1".
  Case test_case;          // Valid, but its values need not make sense.
  bool is_in_all = false;  // The later variants have this change too.
};

// For a node that can run alone.
std::vector<NodeVariant> VariantsOf(const TracedGraph& traced, int node);

}  // namespace delcheck
