// Why the delegate left nodes on the CPU: in its own words, and by experiment.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/model/raw_run.h"

namespace delcheck {

// A reason for each of `declined`, which may be empty. `log` is of the whole graph's run. Variants
// are offered once for each kind of node.
std::map<int, std::string> ExplainDeclined(const TracedGraph& traced,
                                           const std::vector<int>& declined, const std::string& log,
                                           const ModelBench& bench);

// The first line of `log` that speaks of each node, as in "node #12" or "op 12".
std::map<int, std::string> LinesByNode(const std::string& log);

}  // namespace delcheck
