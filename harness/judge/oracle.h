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
  // For experiments on a large model. With these, no tensor is kept past its last reader. Either
  // may change the value before later nodes read it.
  struct Hooks {
    // Gets each kernel's result with its radii.
    std::function<void(Operand& result)> alter;
    // Then gets each tensor that a node of the primary graph writes.
    std::function<void(int tensor, Operand& value)> watch;
  };

  // All but `limits` must outlive the oracle, and the model must be valid.
  Oracle(const Model& model, const Arithmetic& arithmetic, const BudgetLimits& limits = {});
  Oracle(const Model& model, const Arithmetic& arithmetic, const Hooks& hooks);
  ~Oracle();

  // Runs the primary graph. Shapes follow `inputs`, not the model.
  absl::Status Run(const std::vector<Array>& inputs);

  // What a tensor of the primary graph may hold after the latest run; valid until the next. Null
  // for one that holds no numbers: a resource handle, or a tensor that nothing wrote.
  const Expectation* ExpectationOf(int tensor);

  // Resets the variable tensors. Resource variables keep their values.
  void ResetVariables();

  // Whether the next run may depend on those so far.
  bool HasState() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace delcheck
