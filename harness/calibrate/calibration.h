// Finds the tightest --precision and --allow that a delegate's results fit.
//
// Arithmetic is a property of a whole kernel, while a defect hits some of its cases. So a looser
// setting is proposed only on the evidence of an operator and type whose wrong results it explains
// nearly all of, and what else is wrong stays wrong.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/report/report.h"
#include "harness/run/runner.h"
#include "interpreter_shim/kernels/arithmetic.h"

namespace delcheck {

// The cases of one operator and type that fail under the proposal too.
struct Leftover {
  std::string family;  // "CONV_2D/int8".
  int64_t cases = 0;
  CaseResult example;
};

struct Calibration {
  Arithmetic arithmetic;
  Tally tally;  // Under that arithmetic.
  std::vector<Leftover> leftovers;
};

// Runs each case once, whatever arithmetic `options` declares. The cases have one operator each.
absl::StatusOr<Calibration> Calibrate(const std::vector<PlannedCase>& plan, RunnerOptions options);

// A file for --config, with what stays wrong in comments.
std::string RenderConfig(const Calibration& calibration);

}  // namespace delcheck
