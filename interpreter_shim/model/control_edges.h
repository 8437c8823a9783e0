// The `model_control_dependencies` metadata entry: orderings that the data flow does not imply.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "interpreter_shim/model/array.h"

namespace delcheck {

inline constexpr char kControlEdgesMetadata[] = "model_control_dependencies";

// (from, to), as positions in the execution plan.
using ControlEdge = std::pair<int, int>;
using ControlEdges = std::vector<ControlEdge>;

// One list per subgraph.
Bytes SerializeControlEdges(const std::vector<ControlEdges>& edges);

// Nothing for a wrong version, truncation or trailing bytes; the runtime ignores such an entry.
std::optional<std::vector<ControlEdges>> ParseControlEdges(const Bytes& entry);

}  // namespace delcheck
