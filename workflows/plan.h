// `delcheck plan`: a memory plan for a .tflite model or a table of buffers.
#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"

namespace delcheck {

struct PlanRequest {
  std::string path;
  std::string strategy = "best";
  int alignment = 0;  // 0 means 64 for a model, as the runtime aligns tensors, and 1 for a table.
  std::string out_dir = "delcheck-out";
};

struct PlanOutcome {
  // Each strategy's size, a check of any offsets that the file brings, and a model's arena record.
  std::string summary;
  bool file_has_faulty_plan = false;
};

// Writes plan.csv into `out_dir`.
absl::StatusOr<PlanOutcome> PlanFile(const PlanRequest& request);

}  // namespace delcheck
