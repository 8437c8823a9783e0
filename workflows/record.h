// Running cases for their outputs.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/finding.h"
#include "harness/cases/run_config.h"
#include "interpreter_shim/model/array.h"

namespace delcheck {

struct Recording {
  std::vector<std::vector<Array>> outputs;  // By input set.
  std::vector<Finding> errors;              // What kept the delegate from giving them.
  bool claimed = false;
};

// Whether any setting implies a delegate, so that none of them is ignored for lack of one.
bool AsksForDelegate(const RunConfig& config);

// Runs the config's model once, on its delegate or else on the reference kernels. An error means
// that it cannot run at all, which is not the delegate's fault.
absl::StatusOr<Recording> ExecModel(RunConfig config);

// Saves each selected case in a folder of its own, and returns how many. With a delegate, only the
// cases that it claims and runs, with the outputs that it gives.
absl::StatusOr<int> ExportCases(const RunConfig& config);

}  // namespace delcheck
