#pragma once

#include <string>
#include <vector>

#include "harness/report/report.h"

namespace delcheck {

// The summary for a terminal. It fits one screen, however many cases failed. `out_dir` is where
// the report's files are.
std::string RenderSummary(const Report& report, const std::string& out_dir);

// Every change, one to a line.
std::string RenderComparison(const Comparison& comparison);

// One finding in full, with its stack trace and log.
std::string RenderFinding(const Finding& finding);

// For a terminal: each graph's partitions, the nodes on the CPU, and the nodes that fail.
std::string RenderModels(const std::vector<ModelResult>& graphs);

// "output 0: RMS error 0.01, limit 0.2, cosine 0.9999, same top-1".
std::string OutputText(const OutputResult& output);

// A heading, and a line for each output.
std::vector<std::string> DatasetLines(const DatasetResult& dataset);

// About the decompositions that are not notable. Empty if there are none.
std::string DecompositionsText(const std::vector<ModelResult>& graphs);

}  // namespace delcheck
