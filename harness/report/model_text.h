#pragma once

#include <string>
#include <vector>

#include "harness/report/report.h"

namespace delcheck {

// For a terminal: each graph's partitions, the nodes on the CPU, and the nodes that fail.
std::string RenderModels(const std::vector<ModelResult>& graphs);

}  // namespace delcheck
