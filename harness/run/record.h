// Running a case for its outputs, without judging them.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "harness/run/runner.h"

namespace delcheck {

struct Recording {
  std::vector<std::vector<Array>> outputs;  // By input set.
  std::vector<Finding> errors;              // What kept the delegate from giving them.
  bool claimed = false;
};

// An error means that the case cannot run at all, which is not the delegate's fault.
absl::StatusOr<Recording> Record(const Case& test_case, Runner& runner);

}  // namespace delcheck
