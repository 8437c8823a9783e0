// What the fakes read from their host and ask of it, all through the C interface.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/abi/context.h"
#include "interpreter_shim/kernels/kernel.h"

namespace delcheck::fake {

inline constexpr char kCustomAddName[] = "my_add";

// A copy of one node: the host's own record moves whenever a node is added.
struct Step {
  int node = 0;
  TfLiteBuiltinOperator op = kTfLiteBuiltinAdd;  // ADD for the custom `my_add` too.
  bool is_custom = false;
  Options options;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<int> intermediates;
};

// An error that names the callback, unless `status` is kTfLiteOk.
absl::Status CheckHostCall(TfLiteStatus status, const char* callback);

// Passes an error's message to ReportError.
TfLiteStatus Report(TfLiteContext* context, const absl::Status& status);

// A copy, because the host frees its array at the next request.
absl::StatusOr<std::vector<int>> ReadPlan(TfLiteContext* context);

absl::StatusOr<Step> ReadStep(TfLiteContext* context, int node);

absl::Status Replace(TfLiteContext* context, const TfLiteRegistration& kernel,
                     const std::vector<int>& nodes, TfLiteDelegate* delegate);

absl::Status Resize(TfLiteContext* context, int tensor, const Shape& shape);

inline bool IsConstant(const TfLiteTensor& tensor) {
  return tensor.allocation_type == kTfLiteMmapRo;
}

}  // namespace delcheck::fake
