// The time and memory that one model may take. A file of a few hundred bytes can describe years of
// work, so both are counted before they are spent, and alike on every machine.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "absl/status/status.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck {

// Work is counted in steps. One step is a multiply-add of a matrix product; the rest are rough
// multiples of that.
inline constexpr double kStepsPerElement = 32;    // Decoding, moving or encoding it.
inline constexpr double kStepsPerNode = 1 << 14;  // Checking its operands and calling its kernel.

struct BudgetLimits {
  double steps = 0x1p38;                        // For one run.
  int64_t operand_elements = int64_t{1} << 28;  // Of one node together: 2 GiB as doubles.
  int64_t held_bytes = int64_t{1} << 32;        // Of all tensors and variables together.
};

class Budget {
 public:
  explicit Budget(const BudgetLimits& limits = {}) : limits_(limits) {}

  // Weights that a file really holds raise the limits in proportion.
  void AllowFor(const Model& model);

  void StartRun() { steps_ = 0; }
  absl::Status Spend(double steps);

  // Checks the size of the operands, and spends what computing the call takes. Needs the shapes
  // from InferShapes.
  absl::Status SpendOn(const Call& call);

  // For tensors that are about to be decoded or made at once.
  absl::Status CheckOperands(int64_t elements) const;

  // `holder` stands for a tensor or a variable, whose earlier size is forgotten.
  absl::Status Hold(const void* holder, int64_t bytes);

  // For copies that do not last.
  absl::Status CheckCopy(int64_t bytes) const;

  // Whether there is room left to keep a decoded constant. If so, the room is taken for good.
  bool TakeCacheRoom(int64_t bytes);

 private:
  BudgetLimits limits_;
  double steps_ = 0;
  std::unordered_map<const void*, int64_t> held_;
  int64_t held_bytes_ = 0;
  int64_t cached_bytes_ = 0;
};

}  // namespace delcheck
