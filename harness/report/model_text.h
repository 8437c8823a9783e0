#pragma once

#include <string>
#include <vector>

#include "harness/report/report.h"

namespace delcheck {

// For a terminal: each graph's partitions, the nodes on the CPU, and the nodes that fail.
std::string RenderModels(const std::vector<ModelResult>& graphs);

// "output 0: RMS error 0.01, limit 0.2, cosine 0.9999, same top-1".
std::string OutputText(const OutputResult& output);

}  // namespace delcheck
