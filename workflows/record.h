// Running cases for their outputs.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/finding.h"
#include "harness/cases/run_config.h"
#include "harness/report/report.h"
#include "interpreter_shim/model/array.h"

namespace delcheck {

struct Recording {
  std::vector<std::vector<Array>> outputs;  // By input set.
  std::vector<Finding> errors;              // What kept the delegate from giving them.
  bool claimed = false;
  std::vector<int> kept;  // The inner tensors that follow the graph's own outputs.
};

// Whether any setting implies a delegate, so that none of them is ignored for lack of one.
bool AsksForDelegate(const RunConfig& config);

// Runs the config's model once, on its delegate or else on the reference kernels. An error means
// that it cannot run at all, which is not the delegate's fault.
absl::StatusOr<Recording> ExecModel(RunConfig config);

// Writes output_0.npy and so on, and tensor_7.npy for one that was kept, and returns their paths.
absl::StatusOr<std::vector<std::string>> SaveOutputs(const Recording& recording,
                                                     const std::string& out_dir);

struct Export {
  int saved = 0;
  Report report;  // With a delegate: how it fared, with a finding for each case that has an error.
};

// Saves each selected case in a folder of its own. With a delegate, only the cases that it claims
// or fails, with the outputs that it gives.
absl::StatusOr<Export> ExportCases(const RunConfig& config);

}  // namespace delcheck
