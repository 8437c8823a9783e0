// Runs a whole model on the reference kernels, carrying each element's error radius from node to
// node. So it knows what any tensor may hold even if a delegate hides the ones before it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "interpreter_shim/kernels/arithmetic.h"
#include "interpreter_shim/kernels/budget.h"
#include "interpreter_shim/kernels/expectation.h"
#include "interpreter_shim/model/model.h"

namespace delcheck {

// Like an interpreter, it keeps variable tensors and resource variables from run to run.
class Oracle {
 public:
  // The first two must outlive the oracle, and the model must be valid.
  Oracle(const Model& model, const Arithmetic& arithmetic, const BudgetLimits& limits = {});
  ~Oracle();

  // Runs the primary graph. Shapes follow `inputs`, not the model.
  absl::Status Run(const std::vector<Array>& inputs);

  // What a tensor of the primary graph may hold after the latest run; valid until the next. Null
  // for one that holds no numbers: a resource handle, or a tensor that nothing wrote.
  const Expectation* ExpectationOf(int tensor);

  // A run for experiments on a large model, which keeps no tensor past its last reader.
  struct Hooks {
    // Gets each kernel's result with its radii, and may change it before later nodes read it.
    std::function<void(Operand& result)> alter;
    // Gets each tensor that a node of the primary graph writes.
    std::function<void(int tensor, const Operand& value)> watch;
  };
  static absl::Status RunWithHooks(const Model& model, const Arithmetic& arithmetic,
                                   const std::vector<Array>& inputs, const Hooks& hooks);

  // Resets the variable tensors. Resource variables keep their values.
  void ResetVariables();

  // Whether the next run may depend on those so far.
  bool HasState() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace delcheck
