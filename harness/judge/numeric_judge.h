// Judges the outputs of a model against what its arithmetic allows.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/cases/finding.h"
#include "interpreter_shim/kernels/arithmetic.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Follows one interpreter from run to run, so it carries variables along.
class NumericJudge {
 public:
  // Both must outlive the judge.
  NumericJudge(const Model& model, const Arithmetic& arithmetic);
  ~NumericJudge();

  // Judges one run. Shapes follow `inputs`, not the model. An error means that the reference
  // could not run the model, which is never the delegate's fault.
  absl::StatusOr<std::vector<Finding>> Judge(const std::vector<Array>& inputs,
                                             const std::vector<Array>& outputs);

  // By output: whether the latest run would have failed, had that output been plainly wrong.
  const std::vector<bool>& judged() const;

  // The runtime has reset the variable tensors. Resource variables keep their values.
  void ResetVariables();

  // What only shows over all the runs so far: bias, and undeclared loss of precision.
  std::vector<Finding> JudgeStatistics() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace delcheck
