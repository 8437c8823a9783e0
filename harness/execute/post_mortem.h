#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "harness/cases/observation.h"
#include "harness/execute/child_process.h"

namespace delcheck {

// The evidence of a worker's end. It is plain data, so that it can come from another machine.
struct Death {
  absl::Status silence;  // Why no answer came; see ChildProcess::Exchange.
  bool ended_by_itself = false;
  Ending ending;
  Activity activity;
  std::string stack_trace;
  std::string log;
};

// Ends a worker that gave no answer.
Death AwaitDeath(ChildProcess& process, absl::Status silence);

// What happened to a worker that had `seconds` to answer.
Observation PostMortem(const Death& death, double seconds);

// What a sanitizer has printed that let the process go on.
std::optional<Finding> FindSanitizerMessage(const std::string& log);

}  // namespace delcheck
