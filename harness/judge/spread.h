// How far a delegate's outputs are from the reference's, and how far legal rounding moves them.
// Worst-case bounds grow by the sum of the weights at every layer, so this also runs the reference
// again with rounding noise. At each output the reference goes on from the delegate's own values,
// so a graph with more outputs is judged in shorter stretches.

#pragma once

#include <optional>
#include <string>
#include <vector>
#include "absl/status/statusor.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// Of one output in one run. Distances are root mean squares, in real numbers.
struct Deviation {
  int step = 0;
  int tensor = 0;
  int node = 0;  // That writes it.
  double error = 0;
  double limit = 0;  // Infinite after a jump, such as ARG_MAX, or a possible overflow.
  double plain = 0;  // The least error of a plainly wrong output.
  std::optional<double> cosine;
  std::optional<bool> same_top;  // For a vector of scores.
  std::string fault;             // Why it is wrong, if it is. It follows the tensor's name.
};

enum class Limits {
  kNone,  // Only the worst-case bounds are held against it.
  kAsNeeded,
  kAll,
};

// In the order of the steps, then of the nodes. Leaves out a run that repeats an earlier one. The
// limits are raised only as far as the errors ask for, and with kAsNeeded may stay at the
// least. Fails if the reference cannot run the case.
absl::StatusOr<std::vector<Deviation>> MeasureDeviations(const Case& test_case,
                                                         const Observation& observation,
                                                         const Arithmetic& arithmetic,
                                                         Limits limits = Limits::kAsNeeded);

// Of a whole output from the reference's, with no limit.
Deviation Deviate(const Tensor& tensor, const Array& reference, const Array& other);

// Between two values of one tensor.
double RmsDistance(const Tensor& tensor, const Array& reference, const Array& other);

}  // namespace delcheck
